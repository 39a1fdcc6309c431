//! The BERT encoder: tokens in, one vector for each out.

use bespeak::Result;
use candle_core::{Device, Module, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, Linear};
use serde::Deserialize;

use crate::Source;
use crate::error::{Computed, unusable};
use crate::weights::Weights;

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) hidden_size: usize,
    pub(super) max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f64,
    hidden_act: String,
    position_embedding_type: Option<String>,
}

pub(super) struct Bert {
    words: Tensor,
    /// Includes the first segment's embedding, since a text is always one segment.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    attention_norm: LayerNorm,
    up: Linear,
    down: Linear,
    feed_forward_norm: LayerNorm,
}

impl Config {
    pub(super) fn read(source: &Source) -> Result<Self> {
        let config: Self = source.config("an embedder", &["bert"])?;
        let positions = config.position_embedding_type.as_deref();
        let reason = if config.hidden_act != "gelu" {
            format!("its activation is `{}`, not `gelu`", config.hidden_act)
        } else if let Some(kind) = positions.filter(|kind| *kind != "absolute") {
            format!("its positions are `{kind}`, not `absolute`")
        } else if config.hidden_size.checked_rem(config.num_attention_heads) != Some(0) {
            "the sizes in its config.json do not describe a network".to_owned()
        } else {
            return Ok(config);
        };
        Err(unusable(format_args!("cannot run {source}: {reason}")))
    }
}

impl Bert {
    pub(super) fn load(config: &Config, weights: &Weights) -> Result<Self> {
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        let nested = weights.contains("bert.embeddings.word_embeddings.weight");
        let root = if nested { "bert." } else { "" };
        let get = |name: &str, part, shape: &[usize]| {
            weights.floats(&format!("{root}{name}.{part}"), shape)
        };
        let table = |name, rows| get(&format!("embeddings.{name}"), "weight", &[rows, hidden]);
        let norm = |name: &str| -> Result<_> {
            let (scale, bias) = (
                get(name, "weight", &[hidden])?,
                get(name, "bias", &[hidden])?,
            );
            Ok(LayerNorm::new(scale, bias, config.layer_norm_eps))
        };
        let linear = |name: &str, outputs, inputs| -> Result<_> {
            let matrix = get(name, "weight", &[outputs, inputs])?;
            Ok(Linear::new(matrix, Some(get(name, "bias", &[outputs])?)))
        };
        let layer = |index| -> Result<_> {
            let path = |name| format!("encoder.layer.{index}.{name}");
            Ok(Layer {
                query: linear(&path("attention.self.query"), hidden, hidden)?,
                key: linear(&path("attention.self.key"), hidden, hidden)?,
                value: linear(&path("attention.self.value"), hidden, hidden)?,
                output: linear(&path("attention.output.dense"), hidden, hidden)?,
                attention_norm: norm(&path("attention.output.LayerNorm"))?,
                up: linear(&path("intermediate.dense"), inner, hidden)?,
                down: linear(&path("output.dense"), hidden, inner)?,
                feed_forward_norm: norm(&path("output.LayerNorm"))?,
            })
        };

        let positions = table("position_embeddings", config.max_position_embeddings)?;
        let segments = table("token_type_embeddings", config.type_vocab_size)?;
        let segment = segments.get(0).computed()?;
        Ok(Self {
            words: table("word_embeddings", config.vocab_size)?,
            positions: positions.broadcast_add(&segment).computed()?,
            norm: norm("embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_>>()?,
            heads: config.num_attention_heads,
        })
    }

    pub(super) fn encode(&self, tokens: &[u32]) -> candle_core::Result<Tensor> {
        let count = tokens.len();
        let words = self.words.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
        let mut states = (self.norm).forward(&(words + self.positions.narrow(0, 0, count)?)?)?;
        for layer in &self.layers {
            let by_head = |linear: &Linear| {
                let x = linear.forward(&states)?.reshape((count, self.heads, ()))?;
                x.transpose(0, 1)?.contiguous()
            };
            let (queries, keys) = (by_head(&layer.query)?, by_head(&layer.key)?);
            let scores = (queries.matmul(&keys.t()?)? / (keys.dim(2)? as f64).sqrt())?;
            let x = softmax_last_dim(&scores)?.matmul(&by_head(&layer.value)?)?;
            let x = (layer.output).forward(&x.transpose(0, 1)?.reshape((count, ()))?)?;
            states = layer.attention_norm.forward(&(x + states)?)?;

            let x = (layer.down).forward(&layer.up.forward(&states)?.gelu_erf()?)?;
            states = layer.feed_forward_norm.forward(&(x + states)?)?;
        }
        Ok(states)
    }
}
