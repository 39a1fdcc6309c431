use crate::text::Short;

/// What names a conversation: text, an integer, or a `Flow`. The integer `7` and the text `"7"`
/// name the same one.
///
/// Declare a parameter as `&dyn MemoryId` to let callers pass any of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a memory id",
    note = "use text, an integer, `&bespeak::memory::Flow` or `&dyn bespeak::memory::MemoryId`"
)]
pub trait MemoryId: AsKey {}

/// Seals [`MemoryId`].
pub trait AsKey {
    fn key(&self) -> Key<'_>;
}

#[derive(Debug)]
pub struct Key<'a> {
    text: Text<'a>,
    /// Present if the id is a flow's.
    #[cfg(feature = "alloc")]
    pub(crate) flow: Option<&'a super::FlowLog>,
}

#[derive(Debug)]
enum Text<'a> {
    Borrowed(&'a str),
    Digits(Short<40>),
}

impl<'a> Key<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self::of(Text::Borrowed(text))
    }

    fn of(text: Text<'a>) -> Self {
        Self {
            text,
            #[cfg(feature = "alloc")]
            flow: None,
        }
    }

    pub(crate) fn is_flow(&self) -> bool {
        #[cfg(feature = "alloc")]
        return self.flow.is_some();
        #[cfg(not(feature = "alloc"))]
        false
    }

    pub(crate) fn as_str(&self) -> &str {
        match &self.text {
            Text::Borrowed(text) => text,
            Text::Digits(digits) => digits.as_str(),
        }
    }
}

macro_rules! texts {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> MemoryId for $type {}

        impl<$($generics)*> AsKey for $type {
            fn key(&self) -> Key<'_> {
                Key::new(self)
            }
        }
    )*};
}

texts!([] str, [const N: usize] heapless::String<N>);
#[cfg(feature = "alloc")]
texts!([] alloc::string::String, [] alloc::borrow::Cow<'_, str>, [] alloc::boxed::Box<str>);
#[cfg(feature = "std")]
texts!([] alloc::sync::Arc<str>);

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl MemoryId for $type {}

        impl AsKey for $type {
            fn key(&self) -> Key<'_> {
                Key::of(Text::Digits(Short::of(format_args!("{self}"))))
            }
        }
    )*};
}

numbers!(
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
);
#[cfg(feature = "uuid")]
numbers!(uuid::Uuid);

impl<T: MemoryId + ?Sized> MemoryId for &T {}

impl<T: MemoryId + ?Sized> AsKey for &T {
    fn key(&self) -> Key<'_> {
        (**self).key()
    }
}
