use std::cell::RefCell;
use std::error::Error as _;
use std::io;

use bespeak::memory::Memory;
use bespeak::model::{FinishReason, ToolChoice};
use bespeak::testing::{ScriptedModel, ScriptedReply, call_tool};
use bespeak::tool::{Locked, ToolError};
use bespeak::{Describe, ErrorKind, Limits, Outcome, Parameters, Result, service, tool, tools};
use insta::assert_snapshot;
use serde::{Deserialize, Serialize};

use crate::support::{
    Ask, AskService, Chat, ChatService, Notebook, failure, lines, note, say, stored,
};

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq)]
struct Place {
    city: String,
}

struct User(&'static str);

struct Weather;

#[tools(prefix = "weather")]
impl Weather {
    /// The forecast.
    #[tool]
    fn day_forecast(
        &self,
        /// Where.
        city: &str,
        #[describe(one_of = [1, 2, 3])]
        #[default(1)]
        days: u8,
        #[describe(one_of = ["C", "F"])] unit: Option<&str>,
    ) -> String {
        format!("{city} {days} {unit:?}")
    }

    #[tool(name = "near", description = "Places nearby.")]
    fn places(
        around: &Place,
        skip: &[String],
        home: Option<&Place>,
    ) -> Result<Vec<Place>, &'static str> {
        match (skip.len(), home) {
            (0, None) => Ok(vec![Place {
                city: format!("near {}", around.city),
            }]),
            _ => Err("nothing is left"),
        }
    }

    #[tool]
    fn mine(&self, #[memory_id] id: u32, #[context] user: &User) -> String {
        format!("{} in {id}", user.0)
    }

    #[tool]
    fn anyone(&self, #[memory_id] id: Option<&str>, #[context] user: Option<&User>) {
        assert_eq!(id.is_some(), user.is_some());
    }

    #[tool(direct)]
    fn capital(&self) -> Place {
        Place {
            city: "Bern".into(),
        }
    }
}

#[service]
trait Guide {
    fn public(&self, message: &str) -> Result<Outcome<String>>;
    fn private(
        &self,
        #[memory_id] id: u32,
        #[context] user: &User,
        message: &str,
    ) -> Result<Outcome<String>>;
    fn other_context(
        &self,
        #[memory_id] id: u32,
        #[context] tenant: u8,
        message: &str,
    ) -> Result<()>;
    #[tools("weather_capital", "note")]
    fn place(&self, #[memory_id] id: &str, message: &str) -> Result<Place>;
    #[no_tools]
    fn bare(&self, message: &str) -> Result<()>;
}

fn guide(
    replies: impl IntoIterator<Item = ScriptedReply>,
) -> (GuideService, ScriptedModel, Memory) {
    let (model, memory) = (ScriptedModel::new(replies), Memory::in_process());
    let builder = GuideService::builder(model.clone()).memory(memory.clone());
    (
        builder
            .tools(Weather)
            .tools(Notebook::default())
            .build()
            .unwrap(),
        model,
        memory,
    )
}

#[test]
fn the_model_sees_only_what_it_must_fill() {
    let (guide, model, _) = guide([say("ok")]);
    guide.private(1, &User("Ada"), "Hi").unwrap();
    assert_snapshot!(model.last_request(), @r#"
    [user]
    Hi

    [offer weather_day_forecast]
    The forecast.
    {"type":"object","properties":{"city":{"type":"string","description":"Where."},"days":{"type":"integer","description":"(default: 1)","enum":[1,2,3]},"unit":{"anyOf":[{"type":"string","enum":["C","F"]},{"type":"null"}]}},"required":["city"]}

    [offer weather_near]
    Places nearby.
    {"type":"object","properties":{"around":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]},"skip":{"type":"array","items":{"type":"string"}},"home":{"type":["object","null"],"properties":{"city":{"type":"string"}},"required":["city"]}},"required":["around","skip"]}

    [offer weather_mine]
    {"type":"object","properties":{},"required":[]}

