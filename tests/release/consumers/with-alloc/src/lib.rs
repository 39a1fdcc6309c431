//! A program with an allocator and no standard library. It brings its own parts, and uses no macro.

#![no_std]

extern crate alloc;

use alloc::vec::Vec;
use core::cell::RefCell;

use bespeak::Result;
use bespeak::memory::{Load, Store, Turn};
use bespeak::model::{Call, Model, Usage};
use bespeak::retrieval::{PassageRef, Retriever, Search};

/// Answers with the last line that it was sent.
pub struct Echo;

impl Model for Echo {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        let last = call.request().messages().last();
        let line = last.and_then(|message| message.text().lines().last());
        let line = alloc::string::String::from(line.unwrap_or_default());
        let mut reply = call.reply();
        reply.usage(Usage::new(2, 1));
        reply.text(&line)
    }
}

/// Holds one conversation.
#[derive(Default)]
pub struct Turns(RefCell<Vec<Vec<u8>>>);

impl Store for Turns {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        for turn in self.0.borrow().iter().rev() {
            if !load.push(turn)? {
                break;
            }
        }
        Ok(())
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        self.0.borrow_mut().push(turn.encoded().into());
        Ok(())
    }

    fn clear(&self, _: &str) -> Result<()> {
        self.0.borrow_mut().clear();
        Ok(())
    }
}

pub struct Fact(pub &'static str);

impl Retriever for Fact {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        search.push(PassageRef::new(self.0).with_score(1.0))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::string::String;

    use bespeak::memory::Memory;
    use bespeak::message::Message;
    use bespeak::model::{Chat, Response};
    use bespeak::{Prompt, Service};

    use super::*;

    #[test]
    fn runs_a_prompt_that_is_made_at_run_time() -> Result<()> {
        let turns = Turns::default();
        let service = Service::builder(Echo)
            .memory(Memory::inline(&turns))
            .retriever(Fact("At nine."))
            .build_inline()?;
        let variables = BTreeMap::from([("place", "the shop")]);
        let prompt = Prompt::template("When does {{place}} open?")
            .with_variables(&variables)
            .with_user_name("Ada")
            .with_memory_id("ada");
        assert_eq!(service.ask::<String>(prompt)?, "At nine.");

        let stored = Memory::inline(&turns).messages("ada")?;
        assert_eq!(stored[0].text(), "When does the shop open?");
        Ok(())
    }

    #[test]
    fn calls_a_model_directly() -> Result<()> {
        let response: Response = Chat::new(&[Message::user("[1, 2]")]).send(&Echo)?;
        assert_eq!(response.usage().total(), 3_u64);
        let numbers: Vec<u8> = bespeak::output::read(response.message().text())?;
        assert_eq!(numbers, [1, 2]);
        Ok(())
    }
}
