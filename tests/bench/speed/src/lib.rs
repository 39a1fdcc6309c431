//! The service that is measured, declared as any user would.

use bespeak::{Listener, Result, service, tools};

/// A travel assistant with memory. Its system message is set when it is built.
#[service]
pub trait Guide {
    /// One turn.
    fn chat(&self, #[memory_id] conversation: usize, message: &str) -> Result<String>;

    /// One streamed turn.
    fn chat_aloud(
        &self,
        #[memory_id] conversation: usize,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<String>;
}

/// Three tools, of which the model calls the first.
#[derive(Debug)]
pub struct Travel {
    weather: fn(&str, &str) -> String,
}

impl Travel {
    /// `weather` takes a city and a unit.
    pub fn new(weather: fn(&str, &str) -> String) -> Self {
        Self { weather }
    }
}

#[tools]
impl Travel {
    /// Tells what the weather is like there
    #[tool]
    fn get_weather(
        &self,
        /// Which city
        city: &str,
        /// The temperature's unit
        unit: &str,
    ) -> String {
        (self.weather)(city, unit)
    }

    /// Lists hotels with free rooms
    #[tool]
    fn search_hotels(
        &self,
        /// Which city
        city: &str,
        /// Length of the stay
        nights: u32,
    ) -> String {
        format!("nothing in {city} for {nights} nights")
    }

    /// Changes euros into other money
    #[tool]
    fn convert_currency(
        &self,
        /// How many euros
        amount: f64,
        /// The other money
        to: &str,
    ) -> Option<f64> {
        (to == "EUR").then_some(amount)
    }
}
