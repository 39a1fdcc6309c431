//! Pooling, windows and prefixes, on a BERT that is only its table of words.

use std::collections::BTreeMap;
use std::fs;

use bespeak::Result;
use bespeak::retrieval::{Purpose, embed};
use bespeak_local::LocalEmbedder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::tiny::write_tensors;

/// Embeds `a` and `b` at right angles to each other, and reads eight words at a time.
pub(crate) fn load(extra_files: &[(&str, Value)]) -> Result<LocalEmbedder> {
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12,
        "vocab_size": 2, "type_vocab_size": 1, "max_position_embeddings": 8,
        "hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1,
    });
    let tokenizer = json!({
        "pre_tokenizer": { "type": "Whitespace" },
        "model": { "type": "WordLevel", "vocab": { "a": 0, "b": 1 }, "unk_token": "a" },
    });
    let words = vec![1.0, -1.0, 0.0, 0.0, 0.0, 0.0, 1.0, -1.0];
    let tensors = [
        ("word_embeddings.weight", (vec![2, 4], words)),
        ("position_embeddings.weight", (vec![8, 4], vec![0.0; 32])),
        ("token_type_embeddings.weight", (vec![1, 4], vec![0.0; 4])),
        ("LayerNorm.weight", (vec![4], vec![1.0; 4])),
        ("LayerNorm.bias", (vec![4], vec![0.0; 4])),
    ];
    let tensors = tensors.map(|(name, tensor)| (format!("embeddings.{name}"), tensor));

    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("pool")).unwrap();
    write_tensors(&path("model.safetensors"), &BTreeMap::from(tensors));
    let files = [("config.json", config), ("tokenizer.json", tokenizer)];
    for (name, value) in files.iter().chain(extra_files) {
        fs::write(folder.path().join(name), value.to_string()).unwrap();
    }
    LocalEmbedder::load(folder.path())
}

/// The percentage of `b` in the vector of `text`.
fn share_of_b(embedder: &LocalEmbedder, purpose: Purpose, text: &str) -> u32 {
    let vector = &embed(embedder, purpose, &[text]).unwrap()[0];
    assert!((vector.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
    (100.0 * vector[2] / (vector[0] + vector[2])).round() as u32
}

fn pooled_by(mode: &str) -> [(&'static str, Value); 2] {
    let module = json!({ "path": "pool", "type": "sentence_transformers.models.Pooling" });
    let pooling = json!({ format!("pooling_mode_{mode}"): true });
    [
        ("modules.json", json!([module])),
        ("pool/config.json", pooling),
    ]
}

#[test]
fn words_beyond_the_first_window_count_as_much_as_the_others() {
    let text = "a ".repeat(15) + &"b ".repeat(5);
    assert_eq!(
        share_of_b(&load(&[]).unwrap(), Purpose::Document, &text),
        25
    );
}

#[test]
fn pooling_is_the_models_own() {
    let share = |mode| share_of_b(&load(&pooled_by(mode)).unwrap(), Purpose::Query, "b a");
    assert_eq!([share("mean_tokens"), share("cls_token")], [50, 100]);

    let error = load(&pooled_by("max_tokens")).unwrap_err().to_string();
    assert!(error.ends_with(r#"the pooling ["max_tokens"]"#), "{error}");
    let dense = ("modules.json", json!([{ "path": "2", "type": "Dense" }]));
    let error = load(&[dense]).unwrap_err().to_string();
    assert!(error.ends_with("the module Dense"), "{error}");
}

#[test]
fn prefixes_follow_the_purpose() {
    let shares = |embedder: &LocalEmbedder| {
        [Purpose::Query, Purpose::Document].map(|purpose| share_of_b(embedder, purpose, "a"))
    };
    let prompts = json!({ "prompts": { "query": "b " } });
    let embedder = load(&[("config_sentence_transformers.json", prompts)]).unwrap();
    assert_eq!(shares(&embedder), [50, 0]);
    assert_eq!(shares(&embedder.with_prefixes("", "b b b ")), [0, 75]);
}
