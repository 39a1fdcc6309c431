//! The desk's flow, on a scripted model.

use bespeak::ErrorKind;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use lost_and_found::{Answer, Desk, Details};
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A database at which the desk is opened anew for each message, as if after a restart.
struct Station(TempDir);

impl Station {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn desk(&self, model: &ScriptedModel) -> Desk {
        Desk::open(model.clone(), self.0.path().join("desk.db")).unwrap()
    }

    /// The desk's answer, and the last request that the model got.
    fn hear(&self, visitor: &str, message: &str, script: &[ScriptedReply]) -> (Answer, String) {
        let model = ScriptedModel::new(script.to_vec());
        let answer = self.desk(&model).answer(visitor, message).unwrap();
        assert_eq!(model.requests().len(), script.len());
        (answer, model.last_request().last_text().to_owned())
    }

    fn rows(&self, query: &str) -> Vec<String> {
        let database = Connection::open(self.0.path().join("desk.db")).unwrap();
        let mut query = database.prepare(query).unwrap();
        let rows = query.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    fn reports(&self) -> Vec<String> {
        self.rows("SELECT concat_ws('|', number, visitor, iif(lost, 'lost', 'found'), item, colour, place, phone) FROM reports")
    }

    fn history(&self) -> Vec<String> {
        self.rows("SELECT concat_ws('|', conversation, role, text) FROM bespeak_messages ORDER BY turn, position")
    }

    fn hand_in_umbrella(&self) {
        let umbrella = json!({ "item": "umbrella", "colour": "black", "place": "platform 2", "phone": "555-0199" });
        let message = "A black umbrella was on platform 2. I'm on 555-0199.";
        self.hear("finder", message, &script("Found", umbrella, "Thanks!"));
    }
}

fn says(text: &str) -> ScriptedReply {
    ScriptedReply::text(text)
}

fn script(intent: &str, details: Value, reply: &str) -> Vec<ScriptedReply> {
    vec![says(intent), says(&details.to_string()), says(reply)]
}

fn searching(intent: &str, details: Value, item: &str, reply: &str) -> Vec<ScriptedReply> {
    let mut script = script(intent, details, reply);
    script.insert(
        2,
        ScriptedReply::call("search_shelf", json!({ "item": item })),
    );
    script
}

#[test]
fn the_prompts_are_as_reviewed() {
    let cap = json!({ "item": "cap" });
    let mut replies = script("Lost", cap, "Your number?");
    replies.extend(searching(
        "Other",
        json!({ "phone": "555-0134" }),
        "cap",
        "Not here.",
    ));
    replies.extend([says("Other"), says("At ten.")]);
    let model = ScriptedModel::new(replies);
    let desk = Desk::open(model.clone(), ":memory:").unwrap();
    for message in ["I lost my cap.", "It's 555-0134.", "When do you close?"] {
        desk.answer("ada", message).unwrap();
    }
    let requests = model.requests();
    for (name, index) in [
        ("intent", 0),
        ("details", 1),
        ("reply", 2),
        ("search", 6),
        ("chat", 8),
    ] {
        insta::assert_snapshot!(name, requests[index].to_string());
    }
}

#[test]
fn an_owner_is_asked_for_what_is_missing_and_then_told_of_the_match() {
    let station = Station::new();
    station.hand_in_umbrella();

    let (_, asked) = station.hear(
        "ada",
        "I lost something.",
        &script("Lost", json!({}), "What?"),
    );
    assert!(asked.ends_with("Ask what the thing is."), "{asked}");
    // A bare answer continues the open report, whatever the model takes its intent to be.
    let umbrella = json!({ "item": "Umbrella" });
    let (_, asked) = station.hear("ada", "An umbrella.", &script("Found", umbrella, "Number?"));
    assert!(asked.ends_with("Ask for their phone number."), "{asked}");

    let phone = json!({ "phone": "5550134" });
    let script = searching("Other", phone, "my Umbrellas", "It is here!");
    let (answer, result) = station.hear("ada", "555-0134", &script);
    assert_eq!(result, "On the shelf: black umbrella (found: platform 2).");
    assert_eq!(answer.tool_calls.len(), 1);

    insta::assert_snapshot!(station.reports().join("\n"), @r"
    1|finder|found|umbrella|black|platform 2|555-0199
    2|ada|lost|umbrella|555-0134
    ");
    insta::assert_snapshot!(station.history().join("\n"), @r"
    finder|user|A black umbrella was on platform 2. I'm on 555-0199.
    ada|user|I lost something.
    finder|assistant|Thanks!
    ada|assistant|What?
    ada|user|An umbrella.
    ada|assistant|Number?
    ada|user|555-0134
    ada|assistant|It is here!
    ");
}

#[test]
fn a_model_that_did_not_look_is_not_believed() {
    let station = Station::new();
    station.hand_in_umbrella();
    let hat = json!({ "item": "hat", "colour": "black", "phone": "555-0134" });
    let mut script = script("Lost", hat, "We have it!");
    script.push(says("Sorry, no."));
    let (answer, asked) = station.hear("ada", "Lost: black hat, 555-0134", &script);
    assert!(
        asked.ends_with("No such thing has been handed in."),
        "{asked}"
    );
    assert_eq!(answer.reply, "Sorry, no.");
}

#[test]
fn what_the_visitor_did_not_type_is_not_stored() {
    let station = Station::new();
    let invented = json!({ "item": "cap", "colour": "red", "place": "kiosk", "phone": "555-0100" });
    let (_, asked) = station.hear(
        "ada",
        "I lost my cap.",
        &script("Lost", invented, "Number?"),
    );
    assert!(asked.ends_with("Ask for their phone number."), "{asked}");
    assert_eq!(station.reports(), ["1|ada|lost|cap"]);
}

#[test]
fn a_phone_number_is_kept_only_whole_and_as_typed() {
    for (message, extracted, kept) in [
        ("Call (202) 555-0119.", "2025550119", Some("(202) 555-0119")),
        (
            "At gate 2. +44 7700 900123",
            "+447700900123",
            Some("+44 7700 900123"),
        ),
        ("On platform 2 555-0134", "555-0134", Some("555-0134")),
        ("电话是13800138000。", "138-0013-8000", Some("13800138000")),
        ("Call 555-0134", "555-0143", None),
        ("Call 13800138000", "1380013800", None),
        ("Seat 555 on train 0134", "555-0134", None),
        ("On the 815", "815", None),
        ("No idea", "No idea", None),
    ] {
        let details = Details {
            phone: Some(extracted.into()),
            ..Details::default()
        };
        assert_eq!(
            details.typed_in(message).phone.as_deref(),
            kept,
            "{message}"
        );
    }
}

#[test]
fn talk_leaves_an_open_report_alone_and_another_thing_starts_another() {
    let station = Station::new();
    station.hear(
        "ada",
        "I lost my cap.",
        &script("Lost", json!({ "item": "cap" }), "Number?"),
    );
    let (answer, _) = station.hear("ada", "Why?", &script("Other", json!({}), "To call you."));
    assert_eq!(answer.report, None);
    assert_eq!(station.reports(), ["1|ada|lost|cap"]);

    station.hear(
        "ada",
        "And I found a pen.",
        &script("Found", json!({ "item": "pen" }), "Where?"),
    );
    station.hear(
        "ada",
        "In the lift",
        &script("Other", json!({ "place": "lift" }), "Thanks!"),
    );
    assert_eq!(
        station.reports(),
        ["1|ada|lost|cap", "2|ada|found|pen|lift"]
    );
}

#[test]
fn chinese_is_registered_and_matched() {
    let station = Station::new();
    let found = json!({ "item": "雨伞", "colour": "黑色", "place": "站台" });
    station.hear(
        "李",
        "我在站台捡到一把黑色雨伞",
        &script("Found", found, "谢谢！"),
    );
    let lost = json!({ "item": "伞", "phone": "13800138000" });
    let script = searching("Lost", lost, "伞", "找到了！");
    let (_, result) = station.hear("王", "我的伞丢了，电话13800138000", &script);
    assert_eq!(result, "On the shelf: 黑色 雨伞 (found: 站台).");
}

#[test]
fn the_history_tool_reads_only_this_visitors_conversation() {
    let station = Station::new();
    station.hand_in_umbrella();
    station.hear("ada", "Hello", &[says("Other"), says("Good morning!")]);
    let script = [
        says("Other"),
        ScriptedReply::call("read_history", "{}"),
        says("Hello."),
    ];
    let (_, result) = station.hear("ada", "What did I say?", &script);
    insta::assert_snapshot!(result, @r#"[{"role":"user","text":"Hello"},{"role":"assistant","text":"Good morning!"}]"#);
}

#[test]
fn a_failure_still_leaves_two_rows() {
    let station = Station::new();
    let model = ScriptedModel::new([
        says("Lost"),
        ScriptedReply::error(ErrorKind::Timeout, "slow"),
    ]);
    station
        .desk(&model)
        .answer("ada", "I lost my cap.")
        .unwrap_err();
    insta::assert_snapshot!(station.history().join("\n"), @r"
    ada|user|I lost my cap.
    ada|assistant|(This turn ended with an error, before an answer was given.)
    ");
}
