//! Building a service, and calling one without macros.
//!
//! [`#[service]`](macro@crate::service) generates a type around a [`Service`], and turns each method
//! call into a [`Prompt`].

mod answer;
mod builder;
mod check;
mod engine;
pub(crate) mod examples;
mod linked;
pub(crate) mod method;
mod outcome;
mod parts;
mod prompt;
mod run;

use core::fmt;

pub use answer::Answer;
pub use builder::Builder;
pub use engine::{Boxed, Engine, Inline};
pub use examples::Examples;
use linked::{AnswerCodec, SchedulerHooks};
use method::{Declaration, Method, Moderation};
pub use outcome::Outcome;
pub use parts::{Base, Parts, With};
pub use prompt::Prompt;
#[cfg(feature = "alloc")]
pub(crate) use run::ANSWER_TOOL;
pub(crate) use run::{Opening, Polled, Polls, Stage};

use crate::{Heap, Model, Result};

/// A service whose prompts, and perhaps return types and tools, are known only at run time.
///
/// ```
/// use bespeak::schema::JsonSchema;
/// use bespeak::testing::ScriptedModel;
/// use bespeak::{Prompt, Service};
/// use serde_json::{Value, json};
///
/// let service = Service::builder(ScriptedModel::new(["{city: Graz}"])).build()?;
/// let schema = JsonSchema::object().with_field::<String>("city", "");
/// let variables = json!({ "text": "Greetings from Graz" });
///
/// let prompt = Prompt::template("Find the city in: {{text}}").with_variables(&variables);
/// let found: Value = service.ask(prompt.with_schema(&schema))?;
/// assert_eq!(found, json!({ "city": "Graz" }));
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct Service<E = Boxed>(E);

impl Service {
    /// Starts to build a service on `model`.
    pub fn builder<M: Model>(model: M) -> Builder<Self, Base<M>, Heap> {
        Builder::new(model)
    }
}

impl<E: Engine> Service<E> {
    /// Runs one turn, and reads its answer as an `A`.
    pub fn ask<A: Answer>(&self, mut prompt: Prompt<'_>) -> Result<A> {
        let mut slot = answer::AnswerSlot::<A>::Empty;
        prompt.inputs.reports_sources = A::REPORTS_SOURCES;
        if A::CAN_PAUSE {
            prompt.inputs.can_pause = true;
            prompt.inputs.linked.scheduler = Some(SchedulerHooks::ALL);
        }
        let codec = AnswerCodec::of::<A::Value>(self.0.json_only());
        run::call(&self.0, &mut prompt, &mut slot, &codec)?;
        slot.into_answer()
    }
}

impl Declaration for Service {
    const METHODS: Option<&'static [Method<'static>]> = None;
    type Service<E> = Service<E>;

    fn wrap<E>(service: Service<E>) -> Service<E> {
        service
    }
}

impl<E> fmt::Debug for Service<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}
