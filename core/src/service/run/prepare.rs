//! Everything before the first request.

use super::audience::Scene;
use super::{Run, Setup, Toolset};
use crate::error::error;
use crate::message::{MessageRef, Messages};
use crate::retrieval::PassageRef;
use crate::service::Moderation;
use crate::service::engine::OwnTemplate;
use crate::service::examples::{ExampleWriter, Examples};
use crate::service::parts::When;
use crate::template::{Displayed, Named, Rendering, Template, Unrendered, Value};
use crate::transcript::record::{VERSION, tag};
use crate::transcript::{Open, Transcript};
use crate::{Error, Result};

/// LangChain4j's names and wording, so that its templates carry over.
pub(in crate::service) const INJECTION_VARIABLES: [&str; 3] =
    ["userMessage", "contents", "sources"];
const INJECTION: &str = "{{userMessage}}\n\nAnswer using the following information:\n{{contents}}";

pub(in crate::service) fn unrendered(why: Unrendered, out: &Transcript<'_>) -> Error {
    match why.of("it") {
        Unrendered::Failed(error) => error,
        _ => out.full().into(),
    }
}

impl Setup<'_> {
    fn render(
        &self,
        out: &mut Transcript<'_>,
        null_is_error: bool,
        write: &dyn Fn(&mut Rendering<'_>) -> Result<(), Unrendered>,
    ) -> Result<()> {
        let written = write(&mut Rendering {
            out,
            clock: &self.clock,
            null_is_error,
        });
        written.map_err(|why| unrendered(why, out))
    }

    /// Writes the user's name and media. Returns whether there is any media.
    pub(in crate::service) fn adorn(&self, out: &mut Transcript<'_>) -> Result<bool> {
        let given = self.prompt.user_name.as_ref().map(|name| name as _);
        if let Some(name) = self.prompt.declared_user_name.or(given) {
            let record = out.open(tag::NAME)?;
            self.render(out, false, &|rendering| name.render("", rendering))?;
            out.close(record);
            if out.len() == record.body_start() {
                out.truncate(record.start());
            }
        }
        let before_media = out.len();
        for attachments in self.prompt.media.iter().chain(&self.prompt.attachments) {
            for media in attachments.as_media() {
                media.encode(out)?;
            }
        }
        Ok(out.len() > before_media)
    }

    /// Writes the text of a user's message: the call's own, or an example's.
    pub(in crate::service) fn render_user(
        &self,
        out: &mut Transcript<'_>,
        variables: &dyn Value,
    ) -> Result<()> {
        let is_declared = self.prompt.is_declared;
        self.render(
            out,
            !is_declared,
            &|rendering| match self.prompt.method.user {
                Some(template) => template.render(rendering, variables),
                None => variables.render(if is_declared { "it" } else { "" }, rendering),
            },
        )
    }
}

impl<'a> Run<'a> {
    /// Renders the system and user messages, and has the latter checked.
    #[inline(never)]
    pub(super) fn write_question(&mut self) -> Result<()> {
        let Setup {
            prompt, settings, ..
        } = self.setup;
        self.transcript.push(&[VERSION])?;
        if prompt.method.system.is_none() {
            self.stages(When::System)?;
        }
        let own = settings.system.as_ref().map(OwnTemplate::template);
        let template = prompt.method.system.or(own).or(prompt.method.trait_system);
        if let (Some(template), None) = (template, &self.layout.system) {
            self.write_system(template, !prompt.is_declared)?;
        }

        let has_media = self.write_user()?;
        self.is_input_in_doubt = true;
        self.stages(When::Input)?;
        if !has_media && self.question().text().trim_ascii().is_empty() {
            return Err(error!(InvalidInput, "the user's message is empty"));
        }
        if prompt.method.moderation != Moderation::Off {
            self.stages(When::Moderation)?;
        }
        self.is_input_in_doubt = false;
        Ok(())
    }

    pub(in crate::service) fn write_system(
        &mut self,
        template: Template<'_>,
        null_is_error: bool,
    ) -> Result<()> {
        let message = self.transcript.open(tag::STAND_IN)?;
        let text = self.transcript.open(tag::TEXT)?;
        let variables = self.setup.prompt.variables;
        let write = |rendering: &mut Rendering<'_>| template.render(rendering, variables);
        self.setup
            .render(&mut self.transcript, null_is_error, &write)?;
        self.transcript.close(text);
        self.transcript.close(message);
        let is_blank = self
            .transcript
            .since(text.body_start())
            .trim_ascii()
            .is_empty();
        self.layout.system = (!is_blank).then(|| message.body_start()..self.transcript.len());
        Ok(())
    }

    /// The text comes last, where a guard can replace it. Returns whether there is media.
    fn write_user(&mut self) -> Result<bool> {
        let (setup, out) = (self.setup, &mut self.transcript);
        let message = out.open(tag::USER)?;
        let has_media = (setup.prompt.adorn).map_or(Ok(false), |adorn| adorn(setup, out))?;
        let text = out.open(tag::TEXT)?;
        match setup.prompt.text {
            Some(text) => out.push(text.as_bytes())?,
            None => setup.render_user(out, setup.prompt.variables)?,
        }
        out.close(text);
        out.close(message);
        (self.layout.question, self.subject) = (message.start(), text.start());
        Ok(has_media)
    }

