//! Partial answers, streamed four bytes at a time.

use std::collections::BTreeMap;
use std::hint::black_box;

use bespeak::message::Message;
use bespeak::model::{self, Chat};
use bespeak::stream::{Items, Partial};
use bespeak::{Describe, Listener, Result};
use serde::de::DeserializeOwned;

use crate::cases::{Sized, Work, input};

type Row = BTreeMap<String, String>;

const ROW: &str =
    r#"{"name": "Graz", "about": "A city on the Mur, with a clock tower on a hill"}, "#;

pub(crate) const CASES: [(&str, Sized); 5] = [
    ("a partial answer with one endless text", |size| {
        partial::<Row>(input(r#"{"text": ""#, "word ", r#""}"#, size))
    }),
    ("a partial answer with many rows", |size| {
        partial::<Vec<Row>>(input("[", ROW, "]", size))
    }),
    ("a partial answer after brackets in prose", |size| {
        partial::<Vec<Row>>(input("", "See {a} and [b, c]. ", "[]", size))
    }),
    ("the items of a long list", |size| {
        items::<Row>(input("[", ROW, "]", size))
    }),
    ("the items of a long list of lines", |size| {
        items::<String>(input(
            "",
            "- A city on the Mur, with a clock tower\n",
            "",
            size,
        ))
    }),
];

fn partial<T: DeserializeOwned + Describe>(text: String) -> Work {
    let show = |so_far: Option<T>| drop(black_box(so_far));
    Box::new(move || stream(&text, &mut Partial::new(show)))
}

fn items<T: DeserializeOwned + Describe>(text: String) -> Work {
    let show = |items: &[T]| {
        black_box(items);
    };
    Box::new(move || stream(&text, &mut Items::new(show)))
}

fn stream(ascii: &str, listener: &mut dyn Listener) -> Result<()> {
    let model = model::from_fn(|call| {
        let mut reply = call.reply();
        let mut pieces = ascii.as_bytes().chunks(4);
        pieces.try_for_each(|piece| reply.text(&String::from_utf8_lossy(piece)))
    });
    let messages = [Message::user("Go")];
    Chat::new(&messages)
        .with_stream(listener)
        .send(&model)
        .map(drop)
}
