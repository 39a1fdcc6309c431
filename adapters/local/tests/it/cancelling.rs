//! Stopping the model and the embedder.

use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::retrieval::{Purpose, embed};
use bespeak::{ErrorKind, Event};

use crate::tiny::Tiny;
use crate::{ask, at_most, embedder};

#[test]
fn a_reply_stops_at_the_next_token_and_the_model_stays_usable() {
    let model = Tiny::saying(&[b"One", b" two", b" three"]).load().unwrap();
    let (cancel, mut heard) = (Cancel::new(), String::new());
    let mut listener = |event: Event<'_>| {
        if let Event::Text(text) = event {
            heard.push_str(text);
            cancel.cancel();
        }
    };
    let messages = [Message::user("Hi")];
    let reply = cancel.run(|| Chat::new(&messages).with_stream(&mut listener).send(&model));
    assert_eq!(reply.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(heard, "One");
    assert_eq!(
        ask(&model, "Hi", at_most(9)).message().text(),
        "One two three"
    );
}

#[test]
fn embedding_stops_at_a_deadline() {
    let embedder = embedder::load(&[]).unwrap();
    let late = Cancel::after(Duration::ZERO);
    let vectors = late.run(|| embed(&embedder, Purpose::Document, &["a"; 64]));
    assert_eq!(vectors.unwrap_err().kind(), ErrorKind::Timeout);
}
