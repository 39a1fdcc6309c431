//! Gets a request accepted by a model that may not take it as it is.
//!
//! ```text
//! capabilities → plan → send ─ accepted ──────────→ remember the lessons
//!      ↑                  ├─── the model's mistake → tell the model, and send again
//!      └──── a lesson ────┴─── refused, with a reason
//! ```
//!
//! It is reached through `Provider::adapt`, so a firmware whose preset needs none of it links none.

mod learned;
mod lessons;
mod notes;

use core::fmt::Write;

use bespeak::model::{Call, Request};
use bespeak::{Error, ErrorKind, Result};
pub(crate) use learned::Learned;

use crate::Capability::{Sampling, SamplingWhileThinking};
use crate::capability::Change;
use crate::chat::Target;
use crate::draft::Plan;
use crate::token::{Inline, mentions};
use lessons::Lessons;

pub(crate) type Adapt =
    fn(Target<'_>, &Learned, &mut Option<Attempts>, &mut Call<'_>) -> Result<()>;

/// The start of an error's text. One without an allocator has no more than this.
type Wording = Inline<{ if cfg!(feature = "alloc") { 1024 } else { 160 } }>;

/// How far the attempts at one request have come.
pub(crate) struct Attempts {
    lessons: Lessons,
    corrections: usize,
    /// The plan of the attempt that is pending.
    open: Option<Plan>,
}

pub(crate) fn chat(
    mut target: Target<'_>,
    learned: &Learned,
    attempts: &mut Option<Attempts>,
    call: &mut Call<'_>,
) -> Result<()> {
    target.default_model = (target.provider.chat_deployment()).unwrap_or(target.default_model);
    let Attempts {
        lessons,
        corrections,
        open,
    } = attempts.get_or_insert_with(|| Attempts {
        lessons: Lessons::after(learned.recall(target.model(call.request()))),
        corrections: 0,
        open: None,
    });
    while let Err(error) = attempt(target, lessons.change(), open, call) {
        if error.kind() == ErrorKind::Pending {
            return Err(error);
        }
        *open = None;
        let wording = wording(&error);
        let (wording, request) = (wording.as_str(), call.request());

        if notes::is_mistake(&error, wording, request) {
            if *corrections >= call.limits().answer_retries() {
                return Err(error);
            }
            *corrections += 1;
            notes::report_mistake(call, wording)?;
        } else if is_not_recorded(&error) {
            let plain = target.send_plainly(call);
            return plain.map_err(|second| {
                if is_not_recorded(&second) {
                    error
                } else {
                    second
                }
            });
        } else if error.kind() != ErrorKind::BadRequest || !lessons.learn(wording, target, request)
        {
            return Err(error);
        }
    }
    // Only a request that was accepted proves that the refusals were understood.
    if let Some(change) = lessons.lasting() {
        learned.remember(target.model(call.request()), change);
    }
    Ok(())
}

/// Whether `error` is how `bespeak-ureq` says that a recording lacks a request. A recording outlives
/// the table, so it may hold the request as it was sent before anything was known of the model.
pub(crate) fn is_not_recorded(error: &Error) -> bool {
    error.kind() == ErrorKind::InvalidInput
        && mentions(wording(error).as_bytes(), "no such request was recorded")
}

fn wording(error: &Error) -> Wording {
    let mut wording = Wording::default();
    let _ = write!(wording, "{error}");
    wording
}

fn attempt(
    target: Target<'_>,
    learned: Change,
    open: &mut Option<Plan>,
    call: &mut Call<'_>,
) -> Result<()> {
    let plan = match open {
        Some(plan) => plan,
        None => open.insert(prepare(target, learned, call)?),
    };
    target.send(plan, call)?;
    if plan.offers_tools {
        notes::check_call(call)?;
    }
    Ok(())
}

fn prepare(target: Target<'_>, learned: Change, call: &mut Call<'_>) -> Result<Plan> {
    let mut plan = plan(target, learned, call.request());
    check_sampling(target, &plan, call.request())?;
    if plan.offers_tools {
        notes::ask_for_call(call)?;
    }
    // Before the reply is written, since that may shed history.
    if let Some(binding) = plan.format.0.binding {
        plan.binding = binding(&target.draft(&plan, call.request()));
    }
    Ok(plan)
}

fn plan(target: Target<'_>, learned: Change, request: Request<'_>) -> Plan {
    let capabilities = target.provider.capabilities(target.model(request), learned);
    Plan::fitted(target.provider, capabilities, request)
}

/// Nothing can stand in for these parameters, and to drop one would hide that it has no effect.
fn check_sampling(target: Target<'_>, plan: &Plan, request: Request<'_>) -> Result<()> {
    if plan.can(Sampling, SamplingWhileThinking) {
        return Ok(());
    }
    let parameters = request.parameters();
    // Models that take no other value still take the default.
    let is_changed = |value: Option<f32>| value.is_some_and(|value| value != 1.0);
    let settings = [
        ("temperature", is_changed(parameters.temperature())),
        ("top_p", is_changed(parameters.top_p())),
        ("top_k", parameters.top_k().is_some()),
    ];
    let Some((name, _)) = settings.iter().find(|setting| setting.1) else {
        return Ok(());
    };
    let (provider, model) = (target.provider.name(), target.model(request));
    let when = if plan.has(Sampling) {
        " while it thinks"
    } else {
        ""
    };
    let message = format_args!(
        "{provider}'s {model} cannot take {name}{when}; \
         if it can, grant the provider `Capability::Sampling`"
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}
