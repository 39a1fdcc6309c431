//! A model, a store and a retriever of your own, in one service. It needs no key and no server.
//!
//! ```sh
//! cargo run --example own_parts
//! ```

use std::collections::HashMap;
use std::sync::Mutex;

use bespeak::memory::{Load, Memory, Store, Turn};
use bespeak::message::Role;
use bespeak::model::{Call, Model, Profile};
use bespeak::retrieval::{PassageRef, Retriever, Search};
use bespeak::testing::{check_store, check_store_threads};
use bespeak::{Outcome, Result, service};

/// Counts the questions so far, and repeats the last line of the latest: a passage, if there is one.
struct Parrot;

impl Model for Parrot {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        // The request borrows from the call, so take what is needed before the reply begins.
        let messages = call.request().messages();
        let questions = messages.filter(|message| message.role() == Role::User);
        let count = questions.clone().count();
        let line = questions.last().and_then(|last| last.text().lines().last());
        let answer = format!("Answer {count}: {}", line.unwrap_or_default());

        call.reply().text(&answer)
    }

    fn profile(&self) -> Profile<'_> {
        Profile::new("example", "parrot")
    }
}

/// Keeps each conversation's turns as bytes, which it need not understand.
#[derive(Default)]
struct MapStore(Mutex<HashMap<String, Vec<Vec<u8>>>>);

impl Store for MapStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        let map = self.0.lock().unwrap();
        // Newest first, until the window is full.
        for turn in map.get(load.conversation()).into_iter().flatten().rev() {
            if !load.push(turn)? {
                break;
            }
        }
        Ok(())
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let mut map = self.0.lock().unwrap();
        let turns = map.entry(turn.conversation().into()).or_default();
        turns.push(turn.encoded().into());
        Ok(())
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.0.lock().unwrap().remove(conversation);
        Ok(())
    }
}

/// Pairs of a topic and its notice. It finds those whose topic is in the question.
struct Notices(&'static [(&'static str, &'static str)]);

impl Retriever for Notices {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        let question = search.question().to_lowercase();
        for (topic, notice) in self.0 {
            if question.contains(topic) {
                search.push(PassageRef::new(notice).with_source(topic))?;
            }
        }
        Ok(())
    }
}

#[service]
trait Guide {
    fn ask(&self, #[memory_id] visitor: &str, question: &str) -> Result<Outcome<String>>;
}

fn main() -> Result<()> {
    // The contract that every store must keep. In your own crate, this is a test.
    check_store(&MapStore::default())?;
    check_store_threads(&MapStore::default())?;

    let notices = Notices(&[("open", "We open at nine."), ("dog", "Dogs are welcome.")]);
    let memory = Memory::new(MapStore::default());
    let guide = GuideService::builder(Parrot)
        .memory(memory.clone())
        .retriever(notices)
        .build()?;

    for question in ["When do you open?", "May I bring my dog?"] {
        let answer = guide.ask("ada", question)?;
        println!("{question}\n{}", answer.value());
        for topic in answer.sources().iter().filter_map(|found| found.source()) {
            println!("  from the notice {topic:?}");
        }
    }
    println!("{} messages are stored", memory.all_messages("ada")?.len());
    Ok(())
}
