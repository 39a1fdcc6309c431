//! Free text: streaming, stopping and sampling.

use std::collections::HashSet;
use std::ops::ControlFlow;

use bespeak::message::Message;
use bespeak::model::{Chat, FinishReason};
use bespeak::{ErrorKind, Event, Parameters};

use crate::tiny::Tiny;
use crate::{ask, at_most};

fn streamed(pieces: &[&[u8]], parameters: Parameters) -> Vec<String> {
    let model = Tiny::saying(pieces).load().unwrap();
    let mut texts = Vec::new();
    let mut listener = |event: Event<'_>| {
        if let Event::Text(text) = event {
            texts.push(text.to_owned());
        }
    };
    let messages = [Message::user("Hi")];
    let chat = Chat::new(&messages).with_parameters(parameters);
    let reply = chat.with_stream(&mut listener).send(&model).unwrap();
    assert_eq!(reply.finish_reason(), FinishReason::Stop);
    assert_eq!(reply.message().text(), texts.concat());
    texts
}

#[test]
fn text_streams_in_whole_characters() {
    let pieces: &[&[u8]] = &[b"An ", b"umbrella: \xE4", b"\xBC\x9E!"];
    assert_eq!(streamed(pieces, at_most(9)), ["An ", "umbrella: ", "伞!"]);
}

#[test]
fn a_stop_ends_the_text_even_across_tokens() {
    let pieces: &[&[u8]] = &[b"one E", b"Nough, two EN", b"D three"];
    let stop = |stops| Parameters::new().with_stop(stops);
    assert_eq!(streamed(pieces, stop(&["END"])), ["one ", "ENough, two "]);
    assert_eq!(
        streamed(pieces, stop(&["", "three!"])).concat(),
        "one ENough, two END three"
    );
}

#[test]
fn a_listener_cancels_and_the_model_stays_usable() {
    let model = Tiny::saying(&[b"one ", b"two"]).load().unwrap();
    let mut listener = |event: Event<'_>| match event {
        Event::Text(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let messages = [Message::user("Hi")];
    let result = Chat::new(&messages).with_stream(&mut listener).send(&model);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(ask(&model, "Hi", at_most(9)).message().text(), "one two");
}

#[test]
fn every_limit_on_a_reply_is_reported_as_length() {
    let model = Tiny::saying(&[b"one ", b"two ", b"three"]).load().unwrap();
    let prompt = ask(&model, "Hi", at_most(0)).usage().input() as usize;
    for reply in [
        ask(&model, "Hi", at_most(2)),
        ask(&model.clone().with_max_tokens(2), "Hi", Parameters::new()),
        ask(&model.with_context_tokens(prompt + 2), "Hi", at_most(9)),
    ] {
        assert_eq!(reply.message().text(), "one two ");
        assert_eq!(reply.finish_reason(), FinishReason::Length);
        assert_eq!(reply.usage().output(), 2);
    }
}

#[test]
fn a_prompt_that_fills_the_context_is_an_error() {
    let model = Tiny::random(1)
        .load()
        .unwrap()
        .with_context_tokens(usize::MAX);
    let messages = [Message::user("x".repeat(3000))];
    let error = Chat::new(&messages).send(&model).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong);
    insta::assert_snapshot!(error, @"the prompt has 3018 tokens, which leaves no room for a reply in the context of 2048");
}

#[test]
fn sampling_follows_its_parameters() {
    let model = Tiny::random(2).load().unwrap();
    let text = |parameters| ask(&model, "Hi", parameters).message().text().to_owned();
    let warm = |seed| at_most(16).with_temperature(0.7).with_seed(seed);
    let greedy = text(at_most(16));

    assert_eq!(text(warm(1)), text(warm(1)));
    assert_ne!(text(warm(1)), text(warm(2)));
    assert_eq!(text(warm(1).with_top_k(1)), greedy);
    assert_eq!(text(warm(1).with_top_p(0.001)), greedy);

    let distinct = |parameters| text(parameters).chars().collect::<HashSet<_>>().len();
    assert_eq!(distinct(at_most(16).with_presence_penalty(50.0)), 16);
    assert_eq!(distinct(at_most(16).with_frequency_penalty(-50.0)), 1);
}

#[test]
fn parameters_that_cannot_hold_are_refused() {
    let model = Tiny::random(1).load().unwrap();
    let error = |parameters| {
        let messages = [Message::user("Hi")];
        let chat = Chat::new(&messages).with_parameters(parameters);
        chat.send(&model).unwrap_err()
    };
    insta::assert_snapshot!(error(at_most(1).with_temperature(f32::NAN)), @"`temperature` must be from 0 to 100, but is NaN");
    let other = error(at_most(1).with_model("gpt-4o"));
    assert_eq!(other.kind(), ErrorKind::Unsupported);
}
