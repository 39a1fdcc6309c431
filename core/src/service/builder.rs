use core::fmt;
use core::marker::PhantomData;

use super::engine::{Assemble, Inline, Settings};
use super::linked::{ByBuilder, EventHooks};
use super::parts::{self, Base, Parts, With};
use super::{Declaration, Service, check, run};
use crate::event::Reaction;
use crate::guard::{Approval, Input, Moderator, Output};
use crate::memory::{Memory, Store};
use crate::model::Call;
use crate::output::Format;
use crate::retrieval::Retriever;
use crate::template::DateTime;
use crate::tool::Tools;
use crate::{Buffer, Event, Heap, Label, Limits, Model, Parameters, Result};

/// Puts a service together. Toolboxes, retrievers, guards, moderators, hooks and listeners can each be
/// added several times, and those of one kind run in the order added.
///
/// `D` is the service's type, `P` its parts so far, and `B` its buffer.
#[must_use]
pub struct Builder<D, P, B> {
    engine: Inline<P, B>,
    declaration: PhantomData<fn() -> D>,
}

impl<D, M: Model> Builder<D, Base<M>, Heap> {
    #[doc(hidden)]
    pub fn new(model: M) -> Self {
        Self::from_parts(Base(model), Heap, Settings::default())
    }
}

impl<D, P, B> Builder<D, P, B> {
    /// Adds a toolbox.
    ///
    /// # Add a toolbox only sometimes
    ///
    /// Each part changes the builder's type, so a call of `tools` inside an `if` fails to compile with
    /// "mismatched types". Pass an `Option` instead, since `None` is a toolbox with no tools:
    ///
    /// ```
    /// use bespeak::{Service, testing::ScriptedModel, tool};
    ///
    /// #[tool]
    /// fn refund(order: u32) {}
    ///
    /// for is_manager in [true, false] {
    ///     let model = ScriptedModel::new(["Hello."]);
    ///     let service = Service::builder(model.clone())
    ///         .tools(is_manager.then_some(RefundTool))
    ///         .build()?;
    ///     let _: String = service.ask(bespeak::Prompt::text("Hi"))?;
    ///     assert_eq!(model.last_request().tools().len(), usize::from(is_manager));
    /// }
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    pub fn tools<T: Tools>(self, tools: T) -> Builder<D, With<P, parts::ToolsPart<T>>, B> {
        self.with(parts::ToolsPart(tools))
    }

