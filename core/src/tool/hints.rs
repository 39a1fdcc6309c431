/// What a tool says of its own effects, for an approver to weigh. The model never sees it, and
/// nothing checks that it is true. Each is `None` if the tool does not say.
///
/// ```
/// let hints = bespeak::tool::Hints::new().with_read_only(true);
/// assert_eq!((hints.read_only(), hints.destructive()), (Some(true), None));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    read_only: Option<bool>,
    destructive: Option<bool>,
    idempotent: Option<bool>,
    open_world: Option<bool>,
}

impl Hints {
    /// Nothing said.
    pub const fn new() -> Self {
        Self {
            read_only: None,
            destructive: None,
            idempotent: None,
            open_world: None,
        }
    }

    /// Whether it changes nothing.
    pub const fn read_only(self) -> Option<bool> {
        self.read_only
    }

    /// Whether it may delete or overwrite, and not only add.
    pub const fn destructive(self) -> Option<bool> {
        self.destructive
    }

    /// Whether a second call with the same arguments changes nothing more.
    pub const fn idempotent(self) -> Option<bool> {
        self.idempotent
    }

    /// Whether it reaches outside the application, as a web search does.
    pub const fn open_world(self) -> Option<bool> {
        self.open_world
    }

    /// Sets [`read_only`](Self::read_only).
    #[must_use]
    pub const fn with_read_only(mut self, value: bool) -> Self {
        self.read_only = Some(value);
        self
    }

    /// Sets [`destructive`](Self::destructive).
    #[must_use]
    pub const fn with_destructive(mut self, value: bool) -> Self {
        self.destructive = Some(value);
        self
    }

    /// Sets [`idempotent`](Self::idempotent).
    #[must_use]
    pub const fn with_idempotent(mut self, value: bool) -> Self {
        self.idempotent = Some(value);
        self
    }

    /// Sets [`open_world`](Self::open_world).
    #[must_use]
    pub const fn with_open_world(mut self, value: bool) -> Self {
        self.open_world = Some(value);
        self
    }
}
