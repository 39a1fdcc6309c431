//! A toolbox that calls an HTTP API.
//!
//! ```sh
//! BESPEAK_MODEL=ollama:qwen3.5 cargo run --example weather -- "How warm is it in Lisbon?"
//! ```
//!
//! It starts an API with made-up weather on this machine, unless `WEATHER_API` holds the URL of one
//! that answers the same requests.

mod api;
#[path = "../configured.rs"]
mod configured;

use std::env;
use std::error::Error;
use std::time::Duration;

use bespeak::{Outcome, Result, service, tools};
use serde::{Deserialize, Serialize};

#[service]
#[system("You tell people the weather.")]
trait Forecaster {
    fn ask(&self, question: &str) -> Result<Outcome<String>>;
}

#[derive(Deserialize, Serialize)]
struct Day {
    celsius: i8,
    sky: String,
}

struct Weather {
    agent: ureq::Agent,
    url: String,
}

#[tools(prefix = "weather")]
impl Weather {
    /// The weather in a city now.
    #[tool]
    fn now(&self, city: &str) -> Result<Day, String> {
        let days = self.fetch(city, 1)?;
        days.into_iter().next().ok_or("there is no report".into())
    }

    /// The weather in a city on the coming days, starting today.
    #[tool]
    fn forecast(
        &self,
        city: &str,
        #[describe(one_of = [1, 2, 3])] days: u8,
    ) -> Result<Vec<Day>, String> {
        self.fetch(city, days)
    }
}

impl Weather {
    /// The model reads an error, and can then try another spelling or tell the user.
    fn fetch(&self, city: &str, days: u8) -> Result<Vec<Day>, String> {
        let request = self.agent.get(format!("{}/forecast", self.url));
        let response = request.query("city", city).query("days", days.to_string());
        match response.call() {
            Ok(response) => serde_json::from_reader(response.into_body().into_reader())
                .map_err(|error| format!("the weather service is broken: {error}")),
            Err(ureq::Error::StatusCode(404)) => Err(format!("there is no station in {city}")),
            Err(error) => Err(format!("the weather service is down: {error}")),
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let model = configured::model()?;
    let config = ureq::Agent::config_builder().timeout_global(Some(Duration::from_secs(10)));
    let (config, url) = match env::var("WEATHER_API") {
        Ok(url) => (config, url),
        Err(_) => (config.proxy(None), api::start()?),
    };
    let agent = config.build().into();
    let forecaster = ForecasterService::builder(model)
        .tools(Weather { agent, url })
        .build()?;

    let question = env::args().nth(1);
    let answer = forecaster.ask(question.as_deref().unwrap_or("Weather now in Oslo?"))?;
    for call in answer.tool_executions() {
        println!(
            "tool: {}({}) = {}",
            call.name(),
            call.arguments(),
            call.result()
        );
    }
    println!("answer: {}", answer.value());
    Ok(())
}
