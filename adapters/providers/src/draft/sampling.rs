use core::fmt::Display;

use bespeak::Parameters;
use bespeak::model::Effort;

use crate::json::Writer;

/// A format's key for each parameter. An empty key means that it has no such parameter.
pub(crate) struct Sampling {
    pub(crate) temperature: &'static str,
    pub(crate) top_p: &'static str,
    pub(crate) top_k: &'static str,
    pub(crate) frequency_penalty: &'static str,
    pub(crate) presence_penalty: &'static str,
    pub(crate) max_tokens: &'static str,
    pub(crate) seed: &'static str,
    pub(crate) stop: &'static str,
}

impl Sampling {
    /// The keys that most formats use, which are also the names of the parameters.
    pub(crate) const USUAL: Self = Sampling {
        temperature: "temperature",
        top_p: "top_p",
        top_k: "top_k",
        frequency_penalty: "frequency_penalty",
        presence_penalty: "presence_penalty",
        max_tokens: "max_tokens",
        seed: "seed",
        stop: "stop",
    };

    /// Writes the parameters that are set, and refuses those that the format lacks.
    pub(crate) fn write(&self, out: &mut Writer<'_>, set: &Parameters) {
        let usual = &Self::USUAL;
        let [temperature, top_p, frequency, presence] = set.fractions();
        out.fraction(self.temperature, usual.temperature, temperature);
        out.fraction(self.top_p, usual.top_p, top_p);
        out.whole(self.top_k, usual.top_k, set.top_k());
        out.fraction(self.frequency_penalty, usual.frequency_penalty, frequency);
        out.fraction(self.presence_penalty, usual.presence_penalty, presence);
        out.whole(self.max_tokens, usual.max_tokens, set.max_tokens());
        out.whole(self.seed, usual.seed, set.seed());
        if set.stop().next().is_some() {
            out.parameter(self.stop, usual.stop).array();
            for text in set.stop() {
                out.string(text);
            }
            out.end_array();
        }
    }
}

impl Writer<'_> {
    fn fraction(&mut self, key: &str, name: &str, value: Option<(f32, &dyn Display)>) {
        match value {
            Some((value, json)) if value.is_finite() => {
                self.parameter(key, name).display(json);
            }
            Some(_) => self.unsupported("a parameter that is not a finite number"),
            None => {}
        }
    }

    fn whole(&mut self, key: &str, name: &str, value: Option<u32>) {
        if let Some(value) = value {
            self.parameter(key, name).display(&value);
        }
    }

    fn parameter(&mut self, key: &str, name: &str) -> &mut Self {
        if key.is_empty() {
            self.unsupported(name);
        }
        self.key(key)
    }
}

pub(crate) fn effort_name(effort: Effort) -> &'static str {
    match effort {
        Effort::None => "none",
        Effort::Low => "low",
        Effort::Medium => "medium",
        _ => "high",
    }
}
