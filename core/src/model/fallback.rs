use super::polling::Patience;
use super::{Call, Model, Profile, SchemaSupport};
use crate::{Error, ErrorKind, Result};

/// Tries one model, and if its provider fails, another. Nest it for more than two.
///
/// It does not fall back when the caller or a content filter stopped the call, or when our own
/// limit was crossed. A listener that got part of the first reply is told that it is
/// [withdrawn](crate::Event::Withdrawn). A [model name](super::Parameters::model) among the
/// parameters is meant for the first provider, so the second does not get it.
#[derive(Clone, Debug)]
pub struct Fallback<A, B> {
    first: A,
    second: B,
}

impl<A: Model, B: Model> Fallback<A, B> {
    /// Asks `second` only when `first` fails.
    pub const fn new(first: A, second: B) -> Self {
        Self { first, second }
    }
}

impl<A: Model, B: Model> Model for Fallback<A, B> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        let level = call.fallbacks.enter();
        if call.has_waited() && call.fallbacks.has_failed(level) {
            return self.second.chat(call);
        }
        match self.first.chat(call) {
            Err(first) if is_the_providers(first.kind()) => {
                #[cfg(feature = "std")]
                crate::cancel::check()?;
                call.discard_failed_reply()?;
                call.parameters_mut().forget_model();
                call.fallbacks.fail(level);
                if call.has_waited() {
                    call.patience = Patience::CanWait;
                }
                let second = self.second.chat(call);
                second.map_err(|second| both(&first, &second))
            }
            result => result,
        }
    }

    /// The first model's name, and what both can do, since either may get the request.
    fn profile(&self) -> Profile<'_> {
        let (first, second) = (self.first.profile(), self.second.profile());
        let schema = SchemaSupport::min(first.schema(), second.schema());
        let beside_tools = first.schema_beside_tools() && second.schema_beside_tools();
        first
            .with_schema(schema)
            .with_schema_beside_tools(beside_tools)
    }
}

/// Which models of a call have failed, so that a later poll finds the one that is waiting.
#[derive(Default)]
pub(super) struct Fallbacks {
    /// How many `Fallback`s the call is inside.
    depth: u32,
    /// A bit for each of those whose first model has failed, the outermost lowest.
    pub(super) failed: u32,
}

impl Fallbacks {
    fn enter(&mut self) -> u32 {
        self.depth += 1;
        self.depth - 1
    }

    fn has_failed(&self, level: u32) -> bool {
        self.failed.unbounded_shr(level) & 1 == 1
    }

    /// Also leaves the `Fallback`s inside the model that failed.
    fn fail(&mut self, level: u32) {
        let bit = 1_u32.unbounded_shl(level);
        self.depth = level + 1;
        self.failed = self.failed & bit.wrapping_sub(1) | bit;
    }
}

fn is_the_providers(kind: ErrorKind) -> bool {
    use ErrorKind::{BufferFull, Cancelled, ContentFilter, Limit, Pending};
    !matches!(
        kind,
        BufferFull | Cancelled | ContentFilter | Limit | Pending
    )
}

fn both(first: &Error, second: &Error) -> Error {
    let mut both = Error::new(
        second.kind(),
        format_args!("{second} (the first model: {first})"),
    );
    both = both.with_status(second.status().unwrap_or(0));
    if let Some(wait) = second.retry_after() {
        both = both.with_retry_after(wait);
    }
    match second.request_id() {
        Some(id) => both.with_request_id(id),
        None => both,
    }
}
