/// How far a running tool has come, as it told [`Invocation::report`](super::Invocation::report).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolProgress<'a> {
    pub(crate) id: &'a str,
    pub(crate) name: &'a str,
    pub(crate) done: f64,
    pub(crate) total: Option<f64>,
    pub(crate) message: &'a str,
}

impl<'a> ToolProgress<'a> {
    /// The call's id.
    pub fn id(self) -> &'a str {
        self.id
    }

    /// The tool's name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// How much is done, in a unit of the tool's choosing.
    pub fn done(self) -> f64 {
        self.done
    }

    /// How much there is to do, if the tool knows.
    pub fn total(self) -> Option<f64> {
        self.total
    }

    /// What the tool is doing. It may be empty.
    pub fn message(self) -> &'a str {
        self.message
    }
}