    [offer weather_anyone]
    {"type":"object","properties":{},"required":[]}

    [offer weather_capital]
    {"type":"object","properties":{},"required":[]}

    [offer note]
    Write something down.
    {"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}
    "#);
}

#[test]
fn a_method_is_offered_only_what_it_can_supply_or_names() {
    let (guide, model, _) = guide([say(""), say(""), say("{city: x}"), say("")]);
    guide.public("Hi").unwrap();
    guide.other_context(1, 2, "Hi").unwrap();
    guide.place("a", "Hi").unwrap();
    guide.bare("Hi").unwrap();
    let offers: Vec<_> = model
        .requests()
        .iter()
        .map(|request| format!("{:?}", request.tools()))
        .collect();
    assert_snapshot!(offers.join("\n"), @r#"
    ["weather_day_forecast", "weather_near", "weather_anyone", "weather_capital", "note"]
    ["weather_day_forecast", "weather_near", "weather_anyone", "weather_capital", "note"]
    ["weather_capital", "note"]
    []
    "#);
}

#[test]
fn calls_run_in_order_and_mistakes_go_back_to_the_model() {
    let calls = [
        (
            "weather_day_forecast",
            r#"{"city": "a \"b\"", "days": null}"#,
        ),
        ("weather_day_forecast", "{city: Graz, days: '3', unit: c}"),
        ("weather_day_forecast", r#"{"city": "Graz", "days": 4}"#),
        ("weather_day_forecast", r#"{"city": "Gr"#),
        (
            "weather_near",
            r#"{"around": {"city": "Graz"}, "skip": []}"#,
        ),
        (
            "weather_near",
            r#"{"around": {"city": "Graz"}, "skip": ["{{it}}"]}"#,
        ),
        ("weather_mine", r#"{"id": 99}"#),
        ("weather_anyone", ""),
        ("get weather", "{}"),
    ];
    let reply = calls.iter().fold(say(""), |reply, (name, arguments)| {
        reply.with_call(name, arguments)
    });
    let (guide, model, _) = guide([reply, say("done")]);
    let outcome = guide.private(7, &User("Ada"), "Hi").unwrap();
    assert_snapshot!(lines(&model.last_request().messages()[2..]), @r#"
    [tool] <result weather_day_forecast call_1_1> a "b" 1 None
    [tool] <result weather_day_forecast call_1_2> Graz 3 Some("C")
    [tool] <error weather_day_forecast call_1_3> The arguments are not valid: at `days`: the value does not fit; expected enum, must be one of [1, 2, 3]. Correct them and call again.
    [tool] <error weather_day_forecast call_1_4> The arguments are not valid: at `city`: the text is cut off. Correct them and call again.
    [tool] <result weather_near call_1_5> [{"city":"near Graz"}]
    [tool] <error weather_near call_1_6> nothing is left
    [tool] <result weather_mine call_1_7> Ada in 7
    [tool] <result weather_anyone call_1_8> Success
    [tool] <error get_weather_4159544355 call_1_9> There is no tool named `get_weather_4159544355`. The tools are: weather_day_forecast, weather_near, weather_mine, weather_anyone, weather_capital, note.
    "#);

    let executions = outcome.tool_executions();
    let succeeded: Vec<_> = executions
        .iter()
        .map(|execution| execution.succeeded())
        .collect();
    assert_eq!(
        succeeded,
        [true, true, false, false, true, false, true, true, false]
    );
    assert_eq!((executions[1].name(), executions[1].arguments()), calls[1]);
    assert_eq!(outcome.finish_reason(), FinishReason::Stop);
}

#[test]
fn a_tool_that_was_not_offered_cannot_be_called() {
    let (guide, _, _) = guide([ScriptedReply::call("weather_mine", "{}"), say("")]);
    assert!(
        guide.public("Hi").unwrap().tool_executions()[0]
            .result()
            .starts_with("There is no tool")
    );
}

#[test]
fn a_direct_result_is_the_answer() {
    let (guide, model, memory) = guide([note("x").with_call("weather_capital", "{}")]);
    assert_eq!(guide.place("a", "Capital?").unwrap().city, "Bern");
    assert_eq!(model.requests().len(), 1);
    assert_snapshot!(stored(&memory, "a"), @r#"
    [user] Capital?
    [assistant] <call note call_1_1> {"text":"x"} <call weather_capital call_1_2> {}
    [tool] <result note call_1_1> noted x
    [tool] <result weather_capital call_1_2> {"city":"Bern"}
    [assistant] {"city":"Bern"}
    "#);
}

#[test]
fn exactly_as_many_rounds_as_the_limit_are_allowed() {
    for (rounds, is_allowed) in [(3, true), (4, false)] {
        let replies = (0..rounds).map(|_| note("x")).chain([say("done")]);
        let notebook = Notebook::default();
        let builder = AskService::builder(ScriptedModel::new(replies)).tools(notebook.clone());
        let result = builder
            .limits(Limits::new().with_tool_rounds(3))
            .build()
            .unwrap()
            .ask("Go");
        assert_eq!((result.is_ok(), notebook.notes().len()), (is_allowed, 3));
        if !is_allowed {
            assert_snapshot!(failure(result), @"Limit: the model still calls tools after 3 rounds, the tool_rounds limit");
        }
    }
}

#[test]
fn no_tool_runs_when_the_reply_was_cut_off() {
    let notebook = Notebook::default();
    let model = ScriptedModel::new([note("x").with_finish_reason(FinishReason::Length)]);
    let service = AskService::builder(model)
        .tools(notebook.clone())
        .build()
        .unwrap();
    assert_eq!(service.ask("Go").unwrap_err().kind(), ErrorKind::Truncated);
    assert!(notebook.notes().is_empty());
}

#[test]
fn an_oversized_result_is_cut_with_a_mark() {
    let model = ScriptedModel::new([note("ééééé"), say("")]);
    let builder = AskService::builder(model.clone()).tools(Notebook::default());
    builder
        .limits(Limits::new().with_tool_result_bytes(9))
        .build()
        .unwrap()
        .ask("Go")
        .unwrap();
    assert_eq!(
        model.last_request().last_text(),
        "noted é\n[cut: 8 more bytes]"
    );
}

#[test]
fn a_forced_call_holds_only_for_the_first_request() {
    let model = ScriptedModel::new([note("x"), say("")]);
    let forced = Parameters::new().with_tool_choice(ToolChoice::Named("note"));
    let builder = AskService::builder(model.clone()).parameters(forced.clone());
    builder
        .tools(Notebook::default())
        .build()
        .unwrap()
        .ask("Go")
        .unwrap();
    let is_forced = model
        .requests()
        .into_iter()
        .map(|request| request.to_string().ends_with("only note"));
    assert!(is_forced.eq([true, false]));

    let without_tools = AskService::builder(model)
        .parameters(forced)
        .build()
        .unwrap();
    assert_snapshot!(failure(without_tools.ask("Go")), @"Config: the tool `note` is required, but not offered");
}

#[test]
fn the_approval_hook_sees_each_call_first() {
    let notebook = Notebook::default();
    let model = ScriptedModel::new([
        say("")
            .with_call("note", "{text: secret}")
            .with_call("note", "{text: fine}"),
        say(""),
    ]);
    let service = AskService::builder(model.clone())
        .tools(notebook.clone())
        .approve(|call| match (call.name(), call.arguments_json()) {
            ("note", r#"{"text":"secret"}"#) => call.decline("that is private"),
            _ => Ok(()),
        });
    service.build().unwrap().ask("Go").unwrap();
    assert_eq!(notebook.notes(), ["fine"]);
    assert_snapshot!(lines(&model.last_request().messages()[2..]), @r"
    [tool] <error note call_1_1> The call was declined: that is private
    [tool] <result note call_1_2> noted fine
    ");
}

#[derive(Default)]
struct Fuse {
    blown: u32,
}

#[tools]
impl Fuse {
    #[tool]
    fn blow(&mut self, how: &str) -> Result<u32, ToolError<&'static str>> {
        self.blown += 1;
        match how {
            "abort" => Err(ToolError::abort(io::Error::other("no power"))),
            "panic" => panic!("sparks"),
            "tell" => Err("try later".into()),
            _ => Ok(self.blown),
        }
    }
}

fn blow(how: &str) -> ScriptedReply {
    ScriptedReply::call("blow", format!("{{how: {how}}}"))
}

#[test]
fn an_abort_or_a_panic_ends_the_turn_and_leaves_all_usable() {
    let replies = [
        blow("abort").with_call("blow", "{how: late}"),
        blow("panic"),
        blow("tell"),
        blow("gently"),
        say("done"),
    ];
    let (fuse, memory) = (Locked::new(Fuse::default()), Memory::in_process());
    let builder = ChatService::builder(ScriptedModel::new(replies)).memory(memory.clone());
    let chat = builder.tools(fuse.clone()).build().unwrap();

    let aborted = chat.chat("a", "One").unwrap_err();
    assert_eq!(aborted.kind(), ErrorKind::Tool);
    assert!(aborted.source().unwrap().is::<io::Error>());
    assert_snapshot!(failure(chat.chat("a", "Two")), @"Tool: the tool `blow` panicked: sparks");
    assert_eq!(chat.chat("a", "Three").unwrap(), "done");
    assert_eq!(fuse.with(|fuse| fuse.blown).unwrap(), 4);
    assert_snapshot!(stored(&memory, "a"), @r"
    [user] One
    [assistant] <call blow call_1_1> {how: abort} <call blow call_1_2> {how: late}
    [tool] <error blow call_1_1> started, but its result was lost
    [tool] <error blow call_1_2> not run
    [assistant] (This turn ended with an error, before an answer was given.)
    [user] Two
    [assistant] <call blow call_2_1> {how: panic}
    [tool] <error blow call_2_1> started, but its result was lost
    [assistant] (This turn ended with an error, before an answer was given.)
    [user] Three
    [assistant] <call blow call_3_1> {how: tell}
    [tool] <error blow call_3_1> try later
    [assistant] <call blow call_4_1> {how: gently}
    [tool] <result blow call_4_1> 4
    [assistant] done
    ");
}

#[test]
fn entering_a_toolbox_twice_is_busy_and_does_not_hang() {
    let locked = Locked::new(Fuse::default());
    let inner = locked
        .with(|_| call_tool(&locked, "blow", "{how: x}"))
        .unwrap();
    assert_eq!(inner.unwrap_err().kind(), ErrorKind::Busy);

    let cell = RefCell::new(Fuse::default());
    assert_eq!(call_tool(&cell, "blow", "{how: x}").unwrap().result(), "1");
    let held = cell.borrow();
    assert_eq!(
        call_tool(&cell, "blow", "{how: x}").unwrap_err().kind(),
        ErrorKind::Busy
    );
    assert_eq!(held.blown, 1);
}

#[test]
fn a_types_own_check_goes_back_to_the_model() {
    #[derive(Deserialize, Describe)]
    #[serde(try_from = "u8")]
    struct Even(u8);

    impl TryFrom<u8> for Even {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            number
                .is_multiple_of(2)
                .then_some(Self(number))
                .ok_or("must be even")
        }
    }

    #[tool]
    fn halve(r#in: Even, #[default("")] unit: String) -> String {
        format!("{}{unit}", r#in.0 / 2)
    }

    assert_eq!(
        call_tool(&HalveTool, "halve", "{in: 4}").unwrap().result(),
        "2"
    );
    assert_snapshot!(call_tool(&HalveTool, "halve", "{in: 3}").unwrap().result(), @"The arguments are not valid: at `in`: must be even. Correct them and call again.");
}
