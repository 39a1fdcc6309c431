//! Measures a real model on two sets of model-labelled messages. Do not tune the prompts on them.

#![cfg(feature = "local")]

use std::sync::LazyLock;

use bespeak_local::LocalModel;
use lost_and_found::{Clerk, Desk, Details, Intent};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    message: String,
    intent: Intent,
    /// Each label is the words that the field must contain, with `|` between alternatives.
    #[serde(flatten)]
    labels: Details,
}

fn fields(details: &Details) -> [Option<&str>; 4] {
    [
        &details.item,
        &details.colour,
        &details.place,
        &details.phone,
    ]
    .map(Option::as_deref)
}

fn agrees(value: Option<&str>, label: Option<&str>) -> bool {
    match (value, label) {
        (Some(value), Some(label)) => label.split('|').any(|words| value.contains(words)),
        (value, label) => value == label,
    }
}

#[test]
#[ignore = "needs the default model, a download of 3.4 GB; see docs/desk.md"]
fn on_everyday_messages() {
    measure("everyday", include_str!("messages.jsonl"));
}

#[test]
#[ignore = "needs the default model, a download of 3.4 GB; see docs/desk.md"]
fn on_harder_messages() {
    measure("harder", include_str!("harder-messages.jsonl"));
}

fn measure(set: &str, cases: &str) {
    static MODEL: LazyLock<LocalModel> =
        LazyLock::new(|| LocalModel::load(LocalModel::DEFAULT).unwrap());
    let clerk = Desk::open(MODEL.clone(), ":memory:").unwrap().clerk;
    let (mut intents, mut whole, mut reports, mut by_field) = (0, 0, 0, [0; 4]);
    let lines: Vec<&str> = cases.lines().collect();

    for line in &lines {
        let case: Case = serde_json::from_str(line).unwrap();
        let intent = clerk.intent(&case.message).unwrap();
        let mut right = intent == case.intent;
        intents += usize::from(right);
        let mut details = Details::default();
        if case.intent != Intent::Other {
            reports += 1;
            details = clerk
                .details(&case.message)
                .unwrap()
                .typed_in(&case.message);
            let pairs = fields(&details).into_iter().zip(fields(&case.labels));
            for (count, (value, label)) in by_field.iter_mut().zip(pairs) {
                *count += usize::from(agrees(value, label));
                right &= agrees(value, label);
            }
        }
        whole += usize::from(right);
        if !right {
            println!("{set}: wrong: {}\n  {intent:?} {details:?}", case.message);
        }
    }
    let total = lines.len();
    println!("{set}: intent: {intents} of {total}; everything: {whole} of {total}");
    println!("{set}: item, colour, place, phone: {by_field:?} of {reports}");
    assert!(intents * 3 >= total * 2, "most intents should be right");
}
