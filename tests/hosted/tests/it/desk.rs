//! The service that the tests use.

use bespeak::memory::{Flow, Memory};
use bespeak::retrieval::{self, PassageRef};
use bespeak::{Describe, Event, Listener, Model, Outcome, Parameters, Result, service, tools};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, Describe)]
pub(crate) struct Parcel {
    pub(crate) kilos: u8,
    pub(crate) label: Option<String>,
}

#[service]
#[system("You run the lost-and-found desk.")]
pub(crate) trait Desk {
    fn chat(&self, #[memory_id] id: &str, message: &str) -> Result<Outcome<String>>;

    fn parcel(&self, #[memory_id] id: &str, message: &str) -> Result<Parcel>;

    #[no_tools]
    #[system("You weigh parcels.")]
    fn parcel_alone(&self, #[memory_id] id: &str, message: &str) -> Result<Parcel>;

    #[answer(tool)]
    fn weigh(&self, #[memory_id] id: &str, message: &str) -> Result<Parcel>;

    #[no_tools]
    #[answer(tool)]
    fn classify(&self, #[memory_id] flow: &Flow, message: &str) -> Result<Parcel>;

    fn settle(&self, #[memory_id] flow: &Flow, message: &str) -> Result<String>;
}

/// The same methods, streamed.
#[service]
#[system("You run the lost-and-found desk.")]
pub(crate) trait LiveDesk {
    fn chat(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Outcome<String>>;

    fn parcel(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Parcel>;

    #[no_tools]
    #[system("You weigh parcels.")]
    fn parcel_alone(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Parcel>;

    #[answer(tool)]
    fn weigh(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Parcel>;

    #[no_tools]
    #[answer(tool)]
    fn classify(
        &self,
        #[memory_id] flow: &Flow,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Parcel>;

    fn settle(
        &self,
        #[memory_id] flow: &Flow,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<String>;
}

pub(crate) struct Till;

#[tools]
impl Till {
    /// What it costs to keep an item.
    #[tool]
    fn fee(&self, days: u8) -> String {
        format!("{} euros", days * 4)
    }

    /// Takes a payment.
    #[tool]
    fn pay(&self, euros: u32, note: Option<&str>) -> String {
        format!("paid {euros}{}", note.unwrap_or(""))
    }
}

/// Builds either service, since their builders have different types.
macro_rules! build {
    ($service:ty, $model:expr, $memory:expr, $parameters:expr) => {
        <$service>::builder($model)
            .memory($memory.clone())
            .parameters($parameters)
            .tools(Till)
            .retriever(retrieval::from_fn(|search| {
                if search.question().contains("#rule") {
                    search.push(PassageRef::new("Items are kept for thirty days."))?;
                }
                Ok(())
            }))
            .output_guard(|answer| match answer.value::<Parcel>() {
                Some(Parcel { kilos: 0, .. }) => answer.ask_again("Nothing weighs nothing."),
                _ => Ok(()),
            })
            .build()
            .unwrap()
    };
}

pub(crate) fn desk(
    model: impl Model + Send + Sync + 'static,
    memory: &Memory,
    parameters: Parameters,
    is_streamed: bool,
) -> Box<dyn Desk> {
    match is_streamed {
        false => Box::new(build!(DeskService, model, memory, parameters)),
        true => Box::new(Streamed(build!(LiveDeskService, model, memory, parameters))),
    }
}

/// A desk with a memory of its own, that sets no parameters and does not stream.
pub(crate) fn plain_desk(model: impl Model + Send + Sync + 'static) -> Box<dyn Desk> {
    desk(model, &Memory::in_process(), Parameters::new(), false)
}

struct Streamed(LiveDeskService);

fn ignore(_: Event<'_>) {}

impl Desk for Streamed {
    /// It also checks that the listener was given the answer, and nothing else as text.
    fn chat(&self, id: &str, message: &str) -> Result<Outcome<String>> {
        let mut heard = String::new();
        let outcome = self
            .0
            .chat(id, message, &mut |event: Event<'_>| match event {
                Event::Text(text) => heard.push_str(text),
                Event::Withdrawn => heard.clear(),
                _ => {}
            })?;
        assert_eq!(&heard, outcome.value());
        Ok(outcome)
    }

    fn parcel(&self, id: &str, message: &str) -> Result<Parcel> {
        self.0.parcel(id, message, &mut ignore)
    }

    fn parcel_alone(&self, id: &str, message: &str) -> Result<Parcel> {
        self.0.parcel_alone(id, message, &mut ignore)
    }

    fn weigh(&self, id: &str, message: &str) -> Result<Parcel> {
        self.0.weigh(id, message, &mut ignore)
    }

    fn classify(&self, flow: &Flow, message: &str) -> Result<Parcel> {
        self.0.classify(flow, message, &mut ignore)
    }

    fn settle(&self, flow: &Flow, message: &str) -> Result<String> {
        self.0.settle(flow, message, &mut ignore)
    }
}

/// The answer to `#fee`.
pub(crate) const PAID: &str = "4 euros, 8 euros, paid 12";

#[track_caller]
pub(crate) fn say(desk: &dyn Desk, message: &str) -> String {
    desk.chat("a", message).unwrap().into_value()
}
