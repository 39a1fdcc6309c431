//! The contract between core and a model.

use bespeak::message::{Message, ToolCall};
use bespeak::model::{self, Call, Chat, Destination, Fallback, FinishReason, MetadataField};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Event, Limits, Parameters, Result, service};
use insta::assert_snapshot;

use crate::support::{Ask, AskService, describe, failure, lines, say};

fn send(limits: Limits, chat: impl Fn(&mut Call<'_>) -> Result<()>) -> Result<model::Response> {
    Chat::new(&[Message::user("Hi")])
        .with_limits(limits)
        .send(&model::from_fn(chat))
}

#[test]
fn interleaved_pieces_are_gathered_and_ids_mended() {
    let completion = send(Limits::new(), |call| {
        let mut reply = call.reply();
        let (first, state, second) = (
            reply.start_call()?,
            reply.start_state("p")?,
            reply.start_call()?,
        );
        for piece in ["a", "b"] {
            reply.call_arguments(second, piece)?;
            reply.text(piece)?;
            reply.call_name(first, piece)?;
            reply.state(state, piece)?;
            reply.reasoning(piece)?;
            reply.metadata(MetadataField::Model, piece)?;
        }
        reply.hold("dropped")?;
        reply.release(Destination::Nowhere)?;
        reply.hold("c")?;
        reply.call_name(second, "late")?;
        reply.hold("d")?;
        reply.release(Destination::Arguments(second))?;
        reply.start_state("empty")?;
        reply.tool_call(ToolCall::new("x", "one", "{}"))?;
        reply.tool_call(ToolCall::new("x", "two", "{}"))
    });
    let completion = completion.unwrap();
    assert_snapshot!(completion.message(), @r"
    [assistant]
    <reasoning> ab
    ab
    <call ab meog6ys1p> {}
    <state p> ab
    <call late rjtdsaeko> abcd
    <call one x> {}
    <call two le73ax8uj> {}
    ");
    assert_eq!(completion.finish_reason(), FinishReason::ToolCalls);
    assert_eq!(
        (completion.metadata().model(), completion.metadata().id()),
        (Some("ab"), None)
    );
}

#[test]
fn limits_on_a_reply_name_themselves() {
    let limits = Limits::new().with_reply_bytes(1000).with_tool_calls(2);
    let endless_text = send(limits, |call| {
        let mut reply = call.reply();
        loop {
            reply.text("more")?;
        }
    });
    assert_snapshot!(failure(endless_text), @"Limit: the reply is longer than 1000 bytes, the reply_bytes limit");
    let endless_calls = send(limits, |call| {
        let mut reply = call.reply();
        loop {
            reply.start_call()?;
        }
    });
    assert_snapshot!(failure(endless_calls), @"Limit: the reply has more than 2 tool calls, the tool_calls limit");
    assert_snapshot!(failure(send(limits.with_transcript_bytes(40), |call| call.reply().text("a reply"))), @"BufferFull: this turn does not fit in 40 bytes: enlarge the buffer or the transcript_bytes limit");
}

#[test]
fn a_fallback_withdraws_what_the_first_model_said() {
    let first = ScriptedModel::new([say("Hel").with_error(ErrorKind::Connection, "reset")]);
    let model = Fallback::new(first, ScriptedModel::new(["Hello"]));
    let mut events = Vec::new();
    let mut listener = |event: Event<'_>| events.push(describe(event));
    let completion = Chat::new(&[Message::user("Hi")])
        .with_stream(&mut listener)
        .send(&model);
    assert_eq!(completion.unwrap().message().text(), "Hello");
    assert_snapshot!(events.join("\n"), @r#"
    request of 1
    text "Hel"
    withdrawn
    text "Hello"
    response Stop
    "#);
}

#[test]
fn a_fallback_does_not_get_around_a_filter_and_reports_both_failures() {
    let failing = |kind, message| ScriptedModel::new([ScriptedReply::error(kind, message)]);
    let ask = |first| {
        AskService::builder(Fallback::new(first, failing(ErrorKind::Quota, "no credit")))
            .build()?
            .ask("Hi")
    };
    assert_snapshot!(failure(ask(failing(ErrorKind::ContentFilter, "blocked"))), @"ContentFilter: blocked");
    assert_snapshot!(failure(ask(failing(ErrorKind::Timeout, "too slow"))), @"Quota: no credit (the first model: too slow)");
}

#[test]
fn the_calls_parameters_override_the_methods_and_those_the_services() {
    struct Tenant(Parameters);

    impl AsRef<Parameters> for Tenant {
        fn as_ref(&self) -> &Parameters {
            &self.0
        }
    }

    #[service]
    #[parameters(seed = 2, top_k = 2)]
    trait Tuned {
        #[parameters(top_k = 3, max_tokens = 3, stop = ["END"])]
        fn plain(&self, message: &str, #[context] parameters: Option<&Parameters>) -> Result<()>;
        fn nested(&self, message: &str, #[context(parameters)] tenant: &Tenant) -> Result<()>;
    }

    let model = ScriptedModel::from_fn(|_| "");
    let base = Parameters::new().with_temperature(0.1).with_seed(1);
    let tuned = TunedService::builder(model.clone())
        .parameters(base.clone())
        .build()
        .unwrap();
    let per_call = Parameters::new()
        .with_max_tokens(4)
        .with_model(String::from("big"));
    let expected = base.with_seed(2).with_max_tokens(4).with_model("big");

    tuned.plain("Hi", Some(&per_call)).unwrap();
    assert_eq!(
        model.last_request().parameters(),
        &expected.clone().with_top_k(3).with_stop(&["END"])
    );
    tuned.plain("Hi", None).unwrap();
    assert_eq!(model.last_request().parameters().max_tokens(), Some(3));
    tuned.nested("Hi", &Tenant(per_call)).unwrap();
    assert_eq!(model.last_request().parameters(), &expected.with_top_k(2));
}

#[test]
fn a_hook_changes_each_request_and_not_history() {
    use crate::support::{Chat as _, ChatService, Notebook, note, stored};

    let (model, memory) = (
        ScriptedModel::new([note("x"), say("done")]),
        bespeak::memory::Memory::in_process(),
    );
    let chat = ChatService::builder(model.clone())
        .memory(memory.clone())
        .tools(Notebook::default())
        .on_request(|call| {
            call.parameters_mut().merge(&Parameters::new().with_seed(9));
            call.rewrite_system(|old, out| write!(out, "{old}Be brief."))?;
            call.rewrite_user(|old, out| write!(out, "{old} /no_think"))
        });
    chat.build().unwrap().chat("a", "Hi").unwrap();
    assert_eq!(model.last_request().parameters().seed(), Some(9));
    assert_snapshot!(lines(model.last_request().messages()), @r#"
    [system] Be brief.
    [user] Hi /no_think
    [assistant] <call note call_1_1> {"text":"x"}
    [tool] <result note call_1_1> noted x
    "#);
    assert!(stored(&memory, "a").starts_with("[user] Hi\n"));
}

#[test]
fn a_fallback_is_not_given_the_first_providers_model_name() {
    let first = model::from_fn(|call| {
        assert_eq!(call.request().parameters().model(), Some("large"));
        Err(bespeak::Error::new(ErrorKind::Server, "down"))
    });
    let second = model::from_fn(|call| {
        let seen = format!("{:?}", call.request().parameters().model());
        call.reply().text(&seen)
    });
    let response = Chat::new(&[Message::user("Hi")])
        .with_parameters(Parameters::new().with_model("large"))
        .send(&Fallback::new(first, second));
    assert_eq!(response.unwrap().message().text(), "None");
}

#[test]
fn a_wrapper_can_read_the_reply_and_keep_or_replace_it() {
    for (inner, expected) in [("fine", "fine"), ("secret", "(6 bytes)")] {
        let response = send(Limits::new(), |call| {
            call.reply().text(inner)?;
            assert_eq!(call.response()?.finish_reason(), FinishReason::Stop);
            match call.response()?.message().text().to_owned() {
                text if text == "secret" => call.reply().text(&format!("({} bytes)", text.len())),
                _ => Ok(()),
            }
        });
        assert_eq!(response.unwrap().message().text(), expected);
    }
}

#[test]
fn usage_adds_up_past_four_billion_tokens() {
    let total: model::Usage = [model::Usage::new(3_000_000_000, 1); 2].into_iter().sum();
    assert_eq!(total.total(), 6_000_000_002);
}
