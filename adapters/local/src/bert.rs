//! The BERT encoder: tokens in, one vector for each out.

use bespeak::Result;
use candle_core::{Device, Module, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, Linear};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::Source;
use crate::error::{Computed, unreadable, unusable};
use crate::weights::Weights;

#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) hidden_size: usize,
    pub(crate) max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f64,
    hidden_act: String,
    position_embedding_type: Option<String>,
}

pub(crate) struct Bert {
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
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
    pub(crate) fn read(source: &Source, role: &str) -> Result<Self> {
        let config: Self = source.config(role, &["bert"])?;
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
    pub(crate) fn load(config: &Config, weights: &Weights) -> Result<Self> {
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
        let linear = |name: &str, outputs, inputs| {
            linear(weights, &format!("{root}{name}"), outputs, inputs)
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
        Ok(Self {
            words: table("word_embeddings", config.vocab_size)?,
            positions,
            segments,
            norm: norm("embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_>>()?,
            heads: config.num_attention_heads,
        })
    }

    /// `segments` says of each token whether it is of the first text or the second.
    pub(crate) fn encode(&self, tokens: &[u32], segments: &[u32]) -> candle_core::Result<Tensor> {
        let count = tokens.len();
        let words = self.words.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
        let segments = (self.segments).embedding(&Tensor::new(segments, &Device::Cpu)?)?;
        let places = (self.positions.narrow(0, 0, count)? + segments)?;
        let mut states = self.norm.forward(&(words + places)?)?;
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

pub(crate) fn linear(
    weights: &Weights,
    name: &str,
    outputs: usize,
    inputs: usize,
) -> Result<Linear> {
    let matrix = weights.floats(&format!("{name}.weight"), &[outputs, inputs])?;
    let bias = weights.floats(&format!("{name}.bias"), &[outputs])?;
    Ok(Linear::new(matrix, Some(bias)))
}

/// It neither pads nor cuts, and reads the name of a special token as text.
pub(crate) fn tokenizer(source: &Source) -> Result<Tokenizer> {
    let path = source.file("tokenizer.json")?;
    let mut tokenizer = Tokenizer::from_file(&path).map_err(|e| unreadable(&path, e))?;
    tokenizer.set_encode_special_tokens(true);
    tokenizer.with_padding(None);
    tokenizer.with_truncation(None).computed()?;
    Ok(tokenizer)
}

/// How many `tokens` the model claims to read at once, if that is enough to work with.
pub(crate) fn window(source: &Source, tokens: usize) -> Result<usize> {
    match tokens {
        8.. => Ok(tokens),
        _ => Err(unusable(format_args!(
            "cannot run {source}: it claims to read only {tokens} tokens"
        ))),
    }
}