    /// Chooses more tools for each call, from the user's message and the call's [`Scope`](crate::Scope).
    #[cfg(feature = "alloc")]
    pub fn tools_for<F>(self, provide: F) -> Builder<D, With<P, parts::ToolProviderPart<F>>, B>
    where
        F: Fn(&str, crate::Scope<'_>) -> Result<alloc::vec::Vec<crate::tool::Tool>>,
    {
        self.with(parts::ToolProviderPart(provide))
    }

    /// Sets where conversations are kept.
    pub fn memory<S: Store>(self, memory: Memory<S>) -> Builder<D, With<P, Memory<S>>, B> {
        self.with(memory)
    }

    /// Adds a source of passages, which is asked once in each turn.
    pub fn retriever<R: Retriever>(
        mut self,
        retriever: R,
    ) -> Builder<D, With<P, parts::RetrieverPart<R>>, B> {
        self.linked().retrieve = Some(run::retrieve);
        self.linked().inject_passages = Some(run::inject_passages);
        self.with(parts::RetrieverPart(retriever))
    }

    /// Adds a moderator for the methods that are marked `#[moderate]`.
    pub fn moderator<M: Moderator>(
        mut self,
        moderator: M,
    ) -> Builder<D, With<P, parts::ModeratorPart<M>>, B> {
        self.linked().moderate_question = Some(run::moderate_question);
        self.linked().moderate_background = Some(run::moderate_background);
        self.linked().check_moderator_is_used = Some(check::check_moderator_is_used);
        self.with(parts::ModeratorPart(moderator))
    }

    /// Adds a check of the user's message, which can pass, rewrite or refuse it.
    pub fn input_guard<F>(mut self, guard: F) -> Builder<D, With<P, parts::InputGuardPart<F>>, B>
    where
        F: Fn(&mut Input<'_>) -> Result<()>,
    {
        self.linked().guard_input = Some(run::guard_input);
        self.with(parts::InputGuardPart(guard))
    }

    /// Adds a check of the answer, which can pass, rewrite or refuse it, or ask again.
    pub fn output_guard<F>(mut self, guard: F) -> Builder<D, With<P, parts::OutputGuardPart<F>>, B>
    where
        F: Fn(&mut Output<'_>) -> Result<()>,
    {
        self.linked().guard_output = Some(run::guard_output);
        self.with(parts::OutputGuardPart(guard))
    }

    /// Adds a check of each tool call that is about to run, which can decline or defer it.
    pub fn approve<F>(mut self, hook: F) -> Builder<D, With<P, parts::ApproverPart<F>>, B>
    where
        F: Fn(&mut Approval<'_>) -> Result<()>,
    {
        self.linked().approve = Some(run::approve);
        self.with(parts::ApproverPart(hook))
    }

    /// Lets up to `at_once` tools of one reply run at the same time, each on a thread of its own.
    ///
    /// All calls are checked and approved first. Results, events and history keep the order of the
    /// calls. It needs [`build`](Self::build), and a call whose context is not `Sync` runs them in turn.
    #[cfg(feature = "std")]
    pub fn parallel_tools(mut self, at_once: usize) -> Self {
        self.engine.settings.parallel_tools = at_once;
        self.linked().scheduler = Some(super::linked::SchedulerHooks::ALL);
        self
    }

    /// Saves each turn of a conversation to the memory's store before and after every tool, so that
    /// after a crash it can be [found](Memory::paused_turns) and resumed, and no tool runs twice.
    #[cfg(feature = "std")]
    pub fn durable(mut self) -> Self {
        self.engine.settings.is_durable = true;
        self.linked().scheduler = Some(super::linked::SchedulerHooks::ALL);
        self
    }

    /// Adds a hook that can change each request's parameters, system message and user message.
    pub fn on_request<F>(self, hook: F) -> Builder<D, With<P, parts::HookPart<F>>, B>
    where
        F: Fn(&mut Call<'_>) -> Result<()>,
    {
        self.with(parts::HookPart(hook))
    }

    /// Adds a [`Listener`](crate::Listener) to every step of every call. Calls share it, so it is an `Fn`
    /// closure; put any other listener behind a lock, and call it from one.
    pub fn listener<F, R>(mut self, listener: F) -> Builder<D, With<P, parts::ListenerPart<F>>, B>
    where
        F: Fn(Event<'_>) -> R,
        R: Reaction,
    {
        self.linked().events = Some(EventHooks::ALL);
        self.with(parts::ListenerPart(listener))
    }

    /// Like [`listener`](Self::listener), for a closure that is also told whose call each event is of.
    pub fn scoped_listener<F, R>(
        mut self,
        listener: F,
    ) -> Builder<D, With<P, parts::ScopedListenerPart<F>>, B>
    where
        F: Fn(crate::Scope<'_>, Event<'_>) -> R,
        R: Reaction,
    {
        self.linked().events = Some(EventHooks::ALL);
        self.with(parts::ScopedListenerPart(listener))
    }

    /// Sets the clock of `{{current_date}}` and its kin. Under std the default is the system's, in UTC.
    pub fn clock<F: Fn() -> DateTime>(self, now: F) -> Builder<D, With<P, parts::ClockPart<F>>, B> {
        self.with(parts::ClockPart(now))
    }

    /// Chooses the system template by the memory id. It is rendered with the method's arguments.
    ///
    /// A method's own `#[system]` comes first, then this, then [`system`](Self::system), then the trait's.
    pub fn system_for<F, S>(mut self, provide: F) -> Builder<D, With<P, parts::SystemPart<F>>, B>
    where
        F: Fn(&str) -> Option<S>,
        S: AsRef<str>,
    {
        self.linked().write_chosen_system = Some(run::write_chosen_system);
        self.with(parts::SystemPart(provide))
    }

    /// Sets the system template at run time, in place of the trait's.
    pub fn system(mut self, template: impl Into<Label>) -> Self {
        self.engine.settings.system = Some(template.into());
        self.linked().parse_system_template = Some(run::parse_system_template);
        self.linked().check_system_template = Some(check::check_system_template);
        self
    }

    /// Sets the template that joins retrieved passages to the user's message. The default is
    /// `{{userMessage}}\n\nAnswer using the following information:\n{{contents}}`.
    ///
    /// `{{contents}}` is the passages with a blank line between them. `{{sources}}` is the same, with
    /// each passage after a line that names its source, for a model that should cite them. With
    /// `blocks`, the template can also go through `passages`, each of which has a `text` and a `source`.
    pub fn injection(mut self, template: impl Into<Label>) -> Self {
        self.engine.settings.injection = Some(template.into());
        self.linked().check_injection_template = Some(check::check_injection_template);
        self
    }

    /// Allows [conditions and loops](crate::template#blocks) in the templates of
    /// [`system`](Self::system), [`system_for`](Self::system_for) and [`injection`](Self::injection).
    #[cfg(feature = "blocks")]
    pub fn blocks(mut self) -> Self {
        self.linked().syntax = crate::template::Syntax::BLOCKS;
        self
    }

    /// Sets the model's parameters for every method.
    pub fn parameters(mut self, parameters: Parameters) -> Self {
        self.engine.settings.parameters = parameters;
        self.linked().apply_parameters = Some(run::apply_parameters);
        self
    }

    /// Sets the limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.engine.settings.limits = limits;
        if limits.requests() != usize::MAX || limits.tokens() != usize::MAX {
            self.linked().check_budget = Some(run::check_budget);
        }
        self
    }

    /// Sets how return types are asked for, where a method does not say.
    pub fn format(mut self, format: Format) -> Self {
        self.engine.settings.format = format;
        self
    }

    /// Reads only answers and tool arguments that follow the format to the letter.
    pub fn strict_reading(mut self) -> Self {
        self.engine.settings.strict = true;
        self
    }

    /// Asks for every typed answer as a JSON Schema, and takes only plain JSON for it and for the
    /// arguments of tools. It suits a server that enforces schemas, and a device that is short of flash:
    /// with `build_inline`, neither the format instruction nor the tolerant reader is linked.
    ///
    /// Where the model's [`Profile`](crate::model::Profile) says that a schema keeps it from calling
    /// tools, it first gets the tools alone. Its answer is then asked for again, with the schema and
    /// no tools, which takes one more request. [`Format::Native`] sends both together regardless.
    ///
    /// Values are still checked against their constraints, and the model is still told what was wrong
    /// and asked again. Choosing a [`Format`] other than `Native` fails the build.
    pub fn json_only(self) -> Builder<D, parts::JsonOnly<P>, B> {
        let Inline {
            parts,
            buffer,
            settings,
        } = self.engine;
        Builder::from_parts(parts::JsonOnly(parts), buffer, settings)
    }

    /// Puts messages, tool arguments and results in the spans too. They may hold personal data.
    #[cfg(feature = "tracing")]
    pub fn trace_content(mut self) -> Self {
        self.engine.settings.trace_content = true;
        self
    }

    /// Sets where a turn is kept while it runs. Without an allocator, this is required.
    pub fn buffer<N: Buffer>(self, buffer: N) -> Builder<D, P, N> {
        Builder::from_parts(self.engine.parts, buffer, self.engine.settings)
    }

    fn linked(&mut self) -> &mut ByBuilder {
        &mut self.engine.settings.linked
    }

    fn with<T>(self, part: T) -> Builder<D, With<P, T>, B> {
        let Inline {
            parts,
            buffer,
            settings,
        } = self.engine;
        Builder::from_parts(With(parts, part), buffer, settings)
    }

    fn from_parts(parts: P, buffer: B, settings: Settings) -> Self {
        Self {
            engine: Inline {
                parts,
                buffer,
                settings,
            },
            declaration: PhantomData,
        }
    }
}

impl<D: Declaration, P, B> Builder<D, P, B> {
    /// Checks that the parts fit the methods, and gives a service that threads can share.
    #[cfg(feature = "alloc")]
    pub fn build(self) -> Result<D::Service<super::Boxed>>
    where
        P: Parts + Send + Sync + 'static,
        B: Buffer + Send + Sync + 'static,
    {
        check::check_service::<D>(self.engine.assembly())?;
        let engine = crate::pointers::Shared::new(self.engine);
        Ok(D::wrap(Service(super::Boxed { engine })))
    }

    /// Like `build`, but allocates nothing, and takes parts that are borrowed or not thread-safe.
    pub fn build_inline(self) -> Result<D::Service<Inline<P, B>>>
    where
        P: Parts,
        B: Buffer,
    {
        check::check_service::<D>(self.engine.assembly())?;
        #[cfg(feature = "std")]
        check::check_is_sequential(&self.engine.settings)?;
        Ok(D::wrap(Service(self.engine)))
    }
}

impl<D, P, B> fmt::Debug for Builder<D, P, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder")
            .field(&self.engine.settings)
            .finish()
    }
}
