//! The parts of `config.json` that shape a Llama-family network.

use std::f64::consts::TAU;

use bespeak::Result;
use serde::Deserialize;

use crate::Source;
use crate::error::unusable;

/// These differ only in their biases, which the weights reveal, and in a sliding window.
const ARCHITECTURES: &[&str] = &["llama", "mistral", "qwen2"];

#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) vocab_size: usize,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) num_attention_heads: usize,
    pub(super) rms_norm_eps: f32,
    #[serde(default)]
    pub(super) tie_word_embeddings: bool,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    hidden_act: Option<String>,
    max_position_embeddings: usize,
    sliding_window: Option<usize>,
    use_sliding_window: Option<bool>,
    rope_theta: Option<f64>,
    rope_scaling: Option<Rope>,
    /// Version 5 of `transformers` writes this in place of the two fields above.
    rope_parameters: Option<Rope>,
}

#[derive(Clone, Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

impl Config {
    pub(crate) fn read(source: &Source) -> Result<Self> {
        let config: Self = source.config("a chat model", ARCHITECTURES)?;
        let refuse = |reason: &str| Err(unusable(format_args!("cannot run {source}: {reason}")));
        if let Some(activation) = config.hidden_act.as_deref().filter(|name| *name != "silu") {
            return refuse(&format!("its activation is `{activation}`, not `silu`"));
        }
        let sizes = [
            config.vocab_size,
            config.hidden_size,
            config.intermediate_size,
            config.num_hidden_layers,
            config.num_attention_heads,
            config.key_value_heads(),
            config.head_size(),
        ];
        if sizes.iter().any(|size| !(1..1 << 24).contains(size))
            || !config.head_size().is_multiple_of(2)
            || !(config.num_attention_heads).is_multiple_of(config.key_value_heads())
        {
            return refuse("the sizes in its config.json do not describe a network");
        }
        config.rotary_frequencies()?;
        Ok(config)
    }

    /// Within a sliding window, windowed and full attention are the same thing.
    pub(crate) fn context(&self) -> usize {
        let window = self.sliding_window;
        let window = window.filter(|_| self.use_sliding_window != Some(false));
        self.max_position_embeddings
            .min(window.unwrap_or(usize::MAX))
    }

    pub(super) fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub(super) fn head_size(&self) -> usize {
        self.head_dim
            .or(self.hidden_size.checked_div(self.num_attention_heads))
            .unwrap_or(0)
    }

    /// The angle by which each pair of a head's dimensions turns from one position to the next.
    pub(super) fn rotary_frequencies(&self) -> Result<Vec<f64>> {
        let rope = self.rope_parameters.as_ref().or(self.rope_scaling.as_ref());
        let rope = rope.cloned().unwrap_or_default();
        let theta = rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        let pairs = self.head_size() / 2;
        (0..pairs)
            .map(|pair| rope.scale(theta.powf(-(pair as f64) / pairs as f64)))
            .collect()
    }
}

impl Rope {
    fn scale(&self, frequency: f64) -> Result<f64> {
        let stretched = frequency / self.factor.unwrap_or(1.0);
        match self.rope_type.as_deref().or(self.r#type.as_deref()) {
            None | Some("default") => Ok(frequency),
            Some("linear") => Ok(stretched),
            // Slow waves are stretched, fast ones are kept, and those between are blended.
            Some("llama3") => {
                let low = self.low_freq_factor.unwrap_or(1.0);
                let high = self.high_freq_factor.unwrap_or(4.0);
                let trained = self.original_max_position_embeddings.unwrap_or(8192.0);
                let turns = trained * frequency / TAU;
                let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                Ok(kept * frequency + (1.0 - kept) * stretched)
            }
            Some(other) => Err(unusable(format_args!(
                "the rope scaling `{other}` is not supported; `linear` and `llama3` are"
            ))),
        }
    }
}
