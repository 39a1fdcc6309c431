use std::fs;
use std::path::{Path, PathBuf};

use bespeak::Model;
use bespeak_ureq::{ChatModel, Client, ClientBuilder, Provider};
use insta::assert_snapshot;

use crate::server::*;
use crate::{KEY, ask, assert_no_key, model_at, quick, stream};

fn fresh_path(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("recording-{name}"));
    let _ = fs::remove_dir_all(&folder);
    folder.join("calls.jsonl")
}

/// A model without a key, at a port where nobody listens.
fn replaying(path: &Path) -> ChatModel {
    let (reserved, address) = closed_port();
    std::mem::forget(reserved);
    let provider = Provider::openai().with_base_url(format!("http://{address}/v1"));
    let client = Client::builder().replay(path).build().unwrap();
    client.model_of(provider, "smol").unwrap()
}

/// A server that shows every sort of line in a recording, when it is asked by [`converse`].
fn eventful_server() -> Server {
    let headers = [
        "x-request-id: req_1",
        "retry-after: 90",
        "set-cookie: crumb",
    ];
    let echo = format!("The key {KEY} (ending in {}) is busy.", &KEY[12..]);
    let half_a_character = b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"id\":\"\xc3";
    Server::new([
        answer("Grüß Gott"),
        streamed("Servus"),
        fail(429, &headers, "", &echo),
        events().text("Hel").close(),
        silence().send(half_a_character).close(),
        silence().close(),
    ])
}

fn converse(model: &dyn Model) -> String {
    let outcomes = [
        format!("{:?}", ask(model, "plain")),
        format!("{:?}", stream(model, "streamed")),
        format!(
            "{:?}",
            ask(model, "refused").map_err(|error| {
                let id = error.request_id().map(str::to_owned);
                (error.kind(), error.status(), error.retry_after(), id)
            })
        ),
        format!("{:?}", stream(model, "broken")),
        format!("{:?}", ask(model, "not text")),
        format!("{:?}", ask(model, "dropped").map_err(|error| error.kind())),
    ];
    outcomes.join("\n")
}

fn recording(path: &Path) -> ClientBuilder {
    quick().retries(0).record(path)
}

#[test]
fn a_replay_is_like_the_real_thing_and_holds_no_secret() {
    let path = fresh_path("replay");
    let real = converse(&eventful_server().model(recording(&path)));
    assert_eq!(converse(&replaying(&path)), real);

    let text = fs::read_to_string(&path).unwrap();
    assert_no_key(&text);
    assert!(text.contains("The key [secret] (ending in [secret]) is busy."));
    assert!(!text.contains("crumb"));
}

/// The file was written by the first release. Never record it again: users have files like it.
#[test]
fn version_1_still_opens_and_replays() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/recording-v1.jsonl");
    assert_snapshot!(converse(&replaying(&path)), @r#"
    Ok("Grüß Gott")
    (Ok("Servus"), "Servus")
    Err((RateLimit, Some(429), Some(90s), Some("req_1")))
    (Err(Truncated: the response did not finish: the server closed the connection), "Hel<withdrawn>")
    Err(Truncated: the response did not finish: the server closed the connection)
    Err(Connection)
    "#);
}

#[test]
fn a_key_in_a_prompt_or_an_answer_is_hidden_too() {
    let path = fresh_path("prompt");
    let server = Server::new([answer(&format!("Yes, {KEY}."))]);
    ask(&server.model(recording(&path)), &format!("Is it {KEY}?")).unwrap();
    assert_no_key(&fs::read_to_string(&path).unwrap());

    let model = model_at(server.url(), quick().replay(&path));
    let replayed = ask(&model, &format!("Is it {KEY}?")).unwrap();
    assert_eq!((&*replayed, server.requests().len()), ("Yes, [secret].", 1));
}

