//! What a tool can give beside text, and tools that no model calls.

use bespeak::memory::Memory;
use bespeak::message::{Media, MediaKind, ToolCall};
use bespeak::model::Usage;
use bespeak::retrieval::{self, PassageRef};
use bespeak::schema::JsonSchema;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::{Dispatch, Hints, Invocation, RetrieverTool, Tool};
use bespeak::{ErrorKind, Event, Limits, Outcome, Prompt, Result, Service, Stack, tools};
use insta::assert_snapshot;

use crate::support::{Ask, AskService, Notebook, assert_valid, failure, note, say, stored};

struct Camera;

#[tools]
impl Camera {
    #[tool(read_only, open_world = false)]
    fn shoot(&self, frames: u8, #[call] call: &mut Invocation<'_>) -> Result<String> {
        for frame in 1..=frames {
            call.report(frame.into(), Some(frames.into()), "shooting")?;
            call.attach(Media::bytes(
                MediaKind::Image,
                "image/png",
                &vec![7; 10 * frame as usize],
            ))?;
        }
        Ok(format!("{frames} frames for {}", call.call_id()))
    }

    #[tool]
    fn owner(&self, #[memory_id] id: &str, #[context] floor: &u8) -> String {
        format!("{id} on floor {floor}")
    }
}

