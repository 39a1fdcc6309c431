//! The Llama network: tokens in, the scores of the next token out.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod config;
mod linear;
mod sequence;

use bespeak::Result;
use bespeak::cancel::Cancel;
use candle_core::{DType, Device, Module, Tensor};
use candle_nn::ops::rms_norm;
use candle_nn::rotary_emb::rope;

pub(crate) use self::config::Config;
use self::linear::Linear;
use self::sequence::Layout;
pub(crate) use self::sequence::{PrefixCache, Sequence};
use crate::error::Computed;
use crate::weights::Weights;

/// Prompts are read this many tokens at a time, which bounds the scratch memory.
const BATCH: usize = 96;

pub(crate) struct Llama {
    embeddings: Tensor,
    layers: Vec<Layer>,
    norm: Tensor,
    head: Linear,
    frequencies: Vec<f64>,
    layout: Layout,
    epsilon: f32,
}

struct Layer {
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    feed_forward_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Llama {
    pub(crate) fn load(config: &Config, weights: &Weights) -> Result<Self> {
        let table = [config.vocab_size, config.hidden_size];
        let head = if config.tie_word_embeddings {
            "model.embed_tokens"
        } else {
            "lm_head"
        };
        candle_core::utils::with_threadpool(|| {
            Ok(Self {
                head: Linear::load(weights, head, table)?,
                embeddings: weights.stored("model.embed_tokens.weight", &table)?,
                layers: (0..config.num_hidden_layers)
                    .map(|index| Layer::load(config, weights, index))
                    .collect::<Result<_>>()?,
                norm: weights.floats("model.norm.weight", &[config.hidden_size])?,
                frequencies: config.rotary_frequencies()?,
                layout: Layout {
                    layers: config.num_hidden_layers,
                    heads: config.key_value_heads(),
                    head_size: config.head_size(),
                },
                epsilon: config.rms_norm_eps,
            })
        })
    }

    /// Appends `tokens`, at least one, to `sequence` and scores every token that could follow.
    pub(crate) fn predict(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Vec<f32>> {
        let start = sequence.tokens().len();
        // The work may move to a thread of the pool, which knows nothing of the caller's handle.
        let cancel = Cancel::current().unwrap_or_default();
        let scores = candle_core::utils::with_threadpool(|| {
            let mut last = None;
            for batch in tokens.chunks(BATCH) {
                cancel.check()?;
                let states = self.read(sequence, batch).computed()?;
                last = Some(states.narrow(0, batch.len() - 1, 1).computed()?);
            }
            let last = last
                .ok_or("there is no token to continue from")
                .computed()?;
            let last = rms_norm(&last, &self.norm, self.epsilon).computed()?;
            let scores = self.head.forward(&last);
            scores
                .and_then(|scores| scores.flatten_all()?.to_vec1())
                .computed()
        });
        if scores.is_err() {
            sequence.truncate(start);
        }
        scores
    }

    fn read(&self, sequence: &mut Sequence, tokens: &[u32]) -> candle_core::Result<Tensor> {
        let start = sequence.tokens().len();
        let ids = Tensor::new(tokens, &Device::Cpu)?;
        let mut states = self.embeddings.embedding(&ids)?.to_dtype(DType::F32)?;
        let cos = self.rotation(start, tokens.len(), f64::cos)?;
        let sin = self.rotation(start, tokens.len(), f64::sin)?;
        sequence.extend(tokens, self.layout);

        let size = self.layout.head_size;
        let by_head = |x: Tensor| {
            let x = x.reshape((1, tokens.len(), (), size))?;
            x.transpose(1, 2)?.contiguous()
        };
        let floats = |x: Tensor| x.flatten_all()?.to_vec1::<f32>();

        for (index, layer) in self.layers.iter().enumerate() {
            let x = rms_norm(&states, &layer.attention_norm, self.epsilon)?;
            let queries = floats(rope(&by_head(layer.query.forward(&x)?)?, &cos, &sin)?)?;
            let keys = floats(rope(&by_head(layer.key.forward(&x)?)?, &cos, &sin)?)?;
            let values = floats(by_head(layer.value.forward(&x)?)?)?;
            sequence.write(self.layout, index, start, &keys, &values);

            let x = attention::attend(sequence, self.layout, index, start, &queries);
            let x = Tensor::from_vec(x, ((), tokens.len(), size), &Device::Cpu)?;
            let x = x.transpose(0, 1)?.reshape((tokens.len(), ()))?;
            states = (states + layer.output.forward(&x)?)?;

            let x = rms_norm(&states, &layer.feed_forward_norm, self.epsilon)?;
            let x = (layer.gate.forward(&x)?.silu()? * layer.up.forward(&x)?)?;
            states = (states + layer.down.forward(&x)?)?;
        }
        Ok(states)
    }

    fn rotation(
        &self,
        start: usize,
        count: usize,
        wave: fn(f64) -> f64,
    ) -> candle_core::Result<Tensor> {
        let values = (start..start + count).flat_map(|position| {
            let frequencies = self.frequencies.iter();
            frequencies.map(move |frequency| wave(position as f64 * frequency) as f32)
        });
        Tensor::from_iter(values, &Device::Cpu)?.reshape((count, ()))
    }
}

impl Layer {
    fn load(config: &Config, weights: &Weights, index: usize) -> Result<Self> {
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        let queries = config.num_attention_heads * config.head_size();
        let keys = config.key_value_heads() * config.head_size();
        let path = |name| format!("model.layers.{index}.{name}");
        let norm = |name| weights.floats(&path(name), &[hidden]);
        let linear = |name, shape| Linear::load(weights, &path(name), shape);
        Ok(Self {
            attention_norm: norm("input_layernorm.weight")?,
            query: linear("self_attn.q_proj", [queries, hidden])?,
            key: linear("self_attn.k_proj", [keys, hidden])?,
            value: linear("self_attn.v_proj", [keys, hidden])?,
            output: linear("self_attn.o_proj", [hidden, queries])?,
            feed_forward_norm: norm("post_attention_layernorm.weight")?,
            gate: linear("mlp.gate_proj", [inner, hidden])?,
            up: linear("mlp.up_proj", [inner, hidden])?,
            down: linear("mlp.down_proj", [hidden, inner])?,
        })
    }
}
