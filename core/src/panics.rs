//! Finishing a piece of work before a panic goes on.

/// Runs `work`. If that panics, this runs `clean_up` and lets the panic go on.
///
/// The cleaning up happens between two unwindings, so that a second panic does not abort the process.
#[cfg(feature = "std")]
pub(crate) fn on_panic<S: ?Sized, R>(
    state: &mut S,
    work: impl FnOnce(&mut S) -> R,
    clean_up: impl FnOnce(&mut S),
) -> R {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    catch_unwind(AssertUnwindSafe(|| work(state))).unwrap_or_else(|panic| {
        let _ = catch_unwind(AssertUnwindSafe(|| clean_up(state)));
        resume_unwind(panic)
    })
}

/// Without std a panic cannot be caught, and most often it halts the program.
#[cfg(not(feature = "std"))]
pub(crate) fn on_panic<S: ?Sized, R>(
    state: &mut S,
    work: impl FnOnce(&mut S) -> R,
    _clean_up: impl FnOnce(&mut S),
) -> R {
    work(state)
}
