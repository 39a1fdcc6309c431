use insta::assert_snapshot;
use serde_json::{Value, json};

pub(crate) fn user(text: &str) -> Value {
    json!({"contents": [{"text": text, "type": "TEXT"}], "type": "USER"})
}

pub(crate) fn ai(text: &str, calls: &[(&str, &str)]) -> Value {
    let call = |(id, name): &(&str, &str)| json!({"id": id, "name": name, "arguments": "{}"});
    let calls: Vec<_> = calls.iter().map(call).collect();
    json!({"text": text, "toolExecutionRequests": calls, "type": "AI"})
}

/// The keys are in order, so that it makes no difference whether serde_json sorts them.
pub(crate) fn result(id: &str, name: &str, text: &str) -> Value {
    json!({"id": id, "text": text, "toolName": name, "type": "TOOL_EXECUTION_RESULT"})
}

fn repaired(messages: &[Value]) -> String {
    crate::imported(&Value::from(messages).to_string())
}

#[test]
fn a_window_that_cut_a_turn() {
    let messages = [result("3", "find", "shelf 3"), ai("On shelf 3.", &[])];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | (The start of this conversation was not recorded.)
    [assistant] | On shelf 3.
    OrphanedResult, message 1: removed a tool result that answers no call: {"id":"3","text":"shelf 3","toolName":"find","type":"TOOL_EXECUTION_RESULT"}
    MissingQuestion, message 2: added a note in the place of the question before it
    "#);
}

#[test]
fn a_crash_between_two_results() {
    let messages = [
        user("Book both."),
        ai("", &[("1", "flight"), ("2", "hotel")]),
        result("2", "hotel", "booked"),
        user("Hello?"),
        user("Anyone?"),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Book both.
    [assistant] | <call flight 1> {} | <call hotel 2> {}
    [tool] | <error flight 1> No result was recorded for this call. It may or may not have run.
    [tool] | <result hotel 2> booked
    [assistant] | (No answer was recorded.)
    [user] | Hello?
    [user] | Anyone?
    [assistant] | (No answer was recorded.)
    UnansweredCall, message 2: added an error as the missing result of "flight"
    MissingAnswer, message 2: closed its turn with a note, as there was no answer
    MissingAnswer, message 5: closed its turn with a note, as there was no answer
    "#);
}

#[test]
fn two_turns_that_interleaved() {
    let messages = [
        user("Oslo?"),
        ai("", &[("1", "weather"), ("2", "time")]),
        result("2", "time", "noon"),
        user("Rome?"),
        ai("", &[("3", "weather")]),
        result("1", "weather", "snow"),
        result("3", "weather", "sun"),
        result("3", "weather", "sun again"),
        ai("Sunny.", &[]),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Oslo?
    [assistant] | <call weather 1> {} | <call time 2> {}
    [tool] | <result weather 1> snow
    [tool] | <result time 2> noon
    [assistant] | (No answer was recorded.)
    [user] | Rome?
    [assistant] | <call weather 3> {}
    [tool] | <result weather 3> sun
    [assistant] | Sunny.
    MissingAnswer, message 2: closed its turn with a note, as there was no answer
    MovedResult, message 6: moved a tool result to its call in message 2
    OrphanedResult, message 8: removed a tool result that answers no call: {"id":"3","text":"sun again","toolName":"weather","type":"TOOL_EXECUTION_RESULT"}
    "#);
}

#[test]
fn results_without_ids_pair_by_name_and_then_in_order() {
    let messages = [
        user("Go."),
        ai("", &[("", "a"), ("", "b"), ("lc0000001", "a")]),
        result("", "b", "of b"),
        result("", "a", "of the first a"),
        result("", "", "of the second a"),
        ai("Done.", &[]),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Go.
    [assistant] | <call a lc0000002> {} | <call b lc0000003> {} | <call a lc0000001> {}
    [tool] | <result a lc0000002> of the first a
    [tool] | <result b lc0000003> of b
    [tool] | <result a lc0000001> of the second a
    [assistant] | Done.
    NewCallId, message 2: gave the call of "a" the id "lc0000002", as it had none
    NewCallId, message 2: gave the call of "b" the id "lc0000003", as it had none
    MovedResult, message 4: moved a tool result to its call in message 2
    "#);
}

#[test]
fn a_reused_id_belongs_to_its_latest_call() {
    let messages = [
        user("Go."),
        ai("", &[("0", "a")]),
        ai("", &[("0", "b")]),
        result("0", "renamed", "of b"),
        result("0", "b", "of b again"),
        ai("", &[]),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Go.
    [assistant] | <call a 0> {}
    [tool] | <error a 0> No result was recorded for this call. It may or may not have run.
    [assistant] | <call b lc0000001> {}
    [tool] | <result b lc0000001> of b
    [assistant]
    UnansweredCall, message 2: added an error as the missing result of "a"
    NewCallId, message 3: gave the call of "b" the id "lc0000001", as "0" was used before
    LeftOut, message 4: left out a `toolName` that differs from its call's: "renamed"
    OrphanedResult, message 5: removed a tool result that answers no call: {"id":"0","text":"of b again","toolName":"b","type":"TOOL_EXECUTION_RESULT"}
    "#);
}

#[test]
fn contents_and_fields_that_have_no_place() {
    let image = json!({"url": "a.png", "base64Data": "AQ==", "revisedPrompt": "a cat"});
    let contents = json!([
        {"text": "Before", "type": "TEXT"},
        {"image": image, "type": "IMAGE"},
        {"text": "after", "type": "TEXT"},
    ]);
    let messages = [
        json!({"contents": contents, "sentAt": {"day": 3}, "type": "USER"}),
        ai("A cat.", &[]),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Before |  | after | <image> 1 bytes
    [assistant] | A cat.
    LeftOut, message 1: left out the URL of media that also has its bytes: "a.png"
    LeftOut, message 1: left out the field "revisedPrompt": "a cat"
    MergedContents, message 1: joined 2 texts with blank lines
    MergedContents, message 1: put the text before the media
    LeftOut, message 1: left out the field "sentAt": {"day":3}
    "#);
}

#[test]
fn media_in_a_tool_result_is_handed_back() {
    let contents = json!([{"image": {"url": "a.png"}, "type": "IMAGE"}]);
    let messages = [
        user("Draw."),
        ai("", &[("1", "draw")]),
        json!({"contents": contents, "id": "1", "type": "TOOL_EXECUTION_RESULT"}),
        ai("Here.", &[]),
    ];
    assert_snapshot!(repaired(&messages), @r#"
    [user] | Draw.
    [assistant] | <call draw 1> {}
    [tool] | <result draw 1> (The result was media, which was not kept.)
    [assistant] | Here.
    LeftOut, message 3: left out the media of a tool result: {"contents":[{"image":{"url":"a.png"},"type":"IMAGE"}],"id":"1","type":"TOOL_EXECUTION_RESULT"}
    "#);
}
