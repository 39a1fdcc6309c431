#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};
use core::fmt::{self, Display};

use super::ToolChoice;
use crate::{Label, json};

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
    temperature: Option<Fraction>,
    top_p: Option<Fraction>,
    top_k: Option<u32>,
    frequency_penalty: Option<Fraction>,
    presence_penalty: Option<Fraction>,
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

/// A float with the code that writes it, so that a program that sets none does not link that code.
#[derive(Clone, Copy)]
struct Fraction {
    value: f32,
    write: fn(f32, &mut fmt::Formatter<'_>) -> fmt::Result,
}

impl Fraction {
    fn new(value: f32) -> Self {
        Self {
            value,
            write: |value, f| Display::fmt(&json::value(&value), f),
        }
    }

    fn value(self) -> f32 {
        self.value
    }
}

impl Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.write)(self.value, f)
    }
}

impl PartialEq for Fraction {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl fmt::Debug for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.value, f)
    }
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident, $setter:ident: $type:ty $(as $stored:ident)?;)*) => {
        $(
            $(#[$doc])*
            pub fn $name(&self) -> Option<$type> {
                self.$name$(.map($stored::value))?
            }

            #[doc = concat!("Sets [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            #[must_use]
            pub fn $setter(mut self, $name: $type) -> Self {
                $(let $name = $stored::new($name);)?
                self.$name = Some($name);
                self
            }
        )*

        /// Takes over whatever `other` sets.
        #[inline(never)]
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
        temperature, with_temperature: f32 as Fraction;
        /// The share of probability from which tokens are drawn.
        top_p, with_top_p: f32 as Fraction;
        /// How many of the likeliest tokens are drawn from.
        top_k, with_top_k: u32;
        /// The penalty on a token for each time it has appeared.
        frequency_penalty, with_frequency_penalty: f32 as Fraction;
        /// The penalty on a token that has appeared at all.
        presence_penalty, with_presence_penalty: f32 as Fraction;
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

    /// The temperature, `top_p` and the two penalties, each with its JSON, for `bespeak-providers`.
    #[doc(hidden)]
    pub fn fractions(&self) -> [Option<(f32, &dyn Display)>; 4] {
        let fractions = [
            &self.temperature,
            &self.top_p,
            &self.frequency_penalty,
            &self.presence_penalty,
        ];
        fractions.map(|fraction| {
            fraction
                .as_ref()
                .map(|set| (set.value, set as &dyn Display))
        })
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
