//! What is sent beside the user's message: history and retrieved passages.

use super::setup::Conversation;
use super::{PendingEvent, Run};
use crate::Result;
use crate::guard::Review;
use crate::message::{self, MessageRef};
use crate::retrieval::{PassageRef, Search};
use crate::service::Moderation;
use crate::service::parts::Role;
use crate::template::{Displayed, Named};

/// LangChain4j's names and wording, so that its templates carry over.
pub(in crate::service) const INJECTION_VARIABLES: [&str; 3] =
    ["userMessage", "contents", "sources"];
/// The list that an injection template with blocks can go through.
pub(in crate::service) const PASSAGES_VARIABLE: &str = "passages";
const INJECTION: &str = "{{userMessage}}\n\nAnswer using the following information:\n{{contents}}";

impl Run<'_> {
    pub(super) fn gather_background(&mut self) -> Result<()> {
        self.load_history()?;
        if let Some(retrieve) = self.setup.settings.linked.retrieve
            && self.setup.prompt.method.retrieval
        {
            retrieve(self)?;
        }
        self.select_history()?;
        self.emit(PendingEvent::Passages)
    }

    pub(super) fn load_history(&mut self) -> Result<()> {
        match self.setup.conversation {
            Some(Conversation { memory, id }) => memory.load(id, self.transcript.reborrow()),
            None => Ok(()),
        }
    }

    /// Decides what of history is sent: by the moderator's judgement, and by the marks and the size that
    /// earlier recovery found.
    pub(super) fn select_history(&mut self) -> Result<()> {
        if let Some(moderate_background) = self.setup.settings.linked.moderate_background
            && self.setup.prompt.method.moderation == Moderation::All
        {
            moderate_background(self)?;
        }
        #[cfg(feature = "std")]
        self.recall_lesson();
        Ok(())
    }

    /// Has the moderators judge the system message and the passages, together with `history`.
    pub(super) fn review_background(&self, history: &[u8]) -> Result<()> {
        let turn = self.transcript.turn();
        let system = self.state.layout.system.unwrap_or_default().bytes(turn);
        let system = MessageRef::new(message::Role::System, system).text();
        self.review(&[system], [history, self.state.passages.bytes(turn)])
    }

    /// Has the moderators judge `texts`, and the messages and passages in `records`.
    pub(super) fn review(&self, texts: &[&str], records: [&[u8]; 2]) -> Result<()> {
        for part in self.setup.parts.iter() {
            if let Role::Moderator(moderator) = part {
                Review::of_records(texts, records).submit_to(moderator)?;
            }
        }
        Ok(())
    }
}

pub(in crate::service) fn retrieve(run: &mut Run<'_>) -> Result<()> {
    let (setup, question) = (run.setup, run.state.layout.question);
    let start = run.transcript.len();
    let mut budget = setup.limits().passage_bytes();
    for part in setup.parts.iter() {
        let Role::Retriever(retriever) = part else {
            continue;
        };
        let usage = &mut run.state.spent.usage;
        run.transcript.split(0, |split| {
            let question = MessageRef::at(split.turn, question).text();
            let mut search = Search::new(question, setup.scope, split, budget);
            let outcome = retriever.retrieve(&mut search);
            *usage += search.usage;
            budget = search.budget;
            outcome
        })?;
    }
    run.state.passages = run.transcript.span_since(start);
    Ok(())
}

/// Writes the user's text with the passages.
pub(in crate::service) fn inject_passages(run: &mut Run<'_>) -> Result<()> {
    let (setup, question, passages) = (run.setup, run.state.layout.question, run.state.passages);
    run.transcript.split(0, |mut split| {
        let text = MessageRef::at(split.turn, question).text();
        let passages = passages.bytes(split.turn);
        let [plain, cited] = [false, true].map(|cited| PassageRef::joined(passages, cited));
        let [message, contents, sources] = INJECTION_VARIABLES;
        let (text, plain, cited) = (Displayed(&text), Displayed(&plain), Displayed(&cited));
        let variables = Named(&[
            (message, &text),
            (contents, &plain),
            (sources, &cited),
            #[cfg(feature = "blocks")]
            (PASSAGES_VARIABLE, &crate::retrieval::PassageList(passages)),
        ]);
        let own = setup.settings.injection.as_ref();
        let own = own.map(|text| text.as_str());
        let template = (setup.settings.linked.syntax).template(own.unwrap_or(INJECTION));
        setup.render(&mut split.out, true, &|rendering| {
            template.render(rendering, &variables)
        })
    })
}
