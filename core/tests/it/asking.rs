//! How the return type is asked for, and asked for again.

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::model::{FinishReason, Profile, SchemaSupport, Usage};
use bespeak::output::Format;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Describe, ErrorKind, Limits, Outcome, Result, service};
use insta::assert_snapshot;
use serde::{Deserialize, Serialize};

use crate::support::{Notebook, failure, note, say, stored};

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq)]
struct Rating {
    /// How good it was.
    #[describe(min = 1, max = 5)]
    stars: u8,
    topic: Option<String>,
}

const FIVE: Rating = Rating {
    stars: 5,
    topic: None,
};

#[service]
trait Critic {
    fn rate(&self, #[memory_id] id: &str, review: &str) -> Result<Outcome<Rating>>;

    #[examples([("Superb", FIVE)])]
    fn rate_by_example(&self, #[memory_id] id: &str, review: &str) -> Result<Rating>;

    #[user("Up to {{count}} in: {{text}}")]
    #[examples([((2, "tea, milk"), vec!["tea".into(), "milk".into()])])]
    fn list(&self, count: u8, text: &str) -> Result<Vec<String>>;

    #[answer(tool)]
    fn count(&self, text: &str) -> Result<u32>;

    #[answer(strict)]
    fn is_kind(&self, text: &str) -> Result<bool>;

    fn raw(&self, text: &str) -> Result<Message>;
    fn initial(&self, text: &str) -> Result<char>;
    fn title(&self, text: &str) -> Result<heapless::String<8>>;
}

fn critic(model: &ScriptedModel, format: Format) -> (CriticService, Memory) {
    let memory = Memory::in_process();
    let builder = CriticService::builder(model.clone()).memory(memory.clone());
    (builder.format(format).build().unwrap(), memory)
}

fn enforcing(model: ScriptedModel, support: SchemaSupport) -> ScriptedModel {
    model.with_profile(Profile::new("test", "test").with_schema(support))
}

#[test]
fn the_format_follows_what_the_model_enforces() {
    let request = |support| {
        let model = enforcing(ScriptedModel::new([r#"{"stars": 5}"#]), support);
        assert_eq!(
            critic(&model, Format::Auto)
                .0
                .rate("a", "Good")
                .unwrap()
                .value(),
            &FIVE
        );
        model.last_request().to_string()
    };
    assert_snapshot!(request(SchemaSupport::None), @r#"
    [user]
    Good
    You must answer strictly in the following JSON format: {
    "stars": (How good it was.; type: integer in range [1, 5]),
    "topic": (type: string or null)
    }
    "#);
    assert_snapshot!(request(SchemaSupport::Full), @r#"
    [user]
    Good

    [schema Rating]
    {"type":"object","properties":{"stars":{"type":"integer","description":"How good it was.","minimum":1,"maximum":5},"topic":{"type":["string","null"]}},"required":["stars"]}
    "#);
    let both = request(SchemaSupport::Grammar);
    assert!(both.starts_with(&request(SchemaSupport::None)) && both.contains("[schema Rating]"));
}

#[test]
fn a_schema_that_would_shut_out_tools_gives_way_to_words() {
    for beside_tools in [false, true] {
        let profile = Profile::new("test", "test").with_schema(SchemaSupport::Full);
        let model = ScriptedModel::new([note("x"), say("{stars: 5}")]);
        let model = model.with_profile(profile.with_schema_beside_tools(beside_tools));
        let builder = CriticService::builder(model.clone()).memory(Memory::in_process());
        let critic = builder.tools(Notebook::default()).build().unwrap();
        assert_eq!(critic.rate("a", "Good").unwrap().value(), &FIVE);
        let request = model.last_request().to_string();
        assert_eq!(request.contains("[schema"), beside_tools);
        assert_eq!(request.contains("You must answer"), !beside_tools);
    }
}

#[test]
fn an_answer_can_be_a_forced_tool_call() {
    let model = ScriptedModel::new([ScriptedReply::call("give_answer", r#"{"value": 3}"#)]);
    assert_eq!(critic(&model, Format::Auto).0.count("a b c").unwrap(), 3);
    assert_snapshot!(model.last_request(), @r#"
    [user]
    a b c

    [offer give_answer]
    Give your final answer.
    {"type":"object","properties":{"value":{"type":"integer","minimum":0,"format":"uint32"}},"required":["value"]}

    [tool choice]
    only give_answer
    "#);
}

#[test]
fn the_answer_tool_works_beside_others_and_is_stored_as_text() {
    let early = note("x").with_call("give_answer", r#"{"stars": 1}"#);
    let model = ScriptedModel::new([early, ScriptedReply::call("give_answer", r#"{"stars": 5}"#)]);
    let memory = Memory::in_process();
    let builder = CriticService::builder(model.clone()).memory(memory.clone());
    let critic = builder
        .tools(Notebook::default())
        .format(Format::Tool)
        .build()
        .unwrap();
    assert_eq!(critic.rate("a", "Good").unwrap().value(), &FIVE);
    assert!(
        model
            .last_request()
            .to_string()
            .ends_with("[tool choice]\nrequired")
    );
    assert_snapshot!(stored(&memory, "a"), @r#"
    [user] Good
    [assistant] <call note call_1_1> {"text":"x"} <call give_answer call_1_2> {"stars": 1}
    [tool] <result note call_1_1> noted x
    [tool] <error give_answer call_1_2> Call this tool alone, when you have the other results.
    [assistant] {"stars": 5}
    "#);
}

#[test]
fn examples_come_before_history_and_are_never_stored() {
    let model = ScriptedModel::from_fn(|_| r#"{"stars": 5}"#);
    let (critic, memory) = critic(&model, Format::Instruction);
    critic.rate_by_example("a", "First").unwrap();
    critic.rate_by_example("a", "Second").unwrap();
    assert_snapshot!(model.last_request(), @r#"
    [user]
    Superb

    [assistant]
    {"stars":5,"topic":null}

    [user]
    First

    [assistant]
    {"stars": 5}

    [user]
    Second
    You must answer strictly in the following JSON format: {
    "stars": (How good it was.; type: integer in range [1, 5]),
    "topic": (type: string or null)
    }
    "#);
    assert_snapshot!(stored(&memory, "a"), @r#"
    [user] First
    [assistant] {"stars": 5}
    [user] Second
    [assistant] {"stars": 5}
    "#);
}

#[test]
fn examples_are_in_the_format_that_is_asked_for() {
    let examples = [Format::Instruction, Format::Native, Format::Tool].map(|format| {
        let model = ScriptedModel::new([r#"{"values": ["rice"]}"#]);
        assert_eq!(critic(&model, format).0.list(1, "rice").unwrap(), ["rice"]);
        let request = model.last_request();
        crate::support::assert_valid(request.messages());
        crate::support::lines(request.messages().split_last().unwrap().1)
    });
    assert_snapshot!(examples.join("\n\n"), @r#"
    [user] Up to 2 in: tea, milk
    [assistant] tea milk

    [user] Up to 2 in: tea, milk
    [assistant] {"values":["tea","milk"]}

    [user] Up to 2 in: tea, milk
    [assistant] <call give_answer example01> {"values":["tea","milk"]}
    [tool] <result give_answer example01> Success
    [assistant] Done.
    "#);
}

#[test]
fn a_bad_answer_goes_back_with_the_reason_and_is_not_stored() {
    let replies = [r#"{"stars": 9}"#, "I liked it", r#"{"stars": 5}"#];
    let model = ScriptedModel::new(replies.map(|text| say(text).with_usage(Usage::new(10, 2))));
    let (critic, memory) = critic(&model, Format::Native);
    let outcome = critic.rate("a", "Good").unwrap();
    assert_eq!(
        (outcome.value(), outcome.usage()),
        (&FIVE, Usage::new(30, 6))
    );
    assert_snapshot!(crate::support::lines(model.last_request().messages()), @r#"
    [user] Good
    [assistant] {"stars": 9}
    [user] That could not be read: at `stars`: the value does not fit; expected integer in range [1, 5]. Answer again, in the format that was asked for.
    [assistant] I liked it
    [user] That could not be read: no answer was found; expected object with "stars". Answer again, in the format that was asked for.
    "#);
    assert_snapshot!(stored(&memory, "a"), @r#"
    [user] Good
    [assistant] {"stars": 5}
    "#);
}

#[test]
fn asking_again_is_bounded_and_the_error_has_the_last_reply() {
    for retries in [0, 2] {
        let model = ScriptedModel::from_fn(|request| format!("reply {}", request.messages().len()));
        let builder = CriticService::builder(model.clone()).memory(Memory::in_process());
        let critic = builder
            .limits(Limits::new().with_answer_retries(retries))
            .build()
            .unwrap();
        let error = critic.rate("a", "Good").unwrap_err();
        assert_eq!(
            (error.kind(), model.requests().len()),
            (ErrorKind::Unreadable, retries + 1)
        );
        assert_eq!(error.reply(), Some(&*format!("reply {}", 2 * retries + 1)));
    }
}

#[test]
fn a_reply_that_stopped_early_is_no_answer() {
    let errors = [
        FinishReason::Length,
        FinishReason::ContentFilter,
        FinishReason::Refusal,
    ]
    .map(|reason| {
        let model = ScriptedModel::new([say("true").with_finish_reason(reason)]);
        let error = critic(&model, Format::Auto).0.raw("?").unwrap_err();
        assert_eq!(error.reply(), Some("true"));
        format!("{error:?}")
    });
    assert_snapshot!(errors.join("\n"), @r"
    Truncated: the reply was cut off by the token limit
    ContentFilter: the provider's filter stopped the reply
    Refusal: the model declined to answer: true
    ");
}

#[test]
fn strict_reading_takes_only_the_format() {
    let model = ScriptedModel::new(["True.", "```\ntrue\n```", " true\n"]);
    assert!(critic(&model, Format::Auto).0.is_kind("?").unwrap());
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn the_raw_message_can_be_the_answer() {
    let model = ScriptedModel::new([say(" Hi ").with_reasoning("hm")]);
    let message = critic(&model, Format::Native).0.raw("?").unwrap();
    assert_eq!((message.text(), message.reasoning()), (" Hi ", Some("hm")));
    assert_eq!(model.last_request().to_string(), "[user]\n?");
}

#[test]
fn a_capacity_is_told_and_never_clips() {
    let model = ScriptedModel::new(["'é'.", "Far too long", "ééééé", "A \"fit\"", "x", "y", "z"]);
    let critic = critic(&model, Format::Auto).0;
    assert_eq!(critic.initial("?").unwrap(), 'é');
    assert_eq!(critic.title("?").unwrap(), "A \"fit\"");
    assert_snapshot!(crate::support::lines(model.last_request().messages()), @r"
    [user] ? You must answer strictly in the following format: string with at most 8 characters
    [assistant] Far too long
    [user] That could not be read: the text does not fit; expected string with at most 8 characters (a character outside ASCII counts as up to four). Answer again, in the format that was asked for.
    [assistant] ééééé
    [user] That could not be read: the text does not fit; expected string with at most 8 characters (a character outside ASCII counts as up to four). Answer again, in the format that was asked for.
    ");
    assert_snapshot!(failure(critic.count("?")), @"Unreadable: the reply could not be read: no answer was found; expected integer of at least 0");
}

#[test]
fn a_type_that_is_too_deep_to_describe_says_so() {
    type Five<T> = Vec<Vec<Vec<Vec<Vec<T>>>>>;
    type Twenty<T> = Five<Five<Five<Five<T>>>>;
    type Hundred = Twenty<Twenty<Twenty<Twenty<Twenty<u8>>>>>;

    let service = bespeak::Service::builder(ScriptedModel::new(["[]"])).build();
    let prompt =
        bespeak::Prompt::text("?").with_schema(bespeak::schema::SchemaRef::of::<Hundred>());
    assert_snapshot!(failure(service.unwrap().ask::<serde_json::Value>(prompt)), @"InvalidInput: the return type has over 96 levels");
}
