//! A desktop program, with every sort of attribute and part.

use bespeak::memory::Flow;
use bespeak::tool::ToolError;
use bespeak::{Describe, Listener, Outcome, Result, Template, service, tools};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize, Describe)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// The guest wants a room.
    Book,
    Other,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
pub struct Booking {
    #[describe(min = 1, max = 30)]
    pub nights: u8,
    pub wishes: Option<Vec<String>>,
}

#[derive(Template)]
#[template("Describe {{room}} in {{words}} words.")]
pub struct Blurb<'a> {
    pub room: &'a str,
    pub words: u32,
}

pub struct Guest {
    pub is_member: bool,
}

#[service]
#[system("You run a hotel. Today is {{current_date}}.")]
pub trait Hotel {
    #[user("What does the guest want? {{it}}")]
    #[examples([("A room, please", Intent::Book)])]
    #[parameters(temperature = 0.0)]
    #[no_tools]
    #[no_retrieval]
    fn intent(&self, #[memory_id] flow: &Flow, message: &str) -> Result<Intent>;

    #[moderate]
    #[answer(instruction)]
    #[tools("reserve")]
    fn book(
        &self,
        #[memory_id] id: u32,
        #[context] guest: &Guest,
        #[user] message: &str,
    ) -> Result<Outcome<Booking>>;

    #[memory]
    fn advertise(&self, blurb: &Blurb<'_>, #[stream] events: &mut dyn Listener) -> Result<String>;
}

pub struct Rooms {
    pub free: u8,
}

#[tools]
impl Rooms {
    /// Reserve rooms, and tell how many are left.
    #[tool]
    fn reserve(
        &mut self,
        /// How many.
        #[default(1)]
        count: u8,
        #[context] guest: &Guest,
    ) -> Result<u8, ToolError<&'static str>> {
        if !guest.is_member {
            return Err(ToolError::abort_because("members only"));
        }
        self.free = self.free.checked_sub(count).ok_or("we are full")?;
        Ok(self.free)
    }
}

#[cfg(test)]
mod tests {
    use bespeak::memory::{InProcessStore, Memory, SHARED};
    use bespeak::model::Fallback;
    use bespeak::retrieval::{Batch, Embedder};
    use bespeak::testing::{ScriptedModel, ScriptedReply};
    use bespeak::tool::Locked;
    use bespeak::{ErrorKind, Event, Limits, guard};
    use bespeak_knowledge::{Document, Knowledge, MemoryIndex};

    use super::*;

    /// Finds all texts alike.
    struct Flat;

    impl Embedder for Flat {
        fn name(&self) -> &str {
            "flat"
        }

        fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
            (0..batch.texts().len()).for_each(|_| batch.push(vec![1.0]));
            Ok(())
        }
    }

    const MEMBER: Guest = Guest { is_member: true };

    fn hotel(replies: Vec<ScriptedReply>) -> Result<(HotelService, Memory)> {
        let memory = Memory::new(InProcessStore::new().with_max_conversations(9)).last_messages(8);
        let knowledge = Knowledge::builder(MemoryIndex::new())
            .embedder(Flat)
            .build()?;
        knowledge.add(&Document::text("rules", "Two nights at least."))?;
        let down = ScriptedModel::from_fn(|_| ScriptedReply::error(ErrorKind::Server, "down"));
        let hotel = HotelService::builder(Fallback::new(down, ScriptedModel::new(replies)))
            .memory(memory.clone())
            .tools(Locked::new(Rooms { free: 3 }))
            .retriever(knowledge)
            .moderator(guard::from_fn(|review| {
                match review.texts().any(|text| text == "rude") {
                    true => review.flag("rude"),
                    false => Ok(()),
                }
            }))
            .input_guard(|input| input.rewrite(input.text().trim()))
            .limits(Limits::new().with_tool_rounds(2).with_answer_retries(0))
            .build()?;
        Ok((hotel, memory))
    }

    #[test]
    fn books() -> Result<()> {
        let (hotel, memory) = hotel(vec![
            ScriptedReply::call("reserve", "{}"),
            ScriptedReply::text("Done: {nights: '2'}"),
        ])?;
        let refused = hotel.book(7, &MEMBER, " rude ").unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Flagged);

        let outcome = hotel.book(7, &MEMBER, "Two nights")?;
        assert_eq!(outcome.value().nights, 2);
        assert_eq!(outcome.sources()[0].text(), "Two nights at least.");
        assert_eq!(outcome.tool_executions().len(), 1);
        assert_eq!(memory.messages(7)?[2].text(), "2");
        Ok(())
    }

    #[test]
    fn flows_and_streams() -> Result<()> {
        let (hotel, memory) = hotel(["book", "Airy."].map(ScriptedReply::text).into())?;
        let reply = memory.flow("ada", "A bed?", |flow| {
            let intent = hotel.intent(flow, "A bed?");
            intent.map(|intent| format!("{intent:?}"))
        })?;
        assert_eq!(reply, "Book");

        let (room, mut heard) = ("the attic", String::new());
        hotel.advertise(&Blurb { room, words: 1 }, &mut |event: Event<'_>| {
            if let Event::Text(text) = event {
                heard.push_str(text);
            }
        })?;
        assert_eq!(heard, "Airy.");
        assert_eq!(memory.messages(SHARED)?.len(), 2);
        Ok(())
    }
}
