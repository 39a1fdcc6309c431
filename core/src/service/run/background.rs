//! What is sent beside the user's message: history and retrieved passages.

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
        let (method, linked) = (&self.setup.prompt.method, &self.setup.settings.linked);
        if let Some(conversation) = self.setup.conversation {
            let history = self.transcript.reborrow();
            conversation.memory.load(conversation.id, history)?;
        }
        if let Some(retrieve) = linked.retrieve
            && method.retrieval
        {
            retrieve(self)?;
        }
        if let Some(moderate) = linked.moderate
            && method.moderation == Moderation::All
        {
            moderate(self, Reviewed::Background)?;
        }
        self.emit(PendingEvent::Passages)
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
        budget = run.transcript.split(0, |split| {
            let mut search = Search {
                question: MessageRef::at(split.turn, question).text(),
                scope: setup.scope,
                split,
                budget,
            };
            retriever.retrieve(&mut search).map(|()| search.budget)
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

/// What the moderators judge.
#[derive(Clone, Copy)]
pub(in crate::service) enum Reviewed {
    /// The user's message, before anything else is loaded.
    Question,
    /// The system message, history and the passages.
    Background,
}

pub(in crate::service) fn moderate(run: &mut Run<'_>, reviewed: Reviewed) -> Result<()> {
    let turn = run.transcript.turn();
    let (text, records) = match reviewed {
        Reviewed::Question => (run.question().text(), [&[][..]; 2]),
        Reviewed::Background => {
            let system = run.state.layout.system.unwrap_or_default().bytes(turn);
            (
                MessageRef::new(message::Role::System, system).text(),
                [run.transcript.history(), run.state.passages.bytes(turn)],
            )
        }
    };
    for part in run.setup.parts.iter() {
        if let Role::Moderator(moderator) = part {
            Review::of_records(&[text], records).submit_to(moderator)?;
        }
    }
    Ok(())
}
