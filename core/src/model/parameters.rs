#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};

use super::ToolChoice;
use crate::Label;

/// How a model samples. What is not set is left to the provider.
///
/// Those of a call override those of its method, which override those of the service.
///
/// ```
/// let terse = bespeak::Parameters::new().with_temperature(0.0).with_max_tokens(64);
/// assert_eq!(terse.max_tokens(), Some(64));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    temperature: Option<f32>,
    top_p: Option<f32>,
    top_k: Option<u32>,
    frequency_penalty: Option<f32>,
    presence_penalty: Option<f32>,
    max_tokens: Option<u32>,
    seed: Option<u32>,
    reasoning_effort: Option<Effort>,
    tool_choice: Option<ToolChoice<'static>>,
    model: Option<Label>,
    stop: Option<Stop>,
}

/// How long a reasoning model may think.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Not at all, where that can be turned off.
    None,
    /// Briefly.
    Low,
    /// For a while.
    Medium,
    /// At length.
    High,
}

#[derive(Clone, Debug, PartialEq)]
enum Stop {
    Static(&'static [&'static str]),
    #[cfg(feature = "alloc")]
    Owned(Vec<String>),
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident, $setter:ident: $type:ty;)*) => {
        $(
            $(#[$doc])*
            pub fn $name(&self) -> Option<$type> {
                self.$name
            }

            #[doc = concat!("Sets [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            #[must_use]
            pub fn $setter(mut self, $name: $type) -> Self {
                self.$name = Some($name);
                self
            }
        )*

        /// Takes over whatever `other` sets.
        pub fn merge(&mut self, other: &Self) {
            $(self.$name = other.$name.or(self.$name);)*
            self.model = other.model.clone().or(self.model.take());
            self.stop = other.stop.clone().or(self.stop.take());
        }
    };
}

impl Parameters {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    settings! {
        /// How random the choice of tokens is.
        temperature, with_temperature: f32;
        /// The share of probability from which tokens are drawn.
        top_p, with_top_p: f32;
        /// How many of the likeliest tokens are drawn from.
        top_k, with_top_k: u32;
        /// The penalty on a token for each time it has appeared.
        frequency_penalty, with_frequency_penalty: f32;
        /// The penalty on a token that has appeared at all.
        presence_penalty, with_presence_penalty: f32;
        /// The most tokens in one reply. A reply that is cut by it is an error.
        max_tokens, with_max_tokens: u32;
        /// The seed, for providers that can repeat a sample.
        seed, with_seed: u32;
        /// How long a reasoning model may think.
        reasoning_effort, with_reasoning_effort: Effort;
        /// Whether a tool must be called. A service forces only the first request of a turn, so
        /// that the model can then answer. Models read [`Request::tool_choice`](super::Request::tool_choice).
        tool_choice, with_tool_choice: ToolChoice<'static>;
    }

    /// Another model of the same provider, in place of the one that it was made with.
    pub fn model(&self) -> Option<&str> {
        self.model.as_ref().map(Label::as_str)
    }

    /// Sets [`model`](Self::model).
    #[must_use]
    pub fn with_model(mut self, name: impl Into<Label>) -> Self {
        self.model = Some(name.into());
        self
    }

    pub(super) fn forget_model(&mut self) {
        self.model = None;
    }

    /// Texts at which the model stops.
    pub fn stop(&self) -> impl Iterator<Item = &str> + Clone {
        (0..).map_while(|index| match self.stop.as_ref()? {
            Stop::Static(texts) => texts.get(index).copied(),
            #[cfg(feature = "alloc")]
            Stop::Owned(texts) => texts.get(index).map(String::as_str),
        })
    }

    /// Sets [`stop`](Self::stop).
    #[must_use]
    pub fn with_stop(mut self, texts: &'static [&'static str]) -> Self {
        self.stop = Some(Stop::Static(texts));
        self
    }

    /// Sets [`stop`](Self::stop) to texts that are known only at run time.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn with_owned_stop(mut self, texts: Vec<String>) -> Self {
        self.stop = Some(Stop::Owned(texts));
        self
    }
}

impl AsRef<Parameters> for Parameters {
    fn as_ref(&self) -> &Self {
        self
    }
}
