//! What the version 1 fixtures of paused turns hold. They are released data: never change them or this
//! file's texts.

use bespeak::memory::Memory;
use bespeak::pause::{Paused, Progress};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Result, service, tool};

#[service]
trait Till {
    fn ask(&self, #[memory_id] id: &str, message: &str) -> Result<Progress<String>>;

    #[resumes(ask)]
    fn resume(&self, #[memory_id] id: &str, turn: &Paused) -> Result<Progress<String>>;
}

/// Pay back an order.
#[tool]
fn refund(order: &str) -> String {
    format!("refunded {order}")
}

/// Each conversation, and the orders of its paused turns, oldest first.
const TURNS: [(&str, &[&str]); 2] = [("ada", &["first", "second"]), ("雨伞\0:*🌂", &["third"])];

fn till(memory: &Memory, reply: ScriptedReply) -> TillService {
    let builder = TillService::builder(ScriptedModel::new([reply])).tools(RefundTool);
    let builder = builder.approve(|call| call.defer());
    builder.memory(memory.clone()).build().unwrap()
}

/// Stores the contents, to make the fixture of a new format.
pub fn write(memory: &Memory) {
    for (id, orders) in TURNS {
        for order in orders {
            let call = ScriptedReply::call("refund", format!(r#"{{"order": "{order}"}}"#));
            till(memory, call).ask(id, order).unwrap().paused().unwrap();
        }
    }
}

/// Checks that `memory` has exactly the contents, and that each turn can be resumed, once.
pub fn check(memory: &Memory) {
    assert_eq!(memory.all_paused_turns(None, 10).unwrap().len(), 3);
    for (id, orders) in TURNS {
        let mut expected = Vec::new();
        for (mut turn, order) in memory.paused_turns(id).unwrap().into_iter().zip(orders) {
            let call = turn.waiting().next().unwrap().id().to_owned();
            turn.approve(&call).unwrap();
            let resume = || till(memory, "Done.".into()).resume(id, &turn);
            assert_eq!(resume().unwrap().done().unwrap(), "Done.");
            assert_eq!(resume().unwrap_err().kind(), ErrorKind::Conflict);
            expected.extend([*order, "", &format!("refunded {order}"), "Done."].map(str::to_owned));
        }
        let history = memory.all_messages(id).unwrap();
        assert_eq!(history.len(), 4 * orders.len());
        assert!(history.iter().map(|message| message.text()).eq(&expected));
    }
    assert!(memory.all_paused_turns(None, 10).unwrap().is_empty());
}
