//! The adapter, through its public API. A test's runtime has one thread unless it says otherwise, so a
//! call that blocked the runtime would hang it.

mod awaiting;
mod bound;
mod calls;
mod cancelling;
mod shutdown;
mod streams;
mod support;
