//! What a customer can do: write, and read the conversation.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use bespeak::cancel::Cancel;
use bespeak::message::Message;
use bespeak::pause::Progress;
use bespeak::stream::OwnedEvent;
use bespeak_tokio::Update;
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::App;
use crate::assistant::Support;
use crate::failure::Failure;

/// It also frees the thread of a client that stays connected and stops reading.
const MAX_TURN: Duration = Duration::from_secs(300);

/// When the client disconnects, axum drops the stream, and that cancels the call.
pub async fn reply(
    State(app): State<App>,
    Path(customer): Path<String>,
    message: String,
) -> Result<impl IntoResponse, Failure> {
    if message.trim().is_empty() {
        return Err(Failure::EMPTY_MESSAGE);
    }
    let updates = app.support.stream(move |support, events| {
        Cancel::after(MAX_TURN).run(|| support.chat(&customer, &message, events))
    });
    let events = updates
        .filter_map(async |update| for_customer(update))
        .map(|data| Event::default().json_data(data));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

pub async fn history(
    State(app): State<App>,
    Path(customer): Path<String>,
) -> Result<Json<Vec<Message>>, Failure> {
    let messages = app
        .memory
        .call(move |memory| memory.all_messages(&customer));
    Ok(Json(messages.await?))
}

fn for_customer(update: Update<Progress<String>>) -> Option<Value> {
    match update {
        Update::Event(event @ (OwnedEvent::Text(_) | OwnedEvent::Withdrawn)) => Some(json!(event)),
        Update::Event(_) => None,
        Update::End(Ok(progress)) => Some(ending(progress)),
        Update::End(Err(error)) => Some(Failure::from(error).to_json()),
    }
}

pub fn ending(progress: Progress<String>) -> Value {
    match progress {
        Progress::Done(text) => json!({"type": "answer", "text": text}),
        Progress::Paused(_) => json!({"type": "awaiting_approval"}),
    }
}
