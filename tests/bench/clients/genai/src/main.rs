//! The workload through genai.

#[path = "../../workload.rs"]
mod workload;

use futures::StreamExt;
use genai::{
    Client, ModelIden, ModelSpec, ServiceTarget,
    adapter::AdapterKind,
    chat::*,
    resolver::{AuthData, Endpoint},
};
use workload::*;

#[derive(serde::Deserialize)]
struct WeatherArgs {
    city: String,
    unit: String,
}

fn main() {
    let args = args();
    let mut runtime = if args.is_multi_threaded {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    runtime.enable_all().build().unwrap().block_on(async {
        let client = Client::new().unwrap();
        let spec = ModelSpec::Target(ServiceTarget {
            model: ModelIden::from_static(AdapterKind::OpenAI, MODEL),
            endpoint: Endpoint::from_owned(format!("{}/", args.base)),
            auth: AuthData::Key("mock".into()),
        });
        let history: Vec<_> = history()
            .into_iter()
            .map(|(is_user, text)| {
                if is_user {
                    ChatMessage::user(text)
                } else {
                    ChatMessage::assistant(text)
                }
            })
            .collect();
        let tools: Vec<_> = TOOLS
            .iter()
            .map(|&(name, description, parameters)| {
                Tool::new(name)
                    .with_description(description)
                    .with_schema(serde_json::from_str(parameters).unwrap())
            })
            .collect();
        let once = async || {
            let request = ChatRequest::new(history.clone())
                .with_system(SYSTEM)
                .append_message(ChatMessage::user(USER))
                .with_tools(tools.clone());
            if args.stream {
                let (mut stream, mut all) = (
                    client
                        .exec_chat_stream(spec.clone(), request, None)
                        .await
                        .unwrap()
                        .stream,
                    String::new(),
                );
                while let Some(event) = stream.next().await {
                    if let ChatStreamEvent::Chunk(chunk) = event.unwrap() {
                        all += &chunk.content;
                    }
                }
                return assert_eq!(all.len(), CHUNKS * 5);
            }
            let calls = client
                .exec_chat(spec.clone(), request.clone(), None)
                .await
                .unwrap()
                .into_tool_calls();
            assert_eq!(calls[0].fn_name, "get_weather");
            let wanted: WeatherArgs =
                serde::Deserialize::deserialize(&calls[0].fn_arguments).unwrap();
            let out = ToolResponse::new(
                calls[0].call_id.clone(),
                weather(&wanted.city, &wanted.unit),
            );
            let reply = client
                .exec_chat(
                    spec.clone(),
                    request.append_message(calls).append_message(out),
                    None,
                )
                .await
                .unwrap();
            assert_eq!(reply.first_text(), Some(ANSWER));
        };
        for _ in 0..args.warm() {
            once().await
        }
        let meter = Meter::start(&args);
        for _ in 0..args.repeats {
            once().await
        }
        meter.report(&args);
    });
}
