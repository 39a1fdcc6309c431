//! The service and its tools. Nothing here knows that it is awaited.

use core::cell::Cell;

use bespeak::{Describe, Result, service, tools};
use heapless::String;
use serde::Deserialize;

#[service]
#[system("You are a thermostat. Do what is wished, and report it.")]
pub trait Thermostat {
    fn adjust(&self, wish: &str) -> Result<Report>;
}

#[derive(Deserialize, Describe)]
pub struct Report {
    pub target_celsius: u8,
    /// One sentence for the display.
    pub note: String<96>,
}

/// In cells, so that other tasks can use it in the middle of a turn.
pub struct Heating {
    pub room_celsius: Cell<u8>,
    pub target_celsius: Cell<u8>,
}

#[tools]
impl Heating {
    /// Read the room's temperature in degrees Celsius.
    #[tool]
    fn read_temperature(&self) -> u8 {
        self.room_celsius.get()
    }

    /// Set the temperature to heat to.
    #[tool]
    fn set_target(&self, #[describe(min = 5, max = 28)] celsius: u8) {
        self.target_celsius.set(celsius);
    }
}
