//! What a store must do that keeps paused turns.

use alloc::string::String;
use alloc::vec::Vec;

use super::contract::{LOOKALIKES, Subject, same};
use super::{ScriptedModel, ScriptedReply};
use crate::error::error;
use crate::pause::{Paused, Progress};
use crate::schema::JsonSchema;
use crate::tool::Tool;
use crate::{ErrorKind, Prompt, Result, Service};

pub(super) fn keeps_paused_turns(memory: &Subject<'_>) -> Result<()> {
    let Some(journal) = memory.store().journal() else {
        return Ok(());
    };
    let conversations = LOOKALIKES[..3].concat();
    let turns = conversations.iter().map(|id| pause(memory, id));
    let mut turns = turns.collect::<Result<Vec<_>>>()?;
    for turn in &turns {
        let found = memory.paused_turns(turn.conversation().unwrap_or(""))?;
        let wanted = turns
            .iter()
            .filter(|other| other.conversation() == turn.conversation());
        let mut wanted: Vec<_> = wanted.cloned().collect();
        wanted.sort_by(|a, b| a.id().cmp(&b.id()));
        same("a conversation's turns", &bytes(&found), &bytes(&wanted))?;
    }
    turns.sort_by(|a, b| a.id().cmp(&b.id()));
    let first = memory.all_paused_turns(None, 4)?;
    let rest = memory.all_paused_turns(first.last().and_then(Paused::id), usize::MAX)?;
    same("the first page", &bytes(&first), &bytes(&turns[..4]))?;
    same("the next page", &bytes(&rest), &bytes(&turns[4..]))?;

    let (mut current, mut stale) = (turns[0].clone(), turns[0].clone());
    let mut as_new = stale.clone();
    as_new.change_head(|head| head.revision = 0);
    journal.write(&mut current, true)?;
    let refusals = [
        journal.write(&mut stale, true),
        journal.write(&mut as_new, true),
        journal.remove(&stale),
    ];
    let kept = memory.all_paused_turns(None, 1)?;
    same("a changed turn", &bytes(&kept), &bytes(&[current.clone()]))?;
    journal.remove(&current)?;
    let refusals = refusals
        .into_iter()
        .chain([journal.write(&mut current, true)]);
    let refusals = refusals.map(|result| result.err().map(|error| error.kind()));
    let refusals: Vec<_> = refusals.collect();
    same("stale changes", &refusals, &[Some(ErrorKind::Conflict); 4])?;

    conversations.iter().try_for_each(|id| memory.clear(id))?;
    same(
        "what is left",
        &bytes(&memory.all_paused_turns(None, 1)?),
        &[],
    )
}

fn bytes(turns: &[Paused]) -> Vec<Vec<u8>> {
    turns.iter().map(|turn| turn.as_bytes().into()).collect()
}

fn pause(memory: &Subject<'_>, conversation: &str) -> Result<Paused> {
    let tool = Tool::new("wait", "", JsonSchema::object(), |call| call.defer());
    let service = Service::builder(ScriptedModel::new([ScriptedReply::call("wait", "{}")]));
    let service = service.tools(tool).memory(memory.clone()).build_inline()?;
    let progress: Progress<String> =
        service.ask(Prompt::text("Wait.").with_memory_id(conversation))?;
    progress
        .paused()
        .ok_or_else(|| error!(Other, "the turn did not pause"))
}
