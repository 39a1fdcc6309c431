//! Folders that can be run, and what is said of those that cannot.

use std::fs;
use std::path::Path;

use bespeak::ErrorKind;
use bespeak_local::{LocalEmbedder, LocalModel};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::tiny::{Tiny, write_tensors};
use crate::{ask, at_most};

fn refusal(tiny: &Tiny, damage: impl FnOnce(&Path)) -> String {
    let folder = tiny.folder();
    damage(folder.path());
    let error = LocalModel::load(folder.path()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    let error = error
        .to_string()
        .replace(folder.path().to_str().unwrap(), "MODEL");
    error.replace('\\', "/")
}

fn refusal_of_config(key: &str, value: Value) -> String {
    let mut tiny = Tiny::random(1);
    tiny.config[key] = value;
    refusal(&tiny, |_| ())
}

#[test]
fn a_network_that_cannot_be_run_is_explained() {
    assert_snapshot!(refusal_of_config("model_type", json!("gpt2")), @"cannot run MODEL as a chat model: its architecture is `gpt2` (supported: llama, mistral, qwen2)");
    assert_snapshot!(refusal_of_config("hidden_act", json!("gelu")), @"cannot run MODEL: its activation is `gelu`, not `silu`");
    assert_snapshot!(refusal_of_config("num_attention_heads", json!(0)), @"cannot run MODEL: the sizes in its config.json do not describe a network");
    assert_snapshot!(refusal_of_config("rope_scaling", json!({ "type": "yarn" })), @"the rope scaling `yarn` is not supported; `linear` and `llama3` are");
    assert_snapshot!(refusal_of_config("quantization_config", json!({})), @"cannot run MODEL: it is already quantised; use the original weights");
    assert_snapshot!(refusal_of_config("intermediate_size", json!(64)), @"cannot run MODEL: `model.layers.0.mlp.gate_proj.weight` has the shape [32, 32], but config.json implies [64, 32]");
    assert_snapshot!(refusal_of_config("num_hidden_layers", json!(3)), @"cannot run MODEL: the weights have no tensor `model.layers.2.input_layernorm.weight`");
}

#[test]
fn missing_and_damaged_files_are_named() {
    let tiny = Tiny::random(1);
    let remove = |file| refusal(&tiny, |path| fs::remove_file(path.join(file)).unwrap());
    assert_snapshot!(remove("model.safetensors"), @"MODEL has no model.safetensors (GGUF, ONNX and PyTorch weights are not supported)");
    assert_snapshot!(remove("tokenizer_config.json"), @"MODEL has no chat template; choose an instruction-tuned model");

    let edit = |file, change: fn(Vec<u8>) -> Vec<u8>| {
        refusal(&tiny, |path| {
            let path = path.join(file);
            fs::write(&path, change(fs::read(&path).unwrap())).unwrap();
        })
    };
    assert_snapshot!(edit("model.safetensors", |bytes| bytes[..9000].to_vec()), @"cannot read MODEL/model.safetensors: it has 9000 bytes, but its header describes 125608");
    assert_snapshot!(edit("model.safetensors", |_| b"version https://git-lfs".to_vec()), @"cannot read MODEL/model.safetensors: it is not a safetensors file (a Git LFS pointer, perhaps)");
    assert_snapshot!(edit("config.json", |_| b"{".to_vec()), @"cannot read MODEL/config.json: EOF while parsing an object at line 1 column 1");
    assert_snapshot!(LocalModel::load("./nowhere").unwrap_err(), @"there is no folder ./nowhere");
}

#[test]
fn a_chat_model_is_not_an_embedder() {
    let error = LocalEmbedder::load(Tiny::random(1).folder().path()).unwrap_err();
    let reason = "as an embedder: its architecture is `llama` (supported: bert)";
    assert!(error.to_string().ends_with(reason), "{error}");
}

#[test]
fn weights_may_be_in_shards_but_only_inside_the_folder() {
    let tiny = Tiny::random(1);
    let shard = |folder: &Path, second: &str| {
        fs::remove_file(folder.join("model.safetensors")).unwrap();
        write_tensors(&folder.join("1.safetensors"), tiny.tensors.iter().take(9));
        write_tensors(&folder.join("2.safetensors"), tiny.tensors.iter().skip(9));
        let index = json!({ "weight_map": { "a": "1.safetensors", "b": second } });
        fs::write(
            folder.join("model.safetensors.index.json"),
            index.to_string(),
        )
        .unwrap();
    };
    let folder = tiny.folder();
    shard(folder.path(), "2.safetensors");
    let models = [tiny.load(), LocalModel::load(folder.path())];
    let [whole, sharded] = models.map(|model| ask(&model.unwrap(), "Hi", at_most(8)));
    assert_eq!(whole.message(), sharded.message());

    assert_snapshot!(refusal(&tiny, |folder| shard(folder, "../2.safetensors")), @"MODEL refers to `../2.safetensors`, which lies outside it");
}
