//! Values that are there unless bespeak itself has a bug.

/// Unwraps a value that only a bug could make absent, such as a slice at an offset that was just
/// measured.
///
/// With debug assertions, as in tests and fuzzing, an absent value panics. A release build goes on
/// with a fallback, because bespeak promises not to panic, and firmware should link no panic text.
pub trait OrBug<T>: Sized {
    /// The value, or `fallback` in a release build.
    fn or_bug_use(self, fallback: T) -> T;

    /// The value, or its type's default in a release build.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn or_bug(self) -> T
    where
        T: Default,
    {
        self.or_bug_use(T::default())
    }
}

impl<T> OrBug<T> for Option<T> {
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn or_bug_use(self, fallback: T) -> T {
        debug_assert!(self.is_some(), "an invariant of bespeak is broken");
        self.unwrap_or(fallback)
    }
}

impl<T, E> OrBug<T> for Result<T, E> {
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn or_bug_use(self, fallback: T) -> T {
        self.ok().or_bug_use(fallback)
    }
}
