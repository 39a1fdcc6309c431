/// Which JSON Schema a provider accepts. What it cannot take is said in the description instead,
/// and is still checked when the answer is read.
///
/// ```
/// use bespeak::schema::{Dialect, Keyword};
///
/// const PICKY: Dialect = Dialect::new().with_strict(true).without(Keyword::Range);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    strict: bool,
    omitted: u16,
}

/// A group of JSON Schema keywords that a [`Dialect`] can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keyword {
    /// `minimum`, `maximum` and their exclusive forms.
    Range,
    /// `minLength` and `maxLength`.
    Length,
    /// `minItems` and `maxItems`.
    ItemCount,
    /// `minProperties`, `maxProperties` and `propertyNames`.
    MapKeys,
    /// `uniqueItems`.
    UniqueItems,
    /// `prefixItems`.
    PrefixItems,
    /// The standard values of `format`: `date`, `date-time`, `ipv4`, `ipv6` and `uuid`.
    Format,
    /// The other values of `format`, such as `int32` and `partial-time`.
    CustomFormat,
    /// `pattern`, which also spells out the custom string formats.
    Pattern,
    /// A `pattern` that servers cannot turn into a grammar: one that is not between `^` and `$`, or has
    /// more than characters, plain classes, groups and repetitions, such as `\d` or `.`.
    ComplexPattern,
}

impl Dialect {
    /// All of JSON Schema 2020-12.
    pub const fn new() -> Self {
        Self {
            strict: false,
            omitted: 0,
        }
    }

    /// In the strict form every object is closed and lists all its fields as required, optional
    /// fields take null, and there are no custom formats.
    #[must_use]
    pub const fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Leaves out a group of keywords.
    #[must_use]
    pub const fn without(mut self, keyword: Keyword) -> Self {
        self.omitted |= 1 << keyword as u16;
        match keyword {
            Keyword::Pattern => self.without(Keyword::ComplexPattern),
            _ => self,
        }
    }

    /// Whether this is the strict form.
    pub const fn is_strict(self) -> bool {
        self.strict
    }

    /// The dialect as a value that can be ordered.
    #[cfg(feature = "std")]
    pub(super) fn as_key(self) -> (bool, u16) {
        let Self { strict, omitted } = self;
        (strict, omitted)
    }

    pub(super) fn takes(self, keyword: Keyword) -> bool {
        let banned = self.strict && keyword == Keyword::CustomFormat;
        !banned && self.omitted & 1 << keyword as u16 == 0
    }
}