#[test]
fn part_of_a_key_is_hidden_in_any_body_that_is_no_reply() {
    let part = &KEY[3..18];
    for body in [
        format!("<html>Unknown key {part}…</html>"),
        format!("Bearer {part}"),
        format!(r#"{{"detail":"unknown key {part}"}}"#),
        format!(r#"{{"choices":[],"note":"{part}"}}"#),
        format!(r#"{{"choices":[{{"message":{{"content":"{part}"#),
        format!("data: {part}\n\n"),
        format!("{part}: no such key\n\n"),
    ] {
        let path = fresh_path("part");
        let server = Server::new([respond(200, &[], &body), respond(200, &[], &body)]);
        let model = server.model(recording(&path));
        assert!(ask(&model, "?").is_err() && stream(&model, "?").0.is_err());
        assert_no_key(&fs::read_to_string(&path).unwrap());
    }
}

#[test]
fn too_many_headers_are_a_named_limit_also_in_a_replay() {
    let path = fresh_path("headers");
    let reply = r#"{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}"#;
    let with_headers = |count: usize| {
        let others = "x-trace: 1\r\n".repeat(count - 1);
        let length = reply.len();
        silence().send(format!(
            "HTTP/1.1 200 OK\r\n{others}content-length: {length}\r\n\r\n{reply}"
        ))
    };
    let server = Server::new([with_headers(128), with_headers(129)]);
    let check = |model: ChatModel| {
        assert_eq!(ask(&model, "128").unwrap(), "Hi");
        let error = ask(&model, "129").unwrap_err();
        assert_eq!(error.kind(), bespeak::ErrorKind::Limit);
        assert!(
            error.to_string().ends_with("it has over 128 headers"),
            "{error}"
        );
    };
    check(server.model(recording(&path)));
    check(replaying(&path));
    // Never record this one again: users have files like it.
    let stored = "tests/fixtures/recording-limit-v1.jsonl";
    check(replaying(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(stored),
    ));
}

#[test]
fn a_placeholder_key_does_not_spoil_the_words_it_shares() {
    for key in ["ollama", "sk-no-key-required"] {
        let path = fresh_path("placeholder");
        let server = Server::new([answer("ollama is required")]);
        let model = server.model(recording(&path));
        let model = model.map_provider(|provider| provider.with_key(key));
        ask(&model, "Is ollama required?").unwrap();
        let replayed = ask(&replaying(&path), "Is ollama required?").unwrap();
        assert_eq!(replayed, "ollama is required");
    }
}

#[test]
fn requests_replay_in_any_order_each_once_and_without_their_retries() {
    let path = fresh_path("order");
    let server = Server::new([
        fail(500, &[], "", ""),
        answer("1"),
        answer("2"),
        answer("3"),
    ]);
    let model = server.model(quick().record(&path));
    for question in ["a", "b", "a"] {
        ask(&model, question).unwrap();
    }
    let model = replaying(&path);
    let answers = ["b", "a", "a"].map(|question| ask(&model, question).unwrap());
    assert_eq!(answers, ["2", "1", "3"]);
    let error = ask(&model, "a").unwrap_err().to_string();
    assert!(error.ends_with("none to /v1/chat/completions is left"));
}

#[test]
fn a_changed_prompt_is_shown() {
    let path = fresh_path("changed");
    let prompt = |word| format!("{} Answer in {word}.", "Think it over.".repeat(20));
    let server = Server::new([answer("Hi")]);
    ask(&server.model(recording(&path)), &prompt("Czech")).unwrap();
    let error = ask(&replaying(&path), &prompt("Welsh")).unwrap_err();
    assert_snapshot!(error.to_string().replace(path.to_str().unwrap(), "PATH"), @r#"the recording PATH: no such request was recorded: /messages/0/content was …over.Think it over. Answer in Czech." and is now …over.Think it over. Answer in Welsh.""#);
}

#[test]
fn a_replay_needs_no_key_for_a_hosted_provider() {
    let path = fresh_path("hosted");
    ask(&Server::new([answer("Hi")]).model(recording(&path)), "?").unwrap();
    crate::with_variables(&[], || {
        let client = Client::builder().replay(&path).build().unwrap();
        client
            .model("openai:smol")
            .unwrap()
            .provider()
            .check()
            .unwrap();
    });
}

#[test]
fn only_a_recording_is_replaced_and_only_by_a_request() {
    let path = fresh_path("replace");
    let server = Server::new([answer("old"), answer("new")]);
    ask(&server.model(recording(&path)), "?").unwrap();
    let model = server.model(recording(&path));
    assert_eq!(ask(&replaying(&path), "?").unwrap(), "old");
    ask(&model, "?").unwrap();
    assert_eq!(ask(&replaying(&path), "?").unwrap(), "new");

    fs::write(&path, "My novel").unwrap();
    let error = recording(&path).build().unwrap_err().to_string();
    assert!(error.ends_with("another kind of file is in its place"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "My novel");
}

#[test]
fn a_bad_file_is_refused_with_the_reason() {
    let path = fresh_path("bad");
    let open = || {
        Client::builder()
            .replay(&path)
            .build()
            .unwrap_err()
            .to_string()
    };
    assert!(open().contains(path.to_str().unwrap()));

    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let after_version = |line| format!("{{\"bespeak_recording\":1}}\r\n\n{line}");
    let files = [
        String::new(),
        r#"{"bespeak_recording":2}"#.to_owned(),
        after_version(r#"{"path":"/v1","requ"#),
        after_version("[]"),
        after_version(r#"{"path":"/v1","request":{},"status":70000}"#),
        after_version(r#"{"path":"/v1","request":{},"failure":7}"#),
    ];
    let errors = files.map(|text| {
        fs::write(&path, text).unwrap();
        open().replace(path.to_str().unwrap(), "PATH")
    });
    assert_snapshot!(errors.join("\n"), @r"
    the recording PATH: it is another kind of file
    the recording PATH: its version, 2, needs a newer bespeak-ureq
    the recording PATH: line 3 is not JSON
    the recording PATH: line 3 has no valid `path`
    the recording PATH: line 3 has no valid `status`
    the recording PATH: line 3 has no valid `failure`
    ");
}
