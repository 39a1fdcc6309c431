//! Version 1 of the saved form. The fixture is stored data: never change it.

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Media, MediaKind};
use bespeak::model::Usage;
use bespeak::pause::{Paused, Progress};
use bespeak::retrieval::{self, PassageRef};
use bespeak::schema::JsonSchema;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Tool;
use bespeak::{Outcome, Prompt, Service};
use insta::assert_snapshot;

use crate::support::{lines, say, stored};

/// A turn with every kind of record, and a call in each state that a pause can leave it in.
const VERSION_1: &[u8] = include_bytes!("../fixtures/paused-v1.bin");

fn tools() -> Vec<Tool> {
    let note = Tool::new("note", "", JsonSchema::object(), |call| {
        call.attach(Media::bytes(MediaKind::Image, "image/png", b"\x89PNG"))?;
        call.succeed("noted")
    });
    let ask = Tool::new("ask", "", JsonSchema::object(), |call| call.defer());
    vec![note, ask]
}

/// The program that wrote the fixture.
fn begin() -> Paused {
    let calls = ["note", "ask", "ask", "ask", "note", "note", "note", "note"];
    let calls = (calls.iter()).fold(say("Let me see."), |reply, name| {
        reply.with_call(name, "{}")
    });
    let first_round = ScriptedReply::call("note", "{}").with_reasoning("First this.");
    let replies = [say("Rude"), first_round, calls].map(|reply| {
        reply.with_usage(
            Usage::new(50, 40)
                .with_cached(3)
                .with_cache_written(2)
                .with_reasoning(1),
        )
    });
    let policy = retrieval::from_fn(|search| {
        let passage = PassageRef::new("Be kind.").with_source("policy");
        search.push(passage.with_score(0.5)).map(drop)
    });
    let store = FixedStore::<64>::new();
    let service = Service::builder(ScriptedModel::new(replies))
        .tools(tools())
        .retriever(policy)
        .memory(Memory::inline(&store))
        .output_guard(|output| output.ask_again("Politely."))
        .approve(|call| match call.call_id() {
            "call_3_6" | "call_3_7" => call.defer(),
            _ => Ok(()),
        });
    let prompt = Prompt::text("雨伞?")
        .with_system("You help.")
        .with_user_name("Ada");
    let prompt = prompt
        .with_examples(&[("Hi", "Hello")])
        .with_memory_id("ada");
    let progress: Progress<String> = service.build_inline().unwrap().ask(prompt).unwrap();
    let mut turn = progress.paused().unwrap();
    turn.succeed("call_3_3", "yes").unwrap();
    turn.fail("call_3_4", "nobody is in").unwrap();
    turn.approve("call_3_6").unwrap();
    turn
}

#[test]
fn version_1_is_still_what_is_written() {
    assert_eq!(begin().as_bytes(), VERSION_1);
}

#[test]
fn version_1_resumes_whole() {
    let mut turn: Paused = Paused::from_bytes(VERSION_1).unwrap();
    let waiting: Vec<_> = turn.waiting().map(|call| call.id()).collect();
    assert_eq!(waiting, ["call_3_2", "call_3_7"]);
    turn.succeed("call_3_2", "late").unwrap();
    turn.decline("call_3_7", "no").unwrap();

    let (model, memory) = (ScriptedModel::new(["Done."]), Memory::in_process());
    let service = Service::builder(model.clone()).tools(tools());
    let service = service.memory(memory.clone()).build().unwrap();
    let outcome: Outcome<String> = service
        .ask(Prompt::resume(&turn).with_memory_id("ada"))
        .unwrap();
    let usage = Usage::new(150, 120).with_cached(9).with_cache_written(6);
    assert_eq!(outcome.usage(), usage.with_reasoning(3));
    assert_eq!(outcome.sources()[0].score(), Some(0.5));
    assert!(stored(&memory, "ada").starts_with("[user Ada] 雨伞?\n[assistant] <reasoning>"));
    assert_snapshot!(lines(model.last_request().messages()), @"
    [system] You help.
    [user] Hi
    [assistant] Hello
    [user Ada] 雨伞?  Answer using the following information: Be kind.
    [assistant] Rude
    [user] Politely.
    [assistant] <reasoning> First this. <call note call_2_1> {}
    [tool] <result note call_2_1> noted <image image/png> 4 bytes
    [assistant] Let me see. <call note call_3_1> {} <call ask call_3_2> {} <call ask call_3_3> {} <call ask call_3_4> {} <call note call_3_5> {} <call note call_3_6> {} <call note call_3_7> {} <call note call_3_8> {}
    [tool] <result note call_3_1> noted <image image/png> 4 bytes
    [tool] <result ask call_3_2> late
    [tool] <result ask call_3_3> yes
    [tool] <error ask call_3_4> nobody is in
    [tool] <result note call_3_5> noted <image image/png> 4 bytes
    [tool] <result note call_3_6> noted <image image/png> 4 bytes
    [tool] <error note call_3_7> The call was declined: no
    [tool] <result note call_3_8> noted <image image/png> 4 bytes
    ");
}
