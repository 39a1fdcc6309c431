//! The service and its tools. Nothing here knows that it runs on a microcontroller.

use bespeak::{Describe, Result, service, tools};
use heapless::String;
use serde::Deserialize;

#[service]
#[system("You look after a house. Answer in one short sentence.")]
pub trait Butler {
    #[user("Is this an Order, a Question or Chatter? {{message}}")]
    #[no_tools]
    fn intent(&self, message: &str) -> Result<Intent>;

    fn chat(&self, #[memory_id] who: &str, message: &str) -> Result<String<160>>;
}

#[derive(Deserialize, Describe)]
pub enum Intent {
    Order,
    Question,
    Chatter,
}

#[derive(Deserialize, Describe)]
enum Room {
    Kitchen,
    Bedroom,
}

#[derive(Deserialize, Describe)]
enum Heating {
    Off,
    Eco,
    Comfort,
}

pub struct House {
    pub light_percent: [u8; 2],
    pub celsius: [i16; 2],
    pub target_celsius: i16,
}

#[tools]
impl House {
    /// Dim the light in a room.
    #[tool]
    fn set_light(&mut self, room: Room, percent: u8) {
        self.light_percent[room as usize] = percent.min(100);
    }

    /// Set the heating, and get the temperature that it aims for.
    #[tool]
    fn set_heating(&mut self, mode: Heating) -> i16 {
        self.target_celsius = match mode {
            Heating::Off => 5,
            Heating::Eco => 17,
            Heating::Comfort => 21,
        };
        self.target_celsius
    }

    /// Read a room's temperature in degrees Celsius.
    #[tool]
    fn read_temperature(&mut self, room: Room) -> i16 {
        self.celsius[room as usize]
    }
}
