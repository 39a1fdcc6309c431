//! The network and its cache, held against a plain implementation.

use std::thread;

use serde_json::json;

use crate::tiny::{BEGIN, END, Tiny};
use crate::{ask, at_most, reference};

/// Longer than a batch and than several pages of the cache.
const QUESTION: &str = "I left a black umbrella with a wooden handle on the 8:15 from the airport, \
    somewhere near the luggage rack.";

/// Checks that each token of a reply is the reference's best, or as good within rounding.
fn agrees_with_reference(tiny: &Tiny, frequencies: &[f32]) {
    let reply = ask(&tiny.load().unwrap(), QUESTION, at_most(24));
    let bytes = |text: &str| text.bytes().map(usize::from).collect::<Vec<_>>();
    let (user, assistant) = (bytes(&format!("user\n{QUESTION}")), bytes("assistant\n"));
    let prompt = [vec![BEGIN], user, vec![END, BEGIN], assistant].concat();
    let written = bytes(reply.message().text());
    assert_eq!(reply.usage().input() as usize, prompt.len());
    assert_eq!(written.len(), 24);

    let scores = reference::scores(tiny, frequencies, &[&*prompt, &written].concat());
    for (token, scores) in written.iter().zip(&scores[prompt.len() - 1..]) {
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        assert!(
            best - scores[*token] < 0.15,
            "{} for {best}",
            scores[*token]
        );
    }
}

fn frequencies(pairs: usize) -> Vec<f32> {
    let frequency = |pair| 100_f32.powf(-(pair as f32) / pairs as f32);
    (0..pairs).map(frequency).collect()
}

#[test]
fn grouped_wide_and_odd_sized_heads_are_computed_correctly() {
    agrees_with_reference(&Tiny::shaped(1, 32, 4, 2), &frequencies(4));
    agrees_with_reference(&Tiny::shaped(2, 64, 1, 1), &frequencies(32));
    // These shapes take candle's quantised and plain products on every processor.
    agrees_with_reference(&Tiny::shaped(3, 40, 1, 1), &frequencies(20));
}

#[test]
fn biases_are_added() {
    let mut tiny = Tiny::random(4);
    tiny.config["model_type"] = json!("qwen2");
    for (name, size) in [("q", 32), ("k", 16), ("v", 16)] {
        let bias = (0..size).map(|index| (index as f32).sin()).collect();
        let name = format!("model.layers.0.self_attn.{name}_proj.bias");
        tiny.tensors.insert(name, (vec![size], bias));
    }
    agrees_with_reference(&tiny, &frequencies(4));
}

#[test]
fn positions_are_scaled_as_the_config_says() {
    let mut tiny = Tiny::random(5);
    tiny.config["rope_scaling"] = json!({ "type": "linear", "factor": 4.0 });
    agrees_with_reference(&tiny, &[0.25, 0.079_057, 0.025, 0.007_905_7]);

    tiny.config["rope_scaling"] = json!({
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 40,
    });
    // The wavelengths are 6.3 (kept), 19.9 (blended), 62.8 and 198.7 (stretched).
    agrees_with_reference(&tiny, &[1.0, 0.132_976, 0.0125, 0.003_952_8]);
}

#[test]
fn a_shared_prefix_is_read_once_and_changes_nothing() {
    let tiny = Tiny::random(6);
    let model = tiny.load().unwrap();
    let other = format!("{QUESTION} Or a cane.");
    let first = ask(&model, QUESTION, at_most(8));
    assert_eq!(first.usage().cached(), 0);

    ask(&model, "Something else entirely", at_most(1));
    let warm = ask(&model.clone(), &other, at_most(8));
    let cold = ask(&tiny.load().unwrap(), &other, at_most(8));
    assert_eq!(
        warm.usage().cached() as usize,
        1 + "user\n".len() + QUESTION.len()
    );
    assert_eq!(warm.message(), cold.message());

    // Continuing from the middle of a page has left the first sequence whole.
    let again = ask(&model, QUESTION, at_most(8));
    assert_eq!(again.usage().cached(), again.usage().input() - 1);
    assert_eq!(again.message(), first.message());
}

#[test]
fn the_cache_keeps_to_its_budget() {
    let page = 32 * 2 * 2 * 16 * size_of::<f32>();
    for (budget, cached) in [(0, 0), (2 * page + 1, 64)] {
        let model = Tiny::random(7).load().unwrap().with_cache_bytes(budget);
        ask(&model, QUESTION, at_most(1));
        assert_eq!(ask(&model, QUESTION, at_most(1)).usage().cached(), cached);
    }
}

#[test]
fn threads_get_the_replies_that_they_would_get_alone() {
    let tiny = Tiny::random(8);
    let shared = tiny.load().unwrap();
    thread::scope(|scope| {
        for question in ["Is it red?", "Is it blue?", "Is it green?"] {
            let (model, alone) = (shared.clone(), tiny.load().unwrap());
            scope.spawn(move || {
                let [a, b] = [model, alone].map(|model| ask(&model, question, at_most(12)));
                assert_eq!(a.message(), b.message());
            });
        }
    });
}
