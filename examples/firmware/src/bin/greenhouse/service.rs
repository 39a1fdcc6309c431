//! The service and its tools. Nothing here knows that it runs on a microcontroller.

use bespeak::{Describe, Result, service, tools};
use heapless::String;
use serde::Deserialize;

#[service]
#[system("You run a greenhouse.")]
pub trait Gardener {
    fn obey(&self, #[memory_id] who: &str, order: &str) -> Result<()>;

    /// A small model does better when it is asked for the report in a turn of its own. A server that
    /// enforces the schema may not show it to the model, so the prompt names the choices.
    #[user("Report your last action. Its name is MovedVent or Measured.")]
    #[no_tools]
    fn report(&self, #[memory_id] who: &str) -> Result<Report>;
}

#[derive(Deserialize, Describe)]
pub struct Report {
    pub action: Action,
    /// The opening or the temperature.
    pub value: f32,
    pub note: String<96>,
}

#[derive(Deserialize, Describe)]
pub enum Action {
    MovedVent,
    Measured,
}

pub struct Greenhouse {
    pub celsius: f32,
    pub vent_cm: f32,
    pub readings: u32,
}

#[tools]
impl Greenhouse {
    /// Open the roof vent.
    #[tool]
    fn open_vent(&mut self, cm: f32) -> f32 {
        self.vent_cm = cm.clamp(0.0, 100.0);
        self.vent_cm
    }

    /// Read the temperature in degrees Celsius.
    #[tool]
    fn read_temperature(&mut self) -> f32 {
        self.readings += 1;
        self.celsius
    }
}
