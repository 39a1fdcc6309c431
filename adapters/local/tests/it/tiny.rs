//! Models small enough to make up: real files that go through the real code.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bespeak::Result;
use bespeak_local::LocalModel;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Each byte is the token of its own value. Control tokens and scripted pieces follow.
pub(crate) const BEGIN: usize = 256;
pub(crate) const END: usize = 257;
const FIRST_PIECE: usize = 258;
const VOCABULARY: usize = 288;

pub(crate) const TEMPLATE: &str = "{% for message in messages %}\
    {{ '<|begin|>' + message.role + '\\n' + message.content.strip() + '<|end|>' }}\
    {% endfor %}{{ '<|begin|>assistant\\n' }}";

pub(crate) struct Tiny {
    pub(crate) config: Value,
    pub(crate) tokenizer_config: Value,
    pub(crate) tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
    pieces: Vec<Vec<u8>>,
}

impl Tiny {
    /// Babbles in printable ASCII.
    pub(crate) fn random(seed: u64) -> Self {
        Self::shaped(seed, 32, 4, 2)
    }

    pub(crate) fn shaped(seed: u64, hidden: usize, heads: usize, key_heads: usize) -> Self {
        let mut tiny = Self {
            config: json!({
                "model_type": "llama",
                "vocab_size": VOCABULARY,
                "hidden_size": hidden,
                "intermediate_size": 32,
                "num_hidden_layers": 2,
                "num_attention_heads": heads,
                "num_key_value_heads": key_heads,
                "max_position_embeddings": 2048,
                "rms_norm_eps": 1e-5,
                "rope_theta": 100.0,
            }),
            tokenizer_config: json!({ "chat_template": TEMPLATE, "eos_token": "<|end|>" }),
            tensors: BTreeMap::new(),
            pieces: Vec::new(),
        };
        let mut random = SmallRng::seed_from_u64(seed);
        let mut add = |name: &str, shape: &[usize]| {
            let range = if shape.len() == 1 {
                0.5..1.5
            } else {
                -0.4..0.4
            };
            let values = (0..shape.iter().product()).map(|_| random.random_range(range.clone()));
            let tensor = (shape.to_vec(), values.collect());
            tiny.tensors.insert(format!("{name}.weight"), tensor);
        };
        let keys = hidden / heads * key_heads;
        add("model.embed_tokens", &[VOCABULARY, hidden]);
        add("model.norm", &[hidden]);
        add("lm_head", &[VOCABULARY, hidden]);
        for layer in 0..2 {
            let path = |name| format!("model.layers.{layer}.{name}");
            add(&path("input_layernorm"), &[hidden]);
            add(&path("self_attn.q_proj"), &[hidden, hidden]);
            add(&path("self_attn.k_proj"), &[keys, hidden]);
            add(&path("self_attn.v_proj"), &[keys, hidden]);
            add(&path("self_attn.o_proj"), &[hidden, hidden]);
            add(&path("post_attention_layernorm"), &[hidden]);
            add(&path("mlp.gate_proj"), &[32, hidden]);
            add(&path("mlp.up_proj"), &[32, hidden]);
            add(&path("mlp.down_proj"), &[hidden, 32]);
        }
        for (token, row) in tiny.values("lm_head.weight").chunks_mut(hidden).enumerate() {
            if !(32..127).contains(&token) {
                row.fill(0.0);
            }
        }
        tiny
    }

    /// Says `pieces`, a token each, whatever it is asked: its layers do nothing, and each
    /// token points to the next.
    pub(crate) fn saying(pieces: &[&[u8]]) -> Self {
        let mut tiny = Self::random(0);
        for (name, (_, values)) in &mut tiny.tensors {
            values.fill(if name.contains("norm") { 1.0 } else { 0.0 });
        }
        let embeddings = tiny.values("model.embed_tokens.weight");
        for (token, row) in embeddings.chunks_mut(32).enumerate() {
            row[token.saturating_sub(FIRST_PIECE - 1)] = 1.0;
        }
        let tokens = (FIRST_PIECE..).take(pieces.len()).chain([END]);
        for (step, token) in tokens.enumerate() {
            tiny.values("lm_head.weight")[token * 32 + step] = 5.0;
        }
        tiny.pieces = pieces.iter().map(|piece| piece.to_vec()).collect();
        tiny
    }

    pub(crate) fn values(&mut self, name: &str) -> &mut [f32] {
        &mut self.tensors.get_mut(name).unwrap().1
    }

    pub(crate) fn load(&self) -> Result<LocalModel> {
        LocalModel::load(self.folder().path())
    }

    pub(crate) fn folder(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let write = |name, value: &Value| {
            fs::write(folder.path().join(name), value.to_string()).unwrap();
        };
        write("config.json", &self.config);
        write("tokenizer_config.json", &self.tokenizer_config);
        write("tokenizer.json", &self.tokenizer());
        write_tensors(&folder.path().join("model.safetensors"), &self.tensors);
        folder
    }

    fn tokenizer(&self) -> Value {
        let bytes = (0..=255).map(|byte| (spell(&[byte]), usize::from(byte)));
        let controls = [("<|begin|>", BEGIN), ("<|end|>", END)];
        let pieces = self.pieces.iter().map(|piece| spell(piece));
        let vocabulary: BTreeMap<String, usize> = bytes
            .chain(controls.map(|(text, id)| (text.to_owned(), id)))
            .chain(pieces.zip(FIRST_PIECE..))
            .collect();
        let byte_level =
            json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false });
        json!({
            "added_tokens": controls.map(|(content, id)| json!({
                "id": id, "content": content, "special": true,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            })),
            "pre_tokenizer": byte_level,
            "decoder": byte_level,
            "model": { "type": "BPE", "vocab": vocabulary, "merges": [] },
        })
    }
}

pub(crate) fn write_tensors<'a>(
    path: &Path,
    tensors: impl IntoIterator<Item = (&'a String, &'a (Vec<usize>, Vec<f32>))>,
) {
    let bytes =
        |values: &[f32]| -> Vec<u8> { values.iter().flat_map(|v| v.to_le_bytes()).collect() };
    let tensors: Vec<_> = (tensors.into_iter())
        .map(|(name, (shape, values))| (name, shape, bytes(values)))
        .collect();
    let views = tensors.iter().map(|(name, shape, bytes)| {
        let view = TensorView::new(safetensors::Dtype::F32, shape.to_vec(), bytes);
        (name, view.unwrap())
    });
    fs::write(path, safetensors::serialize(views, None).unwrap()).unwrap();
}

/// Byte-level tokenizers spell unprintable bytes with the characters from U+0100 on.
fn spell(bytes: &[u8]) -> String {
    let printable = |byte: &u8| matches!(byte, 33..=126 | 161..=172 | 174..=255);
    let character = |byte: &u8| {
        if printable(byte) {
            return char::from(*byte);
        }
        let earlier = (0..*byte).filter(|byte| !printable(byte)).count();
        char::from_u32(256 + earlier as u32).unwrap()
    };
    bytes.iter().map(character).collect()
}
