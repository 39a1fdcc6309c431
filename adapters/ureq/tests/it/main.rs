//! Every test talks to a server of its own on the loopback interface.

mod cancelling;
mod connections;
mod environment;
mod fallback;
mod hostile;
mod proxies;
mod recordings;
mod retries;
mod server;
#[cfg(feature = "tls")]
mod tls;

use std::time::Duration;

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Event, Model, Result};
use bespeak_ureq::{ChatModel, Client, ClientBuilder, Provider};

const KEY: &str = "sk-Zq81xPw7Lm40TtYb93Ke";

/// A client that retries without keeping the test waiting.
fn quick() -> ClientBuilder {
    let moment = Duration::from_millis(1);
    Client::builder().no_proxy().backoff(moment, moment)
}

fn model_at(url: String, client: ClientBuilder) -> ChatModel {
    let provider = Provider::openai().with_base_url(url).with_key(KEY);
    client.build().unwrap().model_of(provider, "smol").unwrap()
}

fn ask(model: &dyn Model, question: &str) -> Result<String> {
    let completion = Chat::new(&[Message::user(question)]).send(model)?;
    Ok(completion.message().text().to_owned())
}

/// The answer, and what a listener saw on the way.
fn stream(model: &dyn Model, question: &str) -> (Result<String>, String) {
    let mut seen = String::new();
    let mut listener = |event: Event| match event {
        Event::Text(text) => seen.push_str(text),
        Event::Withdrawn => seen.push_str("<withdrawn>"),
        _ => {}
    };
    let messages = [Message::user(question)];
    let completion = Chat::new(&messages).with_stream(&mut listener).send(model);
    (completion.map(|it| it.message().text().to_owned()), seen)
}

/// Fails if `text` holds any eight characters of the key.
#[track_caller]
fn assert_no_key(text: &str) {
    for start in 0..=KEY.len() - 8 {
        assert!(!text.contains(&KEY[start..start + 8]), "a key in {text}");
    }
}

/// Runs the calling test again in a process that has only `variables`, since setting them in this
/// one would disturb other tests. In that process it runs `test` instead.
fn with_variables(variables: &[(&str, &str)], test: impl FnOnce()) {
    const MARK: &str = "BESPEAK_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        test();
        println!("{MARK} passed");
        std::process::exit(0);
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture"])
        .arg(std::thread::current().name().unwrap())
        .env_clear()
        .env(MARK, "1")
        .envs(std::env::var("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)))
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let passed = String::from_utf8_lossy(&output.stdout).contains(MARK);
    assert!(passed, "{}", String::from_utf8_lossy(&output.stderr));
}
