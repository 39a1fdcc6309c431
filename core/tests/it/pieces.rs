//! A model that streams its replies in pieces of chosen lengths.

use std::collections::VecDeque;
use std::sync::Mutex;

use bespeak::model::{self, FinishReason, Model};

/// Cuts `text` into pieces of `lengths` characters, which repeat.
pub(crate) fn cut(text: &str, lengths: &[usize]) -> Vec<String> {
    let mut characters = text.chars();
    let pieces = lengths.iter().cycle();
    let pieces = pieces.map(|&len| characters.by_ref().take(len).collect::<String>());
    pieces.take_while(|piece| !piece.is_empty()).collect()
}

/// Says each of `replies` in turn, after some reasoning: as the arguments of the answer tool if that
/// is offered, and else as text. A reply that ends in `…` hits the token limit there.
pub(crate) fn in_pieces(replies: &[&str], lengths: &[usize]) -> impl Model + Send + Sync + use<> {
    let replies: VecDeque<_> = replies.iter().map(|&reply| reply.to_owned()).collect();
    let (replies, lengths) = (Mutex::new(replies), lengths.to_vec());
    model::from_fn(move |call| {
        let text = replies
            .lock()
            .unwrap()
            .pop_front()
            .expect("no reply is left");
        let is_by_tool = call
            .request()
            .tools()
            .any(|tool| tool.name() == "give_answer");
        let mut reply = call.reply();
        reply.reasoning(r#"Perhaps {"title": "No", "steps": ["no"]}?"#)?;
        if text.ends_with('…') {
            reply.finish(FinishReason::Length);
        }
        let pieces = cut(text.trim_end_matches('…'), &lengths);
        if !is_by_tool {
            return pieces.iter().try_for_each(|piece| reply.text(piece));
        }
        let slot = reply.start_call()?;
        for piece in cut("give_answer", &lengths) {
            reply.call_name(slot, &piece)?;
        }
        pieces
            .iter()
            .try_for_each(|piece| reply.call_arguments(slot, piece))
    })
}
