//! What the staff can do: see the refunds that wait, and decide them.
//!
//! A turn that waits is kept in SQLite and holds no thread, so any later process can finish it.

use axum::Json;
use axum::extract::{Path, State};
use bespeak::pause::{Paused, WaitingFor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::App;
use crate::assistant::Support;
use crate::chats::ending;
use crate::failure::Failure;

const MAX_LISTED_TURNS: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct Refund {
    customer: String,
    turn: String,
    /// A turn may ask for several refunds, and each is decided by itself.
    call: String,
    #[serde(skip_deserializing)]
    arguments: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Decline,
}

pub async fn waiting(State(app): State<App>) -> Result<Json<Vec<Refund>>, Failure> {
    let turns = app
        .memory
        .call(|memory| memory.all_paused_turns(None, MAX_LISTED_TURNS));
    Ok(Json(turns.await?.iter().flat_map(refunds_in).collect()))
}

pub async fn decide(
    State(app): State<App>,
    Path(decision): Path<Decision>,
    Json(refund): Json<Refund>,
) -> Result<Json<Value>, Failure> {
    let (customer, id) = (refund.customer.clone(), refund.turn);
    let found = app
        .memory
        .call(move |memory| memory.paused_turn(&customer, &id))
        .await?;
    let mut turn = found
        .filter(|turn| refunds_in(turn).any(|waiting| waiting.call == refund.call))
        .ok_or(Failure::NO_SUCH_REFUND)?;
    match decision {
        Decision::Approve => turn.approve(&refund.call)?,
        Decision::Decline => turn.decline(&refund.call, "the shop does not refund this order")?,
    }

    // A task of its own outlives a client that disconnects, which must not interrupt a payment.
    // If two requests get this far, the store lets one resume, and the other gets a `Conflict`.
    let resumed = tokio::spawn(async move {
        app.support
            .call(move |support| support.resume(&refund.customer, &turn))
            .await
    });
    let progress = resumed.await.map_err(|_| Failure::INTERNAL)??;
    Ok(Json(ending(progress)))
}

fn refunds_in(turn: &Paused) -> impl Iterator<Item = Refund> {
    turn.waiting()
        .filter(|call| call.reason() == WaitingFor::Approval && !turn.is_running())
        .map(|call| Refund {
            customer: turn.conversation().unwrap_or_default().into(),
            turn: turn.id().unwrap_or_default().into(),
            call: call.id().into(),
            arguments: serde_json::from_str(call.arguments_json()).unwrap_or_default(),
        })
}
