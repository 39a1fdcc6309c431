//! State that one caller uses at a time, and that nobody waits for.

use core::ops::DerefMut;

/// With `std` threads can share it. Without, it needs no atomics, which some chips lack.
#[derive(Debug, Default)]
pub struct TryLock<T>(
    #[cfg(feature = "std")] std::sync::Mutex<T>,
    #[cfg(not(feature = "std"))] core::cell::RefCell<T>,
);

impl<T> TryLock<T> {
    /// A lock that nobody holds.
    pub fn new(state: T) -> Self {
        Self(state.into())
    }

    /// `None` while the state is in use. A panic of an earlier holder is not passed on.
    #[cfg(feature = "std")]
    pub fn try_lock(&self) -> Option<impl DerefMut<Target = T>> {
        match self.0.try_lock() {
            Ok(state) => Some(state),
            Err(std::sync::TryLockError::Poisoned(state)) => Some(state.into_inner()),
            Err(std::sync::TryLockError::WouldBlock) => None,
        }
    }

    /// `None` while the state is in use.
    #[cfg(not(feature = "std"))]
    pub fn try_lock(&self) -> Option<impl DerefMut<Target = T>> {
        self.0.try_borrow_mut().ok()
    }
}
