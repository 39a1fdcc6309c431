//! A reply, streamed in pieces whose length is its first byte. The last preview is what the whole reply
//! reads as, and a preview of plain JSON never says anything that the whole does not.

#![no_main]

use bespeak::message::Message;
use bespeak::model::{self, Chat};
use bespeak::stream::{Items, Partial};
use bespeak::{Describe, Listener, output};
use bespeak_fuzz::Everything;
use serde::de::DeserializeOwned;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((len, Ok(text))) = input
        .split_first()
        .map(|(len, rest)| (len, str::from_utf8(rest)))
    else {
        return;
    };
    // Longer replies only take longer: each piece has all before it read again.
    if text.len() > 400 {
        return;
    }
    let len = usize::from(len % 8) + 1;
    if let Ok(whole) = output::read::<Everything>(text) {
        assert_eq!(previews(text, len).pop(), Some(whole));
    } else {
        previews::<Everything>(text, len);
    }
    assert_items_end_as_the_list(text, len);
    if let Ok(whole) = serde_json::from_str::<Value>(text) {
        let plain = whole.to_string();
        if let Ok(whole) = output::read::<Value>(&plain) {
            for part in previews::<Value>(&plain, len) {
                assert!(is_start_of(&part, &whole), "{part} of {whole}");
            }
        }
    }
});

fn stream(text: &str, len: usize, listener: &mut dyn Listener) {
    let model = model::from_fn(|call| {
        let (mut reply, mut rest) = (call.reply(), text);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(len));
            reply.text(piece)?;
        }
        Ok(())
    });
    let messages = [Message::user("Go")];
    Chat::new(&messages)
        .with_stream(listener)
        .send(&model)
        .unwrap();
}

fn previews<T: DeserializeOwned + Describe>(text: &str, len: usize) -> Vec<T> {
    let mut seen = Vec::new();
    stream(
        text,
        len,
        &mut Partial::new(|so_far: Option<T>| seen.extend(so_far)),
    );
    seen
}

fn assert_items_end_as_the_list(text: &str, len: usize) {
    let mut last = Vec::new();
    let mut items = Items::new(|items: &[String]| {
        assert!(
            items
                .split_last()
                .is_none_or(|(_, earlier)| earlier == last)
        );
        last = items.to_vec();
    });
    stream(text, len, &mut items);
    if let Ok(whole) = output::read::<Vec<String>>(text) {
        assert_eq!(last, whole);
    }
}

fn is_start_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        (Value::Array(part), Value::Array(whole)) => {
            let mut pairs = part.iter().zip(whole);
            part.len() <= whole.len() && pairs.all(|(part, whole)| is_start_of(part, whole))
        }
        (Value::Object(part), Value::Object(whole)) => {
            let mut entries = part.iter();
            entries.all(|(key, part)| whole.get(key).is_some_and(|whole| is_start_of(part, whole)))
        }
        _ => part == whole,
    }
}
