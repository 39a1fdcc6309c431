//! Turns the log of a reply into an assistant message, in linear time.

use bespeak_syntax::OrBug;

use super::call_ids::CallIds;
use super::reply::{Progress, key};
use crate::message::ToolCall;
use crate::text::as_text;
use crate::tool::WireName;
use crate::transcript::record::{Records, tag};
use crate::transcript::{Full, Split, Transcript, copy, split_at, split_at_mut};

/// Replaces the log with the message, followed by its metadata.
pub(super) fn gather(transcript: &mut Transcript<'_>, progress: &Progress) -> Result<(), Full> {
    let start = progress.start;
    let keys = usize::from(key::FIRST_SLOT + progress.slots * key::PER_SLOT);
    sort(transcript, start, keys, progress.bytes)?;
    let end = transcript.len();
    transcript.split(0, |mut split| {
        let (earlier, sorted) = split_at(split.turn, start);
        // The turn's records follow its version byte.
        let earlier = earlier.get(1..).or_bug();
        write_message(&mut split, earlier, Sorted::new(sorted, keys))
    })?;
    transcript.remove(start..end);
    Ok(())
}

/// A counting sort. It leaves a table of where each key's text ends, and then all the texts.
fn sort(
    transcript: &mut Transcript<'_>,
    start: usize,
    keys: usize,
    bytes: usize,
) -> Result<(), Full> {
    let end = transcript.len();
    transcript.extend(keys * 4 + bytes)?;
    let reply = transcript.since_mut(start);
    let (log, rest) = split_at_mut(reply, end - start);
    let (table, texts) = split_at_mut(rest, keys * 4);
    table.fill(0);
    let table = table.as_chunks_mut().0;

    let pieces = || {
        Records(log).filter_map(|record| {
            let (key, text) = record.body.split_first_chunk()?;
            let key = usize::from(u16::from_le_bytes(*key));
            (key < keys).then_some((key, text))
        })
    };
    for (key, text) in pieces() {
        advance(table.get_mut(key), text.len());
    }
    let mut offset = 0_u32;
    for entry in table.iter_mut() {
        offset += u32::from_le_bytes(core::mem::replace(entry, offset.to_le_bytes()));
    }
    for (key, text) in pieces() {
        let offset = advance(table.get_mut(key), text.len());
        copy(texts.get_mut(offset..).or_bug(), text);
    }
    transcript.remove(start..end);
    Ok(())
}

/// Adds `len` to a table entry, and returns what it was.
fn advance(entry: Option<&mut [u8; 4]>, len: usize) -> usize {
    let old = entry.map(|entry| {
        let old = u32::from_le_bytes(*entry);
        *entry = (old + len as u32).to_le_bytes();
        old as usize
    });
    old.or_bug()
}

/// The text of each key in turn.
struct Sorted<'a> {
    ends: &'a [[u8; 4]],
    texts: &'a [u8],
    offset: usize,
}

impl<'a> Sorted<'a> {
    fn new(sorted: &'a [u8], keys: usize) -> Self {
        let (table, texts) = split_at(sorted, keys * 4);
        Self {
            ends: table.as_chunks().0,
            texts,
            offset: 0,
        }
    }

    fn take<const N: usize>(&mut self) -> [&'a [u8]; N] {
        let mut texts = [&[][..]; N];
        texts.fill_with(|| self.take_one().or_bug());
        texts
    }

    fn take_one(&mut self) -> Option<&'a [u8]> {
        let end = u32::from_le_bytes(*self.ends.split_off_first()?) as usize;
        self.texts
            .get(core::mem::replace(&mut self.offset, end)..end)
    }
}

#[inline(never)]
fn write_message(
    split: &mut Split<'_>,
    earlier: &[u8],
    mut sorted: Sorted<'_>,
) -> Result<(), Full> {
    let [text, reasoning] = sorted.take();
    let metadata: [_; 4] = sorted.take();
    let message = split.out.open(tag::ASSISTANT)?;
    for &(tag, text) in &[(tag::REASONING, reasoning), (tag::TEXT, text)] {
        if !text.is_empty() {
            split.out.record(tag, text)?;
        }
    }
    let mut ids = None;
    while !sorted.ends.is_empty() {
        split.out.close(message);
        match sorted.take() {
            // A slot with a provider is state, which is dropped if it stayed empty.
            [_, _, [], [_, ..]] => {}
            [_, _, data, provider @ [_, ..]] => split.out.fields(tag::STATE, &[provider, data])?,
            [id, name, arguments, []] => {
                let arguments = match arguments.trim_ascii() {
                    [] => "{}",
                    _ => as_text(arguments),
                };
                let mut fresh = [0; 9];
                let runs = [split.history(), earlier, split.out.turn()];
                let ids = ids.get_or_insert_with(|| CallIds::among(&runs));
                let id = ids.unique(as_text(id), &runs, &mut fresh);
                // Providers check the names in history too, and would refuse a made-up one for good.
                let name = WireName::of(as_text(name));
                ToolCall::new(id, name.as_str(), arguments).encode(&mut split.out)?;
            }
        }
    }
    split.out.close(message);
    if metadata.iter().any(|field| !field.is_empty()) {
        split.out.fields(tag::METADATA, &metadata)?;
    }
    Ok(())
}
