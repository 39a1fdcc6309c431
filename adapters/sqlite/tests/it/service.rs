//! The store under a declared service.

use bespeak::testing::ScriptedModel;
use bespeak::{ErrorKind, Result, service};
use insta::assert_snapshot;
use store_tests::Place;

use crate::File;

#[service]
trait Desk {
    fn chat(&self, #[memory_id] session: &str, message: &str) -> Result<String>;
}

fn desk(file: &File, model: &ScriptedModel) -> DeskService {
    let builder = DeskService::builder(model.clone()).memory(file.memory());
    builder.build().unwrap()
}

#[test]
fn a_conversation_goes_on_after_a_restart() {
    let file = File::create();
    let model = ScriptedModel::new(["Hello, Ada.", "", "Ada."]);
    for message in ["I am Ada.", "Say nothing.", "Who am I?"] {
        desk(&file, &model).chat("ada", message).unwrap();
    }
    assert_snapshot!(model.last_request(), @r"
    [user]
    I am Ada.

    [assistant]
    Hello, Ada.

    [user]
    Say nothing.

    [assistant]

    [user]
    Who am I?
    ");
}

#[test]
fn an_answer_that_cannot_be_stored_is_in_the_error() {
    let file = File::create();
    let desk = desk(&file, &ScriptedModel::new(["Shelf 4."]));
    let trigger = "CREATE TRIGGER full BEFORE INSERT ON bespeak_messages
                   BEGIN SELECT raise(FAIL, 'no room'); END";
    file.sql().execute_batch(trigger).unwrap();
    let error = desk.chat("ada", "Where is it?").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Store);
    assert_eq!(error.reply(), Some("Shelf 4."));
}
