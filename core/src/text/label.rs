#[cfg(feature = "alloc")]
use alloc::string::String;

/// A setting's text: a `&'static str` on every tier, or a `String` where there is an allocator.
#[derive(Clone, Debug)]
pub struct Label(Repr);

#[derive(Clone, Debug)]
enum Repr {
    Static(&'static str),
    #[cfg(feature = "alloc")]
    Owned(String),
}

impl Label {
    /// The text.
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Repr::Static(text) => text,
            #[cfg(feature = "alloc")]
            Repr::Owned(text) => text,
        }
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Label {}

impl From<&'static str> for Label {
    fn from(text: &'static str) -> Self {
        Self(Repr::Static(text))
    }
}

#[cfg(feature = "alloc")]
impl From<String> for Label {
    fn from(text: String) -> Self {
        Self(Repr::Owned(text))
    }
}

#[cfg(feature = "alloc")]
impl From<&String> for Label {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}
