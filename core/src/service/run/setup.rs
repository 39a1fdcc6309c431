//! What stays the same throughout a call.

use crate::error::error;
use crate::memory::{MemoryRef, SHARED};
use crate::message::CallMedia;
use crate::model::Call;
use crate::schema::SchemaRef;
use crate::service::engine::{Assembly, Settings};
use crate::service::linked::{AnswerCodec, SchedulerHooks};
use crate::service::parts::{List, Role};
use crate::service::prompt::Inputs;
use crate::template::{Clock, Rendering, Unrendered, Value};
use crate::tool::{Caller, Catalog};
use crate::transcript::Transcript;
use crate::{Error, Limits, Result, Scope};

pub(in crate::service) struct Setup<'a> {
    pub(super) parts: &'a dyn List,
    pub(super) settings: &'a Settings,
    pub(super) prompt: &'a Inputs<'a>,
    pub(super) scope: Scope<'a>,
    clock: Clock<'a>,
    /// The schema of the answer.
    pub(in crate::service) schema: SchemaRef<'a>,
    pub(super) codec: &'a AnswerCodec,
    pub(super) conversation: Option<Conversation<'a>>,
    /// A call in a flow reads its conversation, and leaves the writing to the flow.
    pub(super) is_in_flow: bool,
    /// The whole service, if threads can share it.
    #[cfg(feature = "std")]
    pub(super) shared: Option<&'a (dyn crate::service::engine::Assemble + Sync)>,
}

#[derive(Clone, Copy)]
pub(super) struct Conversation<'a> {
    pub(super) memory: MemoryRef<'a>,
    pub(super) id: &'a str,
}

impl<'a> Setup<'a> {
    /// `schema` and `codec` are those of the return type.
    pub(super) fn new(
        assembly: Assembly<'a>,
        prompt: &'a Inputs<'a>,
        schema: SchemaRef<'a>,
        codec: &'a AnswerCodec,
    ) -> Self {
        let key = prompt.memory_id.as_ref();
        let is_in_flow = key.is_some_and(|key| key.is_flow());
        let shared = prompt.method.shares_memory.then_some(SHARED);
        let memory_id = key.map(|key| key.as_str()).or(shared);
        let parts = assembly.parts;
        Self {
            parts,
            settings: assembly.settings,
            prompt,
            scope: Scope {
                service: prompt.method.service,
                method: prompt.method.name,
                memory_id,
                context: prompt.context,
                #[cfg(feature = "std")]
                turn_id: None,
            },
            clock: Clock::new(parts.clock()),
            schema: prompt.schema.unwrap_or(schema),
            codec: match prompt.linked.codec {
                Some(own) if parts.json_only().is_none() => own,
                _ => codec,
            },
            conversation: memory_id.and_then(|id| {
                let memory = parts.memory()?;
                Some(Conversation { memory, id })
            }),
            is_in_flow,
            #[cfg(feature = "std")]
            shared: assembly.shared,
        }
    }

    /// Finds the mistakes in a call that `build` could not see.
    pub(super) fn check(&self, assembly: Assembly<'_>) -> Result<()> {
        if let Some(check_method) = self.prompt.linked.check_method {
            check_method(assembly, &self.prompt.method)?;
        }
        let is_given = self.prompt.memory_id.is_some() && !self.is_in_flow;
        match is_given && self.scope.memory_id == Some(SHARED) {
            true => Err(error!(InvalidInput, "the memory id `{SHARED}` is reserved")),
            false => Ok(()),
        }
    }

    /// Only a flow's own end writes to the store, so a crash would leave no record of its tools.
    #[cfg(feature = "std")]
    pub(super) fn check_can_be_durable(&self, tools: &dyn Catalog) -> Result<()> {
        match self.settings.is_durable && self.is_in_flow && !tools.is_empty() {
            true => Err(error!(
                Config,
                "a call in a flow cannot be durable: give it no tools, or call it outside the flow"
            )),
            false => Ok(()),
        }
    }