    pub(super) fn question(&self) -> MessageRef<'_> {
        message_at(self.transcript.turn(), self.layout.question)
    }

    /// Loads history and retrieves passages.
    pub(super) fn gather_background(&mut self) -> Result<()> {
        let Setup { prompt, scope, .. } = self.setup;
        if let (Some(memory), Some(id)) = (self.setup.memory, scope.memory_id) {
            memory.load(id, self.transcript.reborrow())?;
        }
        self.subject = self.transcript.len();
        if prompt.method.retrieval {
            self.stages(When::Retrieval)?;
        }
        if prompt.method.moderation == Moderation::All {
            self.is_background_in_review = true;
            self.stages(When::Moderation)?;
        }
        self.narrate(Scene::Passages)
    }

    #[cfg(feature = "alloc")]
    pub(super) fn provide_tools(&self) -> Result<alloc::vec::Vec<crate::tool::Tool>> {
        let mut tools = alloc::vec::Vec::new();
        let wants_none = self.setup.prompt.method.tools.is_some_and(<[_]>::is_empty);
        for part in self.setup.parts.iter().filter(|_| !wants_none) {
            if let crate::service::parts::Kind::ToolProvider(provide) = part {
                tools.append(&mut provide(self.question().text(), self.setup.scope)?);
            }
        }
        Ok(tools)
    }

    /// Chooses how to ask for the return type, and writes all that is sent but not stored.
    #[inline(never)]
    pub(super) fn ask_for_format<'t>(&mut self, tools: &mut Toolset<'t>) -> Result<()>
    where
        'a: 't,
    {
        if let Some(check) = self.setup.prompt.check_tools {
            check(tools)?;
        }
        self.asking = (self.setup.manner.choose)(self.setup, !tools.is_empty());
        self.write_stand_in()?;
        if let Some((examples, write)) = self.setup.prompt.examples {
            write(self, examples)?;
        }
        match self.asking.by_tool {
            Some(tool) => (tool.offer)(tools, self.setup.schema),
            None => Ok(()),
        }
    }

    pub(in crate::service) fn write_examples(&mut self, examples: &dyn Examples) -> Result<()> {
        let record = self.transcript.open(tag::STAND_IN)?;
        examples.write(&mut ExampleWriter {
            out: self.transcript.reborrow(),
            setup: self.setup,
            asking: self.asking,
            count: 0,
        })?;
        self.layout.preamble = self.close_stand_in(record);
        Ok(())
    }

    /// The user's text with the passages and the format instruction, if there are any.
    fn write_stand_in(&mut self) -> Result<()> {
        let (setup, question) = (self.setup, self.layout.question);
        let inject = self.inject.filter(|_| self.transcript.len() > self.subject);
        if inject.is_none() && self.asking.in_words.is_none() {
            return Ok(());
        }
        let record = self.transcript.open(tag::STAND_IN)?;
        match inject {
            Some(inject) => inject(self)?,
            None => self.transcript.split(0, |mut split| {
                let text = message_at(split.turn, question).text();
                split.out.push(text.as_bytes())
            })?,
        }
        if let Some(instruct) = self.asking.in_words {
            instruct(&mut self.transcript, setup.schema)?;
        }
        self.layout.stand_in = Some(self.close_stand_in(record));
        Ok(())
    }

    /// Writes the user's text with the passages.
    pub(super) fn inject_passages(&mut self) -> Result<()> {
        let (setup, passages, question) = (self.setup, self.subject, self.layout.question);
        self.transcript.split(0, |mut split| {
            let text = message_at(split.turn, question).text();
            let passages = split.turn.get(passages..).unwrap_or_default();
            let [plain, cited] = [false, true].map(|cited| PassageRef::joined(passages, cited));
            let [message, contents, sources] = INJECTION_VARIABLES;
            let (text, plain, cited) = (Displayed(&text), Displayed(&plain), Displayed(&cited));
            let variables = Named(&[(message, &text), (contents, &plain), (sources, &cited)]);
            let template = setup.settings.injection.as_ref();
            let template = template.map_or(Template::new(INJECTION), OwnTemplate::template);
            setup.render(&mut split.out, true, &|rendering| {
                template.render(rendering, &variables)
            })
        })
    }

    fn close_stand_in(&mut self, record: Open) -> core::ops::Range<usize> {
        self.transcript.close(record);
        record.body_start()..self.transcript.len()
    }
}

/// The message whose record starts at `offset`.
pub(super) fn message_at(turn: &[u8], offset: usize) -> MessageRef<'_> {
    let message = Messages::new(turn.get(offset..).unwrap_or_default()).next();
    message.unwrap_or(MessageRef::new(crate::message::Role::User, &[]))
}
