//! Values that follow a call.

use std::panic::catch_unwind;

use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Outcome, Prompt, Service, ambient, tool};

#[test]
fn an_inner_value_hides_only_its_own_type_and_only_until_it_ends() {
    let both = || (ambient::get::<u8>(), ambient::get::<char>());
    ambient::with(1_u8, || {
        ambient::with('a', || {
            assert_eq!(ambient::with(2_u8, both), (Some(2), Some('a')));
            assert!(catch_unwind(|| ambient::with(3_u8, || panic!("oh no"))).is_err());
            assert_eq!(both(), (Some(1), Some('a')));
        });
    });
    assert_eq!(both(), (None, None));
}

#[test]
fn a_value_reaches_parallel_tools() {
    #[tool]
    fn look() -> Option<u8> {
        ambient::get()
    }

    let calls = ScriptedReply::call("look", "{}").with_call("look", "{}");
    let builder = Service::builder(ScriptedModel::new([calls, "Done.".into()]));
    let service = builder.tools(LookTool).parallel_tools(2).build().unwrap();
    let outcome =
        ambient::with(7_u8, || service.ask::<Outcome<String>>(Prompt::text("Go."))).unwrap();
    let results = outcome.tool_executions().iter().map(|tool| tool.result());
    assert_eq!(Vec::from_iter(results), ["7", "7"]);
}