    pub(super) fn limits(&self) -> &'a Limits {
        &self.settings.limits
    }

    pub(super) fn caller<'t>(&self, tools: &'t dyn Catalog) -> Caller<'t>
    where
        'a: 't,
    {
        Caller {
            tools,
            scope: self.scope,
            limits: self.limits(),
            parser: self.codec.parser,
            is_strict: self.is_strict(),
            keeps_passages: cfg!(feature = "alloc") && self.prompt.reports_sources,
        }
    }

    /// `None` if the calls of a round simply run in turn.
    pub(super) fn scheduler(&self) -> Option<&'static SchedulerHooks> {
        (self.prompt.linked.scheduler).or(self.settings.linked.scheduler)
    }

    /// Whether a guard or a moderator must see the user's message before it may be stored.
    #[cfg(feature = "alloc")]
    pub(super) fn checks_input(&self) -> bool {
        self.settings.linked.guard_input.is_some()
            || self.prompt.method.moderation != crate::service::Moderation::Off
    }

    #[cfg(feature = "std")]
    pub(super) fn journal(&self) -> Option<&'a dyn crate::memory::Journal> {
        self.stores_in()?.memory.store.as_store().journal()
    }

    /// `None` if the turn can never be written to a journal.
    #[cfg(feature = "std")]
    pub(super) fn choose_turn_id(&self) -> Option<alloc::string::String> {
        let saved = self.prompt.resumed.map(|saved| saved.names().id);
        if let Some(id) = saved.and_then(crate::text::non_empty) {
            return Some(id.into());
        }
        let may_be_saved = self.prompt.can_pause || self.settings.is_durable;
        (may_be_saved && self.journal().is_some()).then(crate::memory::new_turn_id)
    }

    #[cfg(feature = "std")]
    pub(super) fn with_turn_id(mut self, id: Option<&'a str>) -> Self {
        self.scope.turn_id = id;
        self
    }

    pub(super) fn run_request_hooks(&self, call: &mut Call<'_>) -> Result<()> {
        for part in self.parts.iter() {
            if let Role::RequestHook(hook) = part {
                hook(call)?;
            }
        }
        Ok(())
    }

    /// A turn that is resumed has its media in its records.
    pub(super) fn sent_media(&self) -> Option<&'a CallMedia<'a>> {
        let prompt = self.prompt;
        let has_any = prompt.linked.write_name_and_media.is_some() && prompt.resumed.is_none();
        has_any.then_some(&prompt.media)
    }

    pub(super) fn is_strict(&self) -> bool {
        self.settings.strict || self.prompt.method.strict
    }

    /// The conversation, if this call adds its turn to it.
    pub(super) fn stores_in(&self) -> Option<Conversation<'a>> {
        self.conversation.filter(|_| !self.is_in_flow)
    }

    #[cfg(feature = "alloc")]
    pub(super) fn flow(&self) -> Option<&'a crate::memory::FlowLog> {
        self.prompt.memory_id.as_ref()?.flow
    }

    pub(super) fn render(
        &self,
        out: &mut Transcript<'_>,
        null_is_error: bool,
        write: &dyn Fn(&mut Rendering<'_>) -> Result<(), Unrendered>,
    ) -> Result<()> {
        let mut rendering = Rendering::new(out, &self.clock, null_is_error, self.limits());
        let written = write(&mut rendering);
        written.map_err(|why| unrendered(why, out))
    }

    /// Writes the text of a user's message: the call's own, or an example's.
    pub(in crate::service) fn render_user(
        &self,
        out: &mut Transcript<'_>,
        variables: &dyn Value,
    ) -> Result<()> {
        let is_declared = self.prompt.is_declared;
        let write = |rendering: &mut Rendering<'_>| match self.prompt.method.user {
            Some(template) => template.render(rendering, variables),
            None => variables.render(if is_declared { "it" } else { "" }, rendering),
        };
        self.render(out, !is_declared, &write)
    }
}

pub(in crate::service) fn unrendered(why: Unrendered, out: &Transcript<'_>) -> Error {
    match why.of("it") {
        Unrendered::Failed(error) => error,
        _ => out.full().into(),
    }
}
