//! The hand-written client: ureq and serde, with no library between them and the workload.

#[path = "../../workload.rs"]
mod workload;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::{borrow::Cow, io::BufRead};
use workload::*;

#[derive(Serialize, Default)]
struct Message<'a> {
    role: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_calls: Option<&'a [Call]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Call {
    id: String,
    r#type: String,
    function: Function,
}

#[derive(Serialize, Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

#[derive(Serialize)]
struct Tool<'a> {
    r#type: &'a str,
    function: Declaration<'a>,
}

#[derive(Serialize)]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: &'a [Message<'a>],
    tools: &'a [Tool<'a>],
    stream: bool,
}

#[derive(Deserialize)]
struct Response {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Reply,
}

#[derive(Deserialize)]
struct Reply {
    content: Option<String>,
    #[serde(default)]
    tool_calls: Vec<Call>,
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Vec<ChunkChoice<'a>>,
}

#[derive(Deserialize)]
struct ChunkChoice<'a> {
    #[serde(borrow)]
    delta: Delta<'a>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow, default)]
    content: Cow<'a, str>,
}

#[derive(Deserialize)]
struct WeatherArgs {
    city: String,
    unit: String,
}

fn text<'a>(role: &'a str, content: &'a str) -> Message<'a> {
    Message {
        role,
        content: Some(content),
        ..Default::default()
    }
}

fn main() {
    // The same TLS as ours is linked, though the mock needs none.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();

    let args = args();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let url = format!("{}/chat/completions", args.base);
    let history = history();
    let tools: Vec<_> = TOOLS
        .iter()
        .map(|&(name, description, parameters)| Tool {
            r#type: "function",
            function: Declaration {
                name,
                description,
                parameters: serde_json::from_str(parameters).unwrap(),
            },
        })
        .collect();
    let post = |messages: &[Message], stream| {
        let body = serde_json::to_vec(&Request {
            model: MODEL,
            messages,
            tools: &tools,
            stream,
        })
        .unwrap();
        agent
            .post(&url)
            .header("authorization", "Bearer mock")
            .content_type("application/json")
            .send(&body[..])
            .unwrap()
            .into_body()
    };
    let ask = |messages: &[Message]| {
        serde_json::from_slice::<Response>(&post(messages, false).read_to_vec().unwrap())
            .unwrap()
            .choices
            .remove(0)
            .message
    };
    let once = || {
        let mut messages = vec![text("system", SYSTEM)];
        messages.extend(
            history.iter().map(|(is_user, content)| {
                text(if *is_user { "user" } else { "assistant" }, content)
            }),
        );
        messages.push(text("user", USER));
        if args.stream {
            let (mut reader, mut line, mut all) = (
                std::io::BufReader::new(post(&messages, true).into_reader()),
                String::new(),
                String::new(),
            );
            while {
                line.clear();
                reader.read_line(&mut line).unwrap() > 0
            } {
                let Some(data) = line
                    .strip_prefix("data: ")
                    .filter(|data| !data.starts_with("[DONE]"))
                else {
                    continue;
                };
                if let Some(choice) = serde_json::from_str::<Chunk>(data).unwrap().choices.first() {
                    all += &choice.delta.content;
                }
            }
            return assert_eq!(all.len(), CHUNKS * 5);
        }
        let reply = ask(&messages);
        let call = &reply.tool_calls[0];
        assert_eq!(call.function.name, "get_weather");
        let wanted: WeatherArgs = serde_json::from_str(&call.function.arguments).unwrap();
        let out = weather(&wanted.city, &wanted.unit);
        messages.push(Message {
            role: "assistant",
            tool_calls: Some(&reply.tool_calls),
            ..Default::default()
        });
        messages.push(Message {
            tool_call_id: Some(&call.id),
            ..text("tool", &out)
        });
        assert_eq!(ask(&messages).content.as_deref(), Some(ANSWER));
    };
    for _ in 0..args.warm() {
        once()
    }
    let meter = Meter::start(&args);
    for _ in 0..args.repeats {
        once()
    }
    meter.report(&args);
}
