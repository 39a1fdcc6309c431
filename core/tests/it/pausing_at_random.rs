//! However a turn pauses, the model and history see the turn that would have run straight through.

use std::sync::{Arc, Mutex};

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::output::Format;
use bespeak::pause::{Paused, Progress, WaitingFor};
use bespeak::schema::JsonSchema;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Tool;
use bespeak::{Limits, Prompt, Service};
use proptest::prelude::*;

use crate::support::{say, seeded};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Does {
    Succeed,
    Fail,
    Decline,
    ReturnDirectly,
    BadArguments,
    Unknown,
}

/// What a call does, and whether it waits for its approval and for its result.
type Call = (Does, bool, bool);

/// `None` is an answer that cannot be read.
type Script = Vec<Option<Vec<Call>>>;

/// The requests, the history, the order in which tools started, and the answer.
type Trace = (Vec<String>, Vec<Message>, Vec<usize>, Result<u32, String>);

fn result_of(number: usize) -> String {
    match number % 2 {
        0 => format!("{number}"),
        _ => format!("{number}{}", " ".repeat(100)),
    }
}

fn number_in(arguments: &str) -> usize {
    let arguments: serde_json::Value = serde_json::from_str(arguments).unwrap();
    arguments["number"].as_u64().unwrap() as usize
}

fn replies(script: &Script, format: Format) -> Vec<ScriptedReply> {
    let mut numbers = 0..;
    let mut reply = |calls: &Vec<Call>| {
        let calls = calls.iter().zip(&mut numbers);
        calls.fold(say("Let me see."), |reply, (call, number)| match call.0 {
            Does::BadArguments => reply.with_call("do.it", "{number: []}"),
            Does::Unknown => reply.with_call("other", "{}"),
            Does::ReturnDirectly => reply.with_call("direct", format!("{{number: {number}}}")),
            _ => reply.with_call("do.it", format!("{{number: '{number}'}}")),
        })
    };
    let rounds = script
        .iter()
        .map(|round| round.as_ref().map_or(say("Hmm"), &mut reply));
    let last = match format {
        Format::Tool => ScriptedReply::call("give_answer", r#"{"value": 42}"#),
        _ => say("42"),
    };
    rounds.chain([last]).collect()
}

/// With no `choices`, nothing waits. Else they say which waiting calls are decided before each resume.
fn play(script: &Script, format: Format, choices: Option<&[u8]>, at_once: usize) -> Trace {
    let calls: Arc<Vec<Call>> = Arc::new(script.iter().flatten().flatten().copied().collect());
    let (waits, started) = (choices.is_some(), Arc::<Mutex<Vec<usize>>>::default());
    let (model, memory) = (
        ScriptedModel::new(replies(script, format)),
        Memory::in_process(),
    );
    let earlier = [Message::user("Hello"), Message::assistant("Hi")];
    memory.seed("ada", &earlier).unwrap();

    // Built anew for each resume, as another process would.
    let service = || {
        let tool = |name| {
            let (calls, started) = (Arc::clone(&calls), Arc::clone(&started));
            let parameters = JsonSchema::object().with_field::<u32>("number", "");
            Tool::new(name, "", parameters, move |call| {
                let number = number_in(call.arguments_json());
                started.lock().unwrap().push(number);
                match calls[number] {
                    (_, _, true) if waits => call.defer(),
                    (Does::Fail, ..) => call.fail("broken"),
                    _ => call.succeed(&result_of(number)),
                }
            })
        };
        let calls = Arc::clone(&calls);
        let service = Service::builder(model.clone())
            .tools(vec![tool("do.it"), tool("direct").with_direct_return()])
            .approve(move |call| match calls[number_in(call.arguments_json())] {
                (_, true, _) if waits => call.defer(),
                (Does::Decline, ..) => call.decline("no"),
                _ => Ok(()),
            })
            .memory(memory.clone())
            .system("Be brief.")
            .format(format)
            .parallel_tools(at_once)
            .limits(Limits::new().with_tool_rounds(3).with_tool_result_bytes(90));
        service.build().unwrap()
    };

    let prompt = Prompt::text("Go.").with_examples(&[("Six by seven?", 42)]);
    let mut progress = service().ask(prompt.with_memory_id("ada"));
    let mut choices = choices
        .unwrap_or_default()
        .iter()
        .chain([&u8::MAX].into_iter().cycle());
    let answer = loop {
        let turn: Paused = match progress {
            Ok(Progress::Paused(turn)) => turn,
            Ok(Progress::Done(answer)) => break Ok(answer),
            Err(error) => break Err(error.to_string()),
        };
        let mut restored: Paused = Paused::from_bytes(turn.as_bytes()).unwrap();
        let chosen = choices.next().unwrap();
        let waiting: Vec<_> = turn.waiting().enumerate().collect();
        for (_, call) in waiting
            .iter()
            .rev()
            .filter(|(bit, _)| chosen >> bit & 1 == 1)
        {
            let number = number_in(call.arguments_json());
            let decided = match (call.reason(), calls[number].0) {
                (WaitingFor::Approval, Does::Decline) => restored.decline(call.id(), "no"),
                (WaitingFor::Approval, _) => restored.approve(call.id()),
                (_, Does::Fail) => restored.fail(call.id(), "broken"),
                _ => restored.succeed(call.id(), &result_of(number)),
            };
            decided.unwrap();
        }
        progress = service().ask(Prompt::resume(&restored).with_memory_id("ada"));
    };
    assert!(memory.paused_turns("ada").unwrap().is_empty());
    let requests = model.requests().iter().map(ToString::to_string).collect();
    let mut started = started.lock().unwrap().clone();
    if at_once > 1 {
        started.sort_unstable();
    }
    (
        requests,
        memory.all_messages("ada").unwrap(),
        started,
        answer,
    )
}

fn scripts() -> impl Strategy<Value = Script> {
    let does = prop_oneof![
        6 => Just(Does::Succeed),
        2 => Just(Does::Fail),
        2 => Just(Does::Decline),
        1 => Just(Does::ReturnDirectly),
        1 => Just(Does::BadArguments),
        1 => Just(Does::Unknown),
    ];
    let calls = proptest::collection::vec((does, any::<bool>(), any::<bool>()), 1..6);
    proptest::collection::vec(proptest::option::weighted(0.8, calls), 1..5)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn pausing_changes_neither_requests_nor_history(
        script in scripts(),
        format in proptest::sample::select(&[Format::Instruction, Format::Native, Format::Tool]),
        choices in proptest::collection::vec(any::<u8>(), 0..8),
        at_once in 1..4_usize,
    ) {
        let straight = play(&script, format, None, 1);
        prop_assert_eq!(&play(&script, format, Some(&choices), at_once), &straight);
        prop_assert_eq!(&play(&script, format, None, at_once), &straight);
    }
}
