//! The workload through rig.

#[path = "../../workload.rs"]
mod workload;

use futures::StreamExt;
use rig::{
    prelude::*,
    providers::openai::OpenAIConfig,
    rig_tool,
    streaming::{Item, StreamEvent},
    tool::ToolExecutionError,
};
use workload::*;

#[rig_tool(
    description = "Get the current weather for a city",
    params(city = "City name", unit = "celsius or fahrenheit")
)]
fn get_weather(city: String, unit: String) -> Result<String, ToolExecutionError> {
    Ok(weather(&city, &unit))
}

#[rig_tool(
    description = "Search hotels in a city",
    params(city = "City name", nights = "Number of nights")
)]
fn search_hotels(city: String, nights: i64) -> Result<String, ToolExecutionError> {
    Ok(format!("{city} {nights}"))
}

#[rig_tool(
    description = "Convert an amount to a currency",
    params(amount = "Amount in euros", to = "Currency code")
)]
fn convert_currency(amount: f64, to: String) -> Result<String, ToolExecutionError> {
    Ok(format!("{amount} {to}"))
}

fn main() {
    let args = args();
    let mut runtime = if args.is_multi_threaded {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    runtime.enable_all().build().unwrap().block_on(async {
        let model = OpenAIConfig::new("mock")
            .with_base_url(args.base.clone())
            .client()
            .chat(MODEL);
        let agent = AgentBuilder::new(model)
            .preamble(SYSTEM)
            .tool(GetWeather)
            .tool(SearchHotels)
            .tool(ConvertCurrency)
            .default_max_turns(4)
            .build();
        let history: Vec<Message> = history()
            .into_iter()
            .map(|(is_user, text)| {
                if is_user {
                    Message::user(text)
                } else {
                    Message::assistant(text)
                }
            })
            .collect();
        let once = async || {
            let run = agent.prompt(USER).history(history.clone());
            if args.stream {
                let (mut stream, mut all) = (run.stream(), String::new());
                while let Some(event) = stream.next().await {
                    if let MultiTurnStreamItem::StreamAssistantItem(Item::Event(
                        StreamEvent::Text { text, .. },
                    )) = event.unwrap()
                    {
                        all += &text;
                    }
                }
                return assert_eq!(all.len(), CHUNKS * 5);
            }
            assert_eq!(run.await.unwrap().output(), ANSWER);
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
