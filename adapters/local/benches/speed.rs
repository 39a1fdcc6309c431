//! Tokens a second, beside a llama-server that has the same weights.
//!
//! `cargo bench -p bespeak-local --bench speed -- MODEL [http://127.0.0.1:8080]`

use std::error::Error;
use std::time::Instant;

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Event, Parameters};
use bespeak_local::LocalModel;
use serde_json::{Value, json};

const ROUNDS: usize = 5;
const REPLY_TOKENS: u32 = 64;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Tokens a second.
struct Speed {
    prompt: f64,
    reply: f64,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let Some(name) = arguments.next() else {
        println!("name a model to measure, and optionally a llama-server's address");
        return Ok(());
    };
    let server = arguments.next();
    let model = LocalModel::load(name)?.with_cache_bytes(0);
    let question = "The night train left the coast and climbed slowly into the hills. ".repeat(16)
        + "Continue this story at great length.";

    // Taking turns exposes both to the same noise.
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(in_process(&model, &question)?);
        if let Some(server) = &server {
            theirs.push(served(server, &question)?);
        }
    }
    report("bespeak-local", &ours);
    if server.is_some() {
        report("llama-server", &theirs);
    }
    Ok(())
}

fn in_process(model: &LocalModel, question: &str) -> Result<Speed> {
    let start = Instant::now();
    let mut first_text = None;
    let mut listener = |event: Event<'_>| {
        if let Event::Text(_) = event {
            first_text.get_or_insert_with(Instant::now);
        }
    };
    let usage = Chat::new(&[Message::user(question)])
        .with_parameters(Parameters::new().with_max_tokens(REPLY_TOKENS))
        .with_stream(&mut listener)
        .send(model)?
        .usage();
    let first_text = first_text.ok_or("the model said nothing")?;
    Ok(Speed {
        prompt: usage.input() as f64 / (first_text - start).as_secs_f64(),
        reply: (usage.output() - 1) as f64 / first_text.elapsed().as_secs_f64(),
    })
}

fn served(server: &str, question: &str) -> Result<Speed> {
    let request = json!({
        "messages": [{ "role": "user", "content": question }],
        "max_tokens": REPLY_TOKENS,
        "temperature": 0,
        "cache_prompt": false,
    });
    let response = ureq::post(format!("{server}/v1/chat/completions")).send(request.to_string())?;
    let response: Value = serde_json::from_reader(response.into_body().into_reader())?;
    let timing = |name| response["timings"][name].as_f64().ok_or("no timings");
    Ok(Speed {
        prompt: timing("prompt_per_second")?,
        reply: timing("predicted_per_second")?,
    })
}

fn report(name: &str, speeds: &[Speed]) {
    let summary = |part: fn(&Speed) -> f64| {
        let mut values: Vec<f64> = speeds.iter().map(part).collect();
        values.sort_by(f64::total_cmp);
        let (low, median, high) = (values[0], values[ROUNDS / 2], values[ROUNDS - 1]);
        format!("{median:.1} ({low:.1} to {high:.1})")
    };
    let (prompt, reply) = (summary(|s| s.prompt), summary(|s| s.reply));
    println!("{name}: prompt {prompt}, reply {reply} tokens a second");
}