#[test]
fn media_is_sent_and_stored_with_its_result_in_any_buffer() {
    let replies =
        || ScriptedModel::new([ScriptedReply::call("shoot", "{frames: 2}"), say("Nice.")]);
    let (model, memory) = (replies(), Memory::in_process());
    let service = Service::builder(model.clone())
        .tools(Camera)
        .memory(memory.clone());
    let service = service.approve(|call| {
        assert_eq!(
            call.hints(),
            Hints::new().with_read_only(true).with_open_world(false)
        );
        Ok(())
    });
    let prompt = || Prompt::text("Look.").with_memory_id("ada");
    service.build().unwrap().ask::<()>(prompt()).unwrap();
    assert_snapshot!(stored(&memory, "ada"), @"
    [user] Look.
    [assistant] <call shoot call_1_1> {frames: 2}
    [tool] <result shoot call_1_1> 2 frames for call_1_1 <image image/png> 10 bytes <image image/png> 20 bytes
    [assistant] Nice.
    ");
    assert_eq!(
        model.last_request().messages(),
        &memory.messages("ada").unwrap()[..3]
    );

    let fixed = Memory::in_process();
    let service = Service::builder(replies())
        .tools(Camera)
        .memory(fixed.clone());
    service
        .buffer(Stack::<700>)
        .build_inline()
        .unwrap()
        .ask::<()>(prompt())
        .unwrap();
    assert_eq!(
        fixed.messages("ada").unwrap(),
        memory.messages("ada").unwrap()
    );
}

#[test]
fn media_beyond_the_limit_is_an_error_that_the_tool_can_pass_on() {
    let limits = Limits::new().with_tool_media_bytes(60);
    let mut dispatch = Dispatch::new(&Camera).with_limits(limits);
    let result = dispatch
        .call(ToolCall::new("1", "shoot", "{frames: 2}"))
        .unwrap();
    assert_snapshot!(result, @"
    [tool]
    <error shoot 1> the result has more than 60 bytes of media, the tool_media_bytes limit
    <image image/png> 10 bytes
    ");
}

#[test]
fn a_toolbox_runs_with_no_model() {
    let names = |dispatch: &Dispatch| {
        dispatch
            .specs()
            .map(|spec| spec.name().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names(&Dispatch::new(&Camera).with_context(&3_u8)),
        ["shoot"]
    );

    let mut progress = Vec::new();
    let mut listener = |event: Event| {
        if let Event::ToolProgress(at) = event {
            progress.push((at.done(), at.total()));
        }
    };
    let dispatch = Dispatch::json_only(&Camera)
        .with_memory_id("ada")
        .with_context(&3_u8);
    let mut dispatch = dispatch.with_listener(&mut listener);
    assert_eq!(names(&dispatch), ["shoot", "owner"]);
    let mut call = |buffer: &mut [u8], name, arguments| {
        let result = dispatch.call_in(buffer, ToolCall::new("1", name, arguments));
        result.map(|message| {
            message
                .tool_result()
                .map(|result| (result.is_error(), result.text().to_owned()))
                .unwrap()
        })
    };
    let buffer = &mut [0; 256];
    assert_eq!(
        call(buffer, "owner", "").unwrap(),
        (false, "ada on floor 3".into())
    );
    assert!(!call(buffer, "shoot", r#"{"frames": 1}"#).unwrap().0);
    assert!(call(buffer, "shoot", "{frames: 1}").unwrap().0);
    assert!(call(buffer, "other", "{}").unwrap().0);
    assert!(failure(call(&mut [0; 40], "owner", "")).starts_with("BufferFull"));
    assert_eq!(progress, [(1.0, Some(1.0))]);
}

#[test]
fn a_service_is_a_tool_of_another() {
    let costing = |reply: ScriptedReply| reply.with_usage(Usage::new(5, 5));
    let lawyer =
        ScriptedModel::from_fn(move |request| costing(say(&request.last_text().to_uppercase())));
    let lawyer = AskService::builder(lawyer).build().unwrap();
    let tool = Tool::service("lawyer", "Ask about the law.", move |text, _| {
        lawyer.ask(text)
    });
    let call = ScriptedReply::call("lawyer", r#"{"message": "may \"we\"?"}"#);
    let service = Service::builder(ScriptedModel::new([call, say("Yes.")].map(costing)));
    let outcome: Outcome<String> = service
        .tools(tool)
        .build()
        .unwrap()
        .ask(Prompt::text("Go."))
        .unwrap();
    assert_eq!(outcome.tool_executions()[0].result(), "MAY \"WE\"?");
    assert_eq!(outcome.usage().total(), 30);
}

#[test]
fn the_passages_of_a_retriever_tool_are_sources_and_are_not_stored_twice() {
    for at_once in [1, 2] {
        let handbook = retrieval::from_fn(|search| {
            let found = format!("About {}.", search.question());
            search
                .push(PassageRef::new(&found).with_source("handbook"))
                .map(drop)
        });
        let calls =
            ScriptedReply::call("search", "{query: fees}").with_call("search", "{query: hours}");
        let memory = Memory::in_process();
        let service = Service::builder(ScriptedModel::new([calls, say("Done.")]))
            .tools(RetrieverTool::new("search", "", handbook))
            .memory(memory.clone())
            .parallel_tools(at_once);
        let prompt = Prompt::text("Go.").with_memory_id("ada");
        let outcome: Outcome<String> = service.build().unwrap().ask(prompt).unwrap();
        let mut sources: Vec<_> = outcome
            .sources()
            .iter()
            .map(|passage| passage.text())
            .collect();
        sources.sort_unstable();
        assert_eq!(sources, ["About fees.", "About hours."]);
        assert_eq!(
            outcome.tool_executions()[1].result(),
            "[handbook]\nAbout hours."
        );
        assert_eq!(memory.messages("ada").unwrap().len(), 5);
    }
}

#[test]
fn the_calls_of_every_round_of_a_turn_get_ids_of_their_own() {
    for given in ["", "call_0"] {
        let model = bespeak::model::from_fn(move |call| match call.request().messages().count() {
            ..8 => (call.reply()).tool_call(ToolCall::new(given, "shoot", "{frames: 0}")),
            _ => Ok(()),
        });
        let memory = Memory::in_process();
        let service = Service::builder(model).tools(Camera).memory(memory.clone());
        let prompt = Prompt::text("Go.")
            .with_system("Help.")
            .with_memory_id("ada");
        service.build().unwrap().ask::<()>(prompt).unwrap();
        let history = memory.all_messages("ada").unwrap();
        assert_eq!(history.len(), 8);
        assert_valid(&history);
    }
}

#[test]
fn a_repeated_name_is_found_among_few_tools_and_among_many() {
    for count in [3, 1000] {
        let tool = |number| Tool::service(format!("a.{number}"), "", |_, _| Ok(()));
        let build = |last| {
            let tools: Vec<_> = (0..count).chain([last]).map(tool).collect();
            Service::builder(ScriptedModel::new([""]))
                .tools(tools)
                .build()
        };
        build(count).unwrap();
        assert!(failure(build(2)).starts_with("Config: two tools are named `a.2`"));
    }
}

#[test]
fn media_that_must_stay_out_of_history_cannot_be_attached() {
    let tool = Tool::new("scan", "", JsonSchema::object(), |call| {
        call.attach(Media::bytes(MediaKind::Image, "image/png", b"private").without_history())
    });
    assert_snapshot!(
        failure(Dispatch::new(&tool).call(ToolCall::new("1", "scan", "{}"))),
        @"Config: a tool's media is stored with its result, so it cannot be `without_history()`"
    );
}

#[test]
fn the_model_hears_that_a_service_which_failed_had_run_a_tool() {
    let busy = || ScriptedReply::error(ErrorKind::RateLimit, "busy");
    let clerk = AskService::builder(ScriptedModel::new([busy(), note("paid"), busy()]));
    let clerk = clerk.tools(Notebook::default()).build().unwrap();
    let tool = Tool::service("clerk", "", move |text, _| clerk.ask(text));
    let mut dispatch = Dispatch::new(&tool);
    let mut ask = || {
        dispatch
            .call(ToolCall::new("1", "clerk", "{message: Pay}"))
            .unwrap()
    };
    assert_eq!(ask().text(), "busy");
    assert_snapshot!(ask().text(), @"
    busy
    (It had run tools by then. Asking again may repeat their work.)
    ");
}
