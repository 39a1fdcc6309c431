//! One long conversation, with every feature that changes what a request holds.

use bespeak::Parameters;
use bespeak::memory::Memory;
use bespeak::model::Effort;
use hosted_tests::StandIn;
use hosted_tests::models::{ALL, GROQ, Model};

use crate::desk::{Desk, PAID, desk, say};

const EFFORTS: [Option<Effort>; 3] = [None, Some(Effort::None), Some(Effort::High)];

fn converse(desk: &dyn Desk, memory: &Memory) {
    assert_eq!(say(desk, "Good morning. #hello"), "Hello.");
    assert_eq!(say(desk, "What do I owe? #fee"), PAID);
    assert_eq!(
        say(desk, "How long do you keep things? #rule"),
        "Thirty days."
    );
    assert_eq!(desk.parcel("a", "And this one? #parcel").unwrap().kilos, 3);
    assert_eq!(say(desk, "Say nothing. #silent"), "");
    assert_eq!(desk.parcel_alone("a", "This? #parcel").unwrap().kilos, 3);
    assert_eq!(say(desk, "Still nothing. #mute"), "");
    assert_eq!(desk.weigh("a", "Look first. #weigh").unwrap().kilos, 3);
    let settled = memory.flow("a", "Let us finish. #flow", |flow| {
        assert_eq!(desk.classify(flow, "What is it? #count")?.kilos, 3);
        desk.settle(flow, "Take my money. #fee")
    });
    assert_eq!(settled.unwrap(), PAID);
    assert_eq!(say(desk, "One more day. #botch"), "4 euros");
    assert_eq!(say(desk, "And the rest? #fee"), PAID);
}

/// Holds the conversation with each model and then with the next, and returns the refusals of each.
fn run(
    name: fn(&Model) -> &'static str,
    effort: Option<Effort>,
    is_streamed: bool,
) -> Vec<(Model, Vec<&'static str>)> {
    let parameters = effort.map_or(Parameters::new(), |it| {
        Parameters::new().with_reasoning_effort(it)
    });
    let memory = Memory::in_process().last_messages(12);
    let can = |model: &Model| effort != Some(Effort::High) || !model.name.starts_with("gpt-4");
    let outcomes = ALL.into_iter().filter(can).map(|model| {
        println!("{model:?}, {effort:?}, streamed: {is_streamed}");
        let server = StandIn::start(model);
        let client = server.client(name(&model));
        converse(
            &*desk(client, &memory, parameters.clone(), is_streamed),
            &memory,
        );
        (model, server.refusals())
    });
    outcomes.collect()
}

fn known_models_are_never_refused(is_streamed: bool) {
    for effort in EFFORTS {
        for (model, refusals) in run(|model| model.name, effort, is_streamed) {
            // Nothing is in the table for Groq, which serves other makers' models.
            let is_learned = model.host == GROQ.host && effort == Some(Effort::None);
            assert_eq!(
                refusals.len(),
                usize::from(is_learned),
                "{model:?}: {refusals:?}"
            );
        }
    }
}

fn unknown_models_are_refused_once_for_each_reason(is_streamed: bool) {
    let mut total = 0;
    for effort in EFFORTS {
        for (model, mut refusals) in run(|_| "our-deployment", effort, is_streamed) {
            let count = refusals.len();
            refusals.sort_unstable();
            refusals.dedup();
            assert_eq!(refusals.len(), count, "{model:?}: {refusals:?}");
            total += count;
        }
    }
    assert!(total > 20, "the stand-ins have stopped refusing");
}

#[test]
fn known_models_plain() {
    known_models_are_never_refused(false);
}

#[test]
fn known_models_streamed() {
    known_models_are_never_refused(true);
}

#[test]
fn unknown_models_plain() {
    unknown_models_are_refused_once_for_each_reason(false);
}

#[test]
fn unknown_models_streamed() {
    unknown_models_are_refused_once_for_each_reason(true);
}
