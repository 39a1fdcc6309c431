//! Decides which call a streamed fragment belongs to.
//!
//! OpenAI keys fragments by `index`. Compatible servers omit or reuse the index, and repeat,
//! blank or change the id, so the name and the state of the arguments get a say too.

use bespeak::ErrorKind;
use bespeak_syntax::fnv;

use crate::assembly::{Assembly, CallName, Name, OpenCall, Target};
use crate::json::Reader;

/// Follows the brackets of arguments, to tell when they are whole.
#[derive(Clone, Copy, Default)]
struct Progress {
    depth: u16,
    in_string: bool,
    is_escaped: bool,
    is_whole: bool,

    /// Of the text since the arguments began.
    hash: u32,
}

impl Progress {
    fn follow(&mut self, piece: &str) {
        for byte in piece.bytes() {
            if self.depth == 0 && byte == b'{' {
                *self = Progress::default();
            }
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' => self.depth = self.depth.saturating_add(1),
                b'}' => {
                    self.depth = self.depth.saturating_sub(1);
                    self.is_whole = self.depth == 0;
                }
                _ => {}
            }
            self.hash = fnv(self.hash, &[byte]);
        }
    }
}

/// What is known of the latest call.
#[derive(Default)]
pub(super) struct Latest {
    progress: Progress,
    /// Its name, if that came again once the arguments were whole: an echo, or the start of another call of the same tool.
    named_again: Name,
}

/// One item of `tool_calls`. Its arguments are held, since they may come before its index.
#[derive(Default)]
pub(super) struct Fragment {
    index: Option<u32>,
    called: CallName,
    /// Of its arguments, not counting white space.
    first_byte: Option<u8>,
    /// How far the latest call would be, if this fragment is part of it.
    progress: Progress,
}

impl Fragment {
    /// Reads a call, or the bare name and arguments of the legacy form.
    pub(super) fn read(
        json: &mut Reader<'_>,
        reply: &mut Assembly<'_, '_>,
        latest: &mut Latest,
        is_streamed: bool,
    ) {
        let mut fragment = Fragment {
            progress: latest.progress,
            ..Fragment::default()
        };
        let mut signature = None;
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "index" => fragment.index = json.count(),
                "id" => json.token(&mut fragment.called.id),
                "function" => {
                    let mut function = json.object();
                    while let Some(key) = function.next(json) {
                        fragment.function_member(json, key, reply);
                    }
                }
                // Gemini's compatible endpoint wants this back on the same call.
                "extra_content" if json.peek() == Some(b'{') => {
                    let state = reply.start_state(super::EXTRA_CONTENT);
                    json.copy(&mut |piece| reply.push(state, piece));
                    signature = Some(state);
                }
                _ => fragment.function_member(json, key, reply),
            }
        }
        if let Some(call) = fragment.place(reply, latest, is_streamed)
            && let Some(state) = signature
        {
            reply.tie_to_call(state, call);
        }
    }

    fn function_member(&mut self, json: &mut Reader<'_>, key: &str, reply: &mut Assembly<'_, '_>) {
        match key {
            "name" => json.token(&mut self.called.name),
            "arguments" => json.text_or_json(&mut |piece| {
                self.first_byte = self.first_byte.or(piece.trim_ascii_start().bytes().next());
                self.progress.follow(piece);
                reply.push(Target::Held, piece);
            }),
            _ => json.skip(),
        }
    }

    fn place(
        &mut self,
        reply: &mut Assembly<'_, '_>,
        latest: &mut Latest,
        is_streamed: bool,
    ) -> Option<OpenCall> {
        if self.opens() && self.called.name.is_empty() {
            self.called.name = core::mem::take(&mut latest.named_again);
        }
        let (id, name) = self.called.fingerprints();
        let is_empty = self.first_byte.is_none();
        let nearest = self
            .nearest(reply, &latest.progress)
            .filter(|_| is_streamed);
        let continued = nearest.filter(|call| !self.starts_after(call, reply, &latest.progress));
        if nearest.is_none() && id == 0 && name == 0 && is_empty {
            reply.release(Target::Nowhere);
            return None;
        }
        if let Some(call) = nearest.filter(|_| continued.is_none())
            && id != 0
            && (id, name, self.progress.hash) == (call.id, call.name, latest.progress.hash)
        {
            // The whole call, said once more at the end.
            reply.release(Target::Nowhere);
            return Some(call);
        }

        match continued {
            Some(call) if !reply.so_far.calls.is_latest(&call) => {}
            Some(_) if is_empty && name != 0 && latest.progress.is_whole => {
                latest.named_again = self.called.name.clone()
            }
            None if is_empty => *latest = Latest::default(),
            _ => latest.progress = self.progress,
        }
        // Some open with `{}` and send the real arguments next. Having none means the same.
        if self.opens() && self.progress.is_whole && reply.held_len() == "{}".len() {
            reply.release(Target::Nowhere);
        }

        if continued.is_none() {
            latest.named_again.clear();
        }
        let call = continued.or_else(|| reply.start_call(self.index))?;
        reply.fill_call(call, &self.called);
        Some(call)
    }

    fn opens(&self) -> bool {
        self.first_byte == Some(b'{')
    }

    /// The call that this fragment continues, unless it starts a new one.
    fn nearest(&self, reply: &Assembly<'_, '_>, latest: &Progress) -> Option<OpenCall> {
        let ((id, name), calls) = (self.called.fingerprints(), &reply.so_far.calls);
        let found = calls.find(self.index, id).or(calls.find(self.index, 0));
        if found.is_some() || name != 0 || id != 0 {
            return found;
        }
        if calls.has_forgotten() {
            let message = "the reply interleaves more tool calls than can be followed";
            reply.fault.raise(ErrorKind::Limit, message);
        }
        // Some count fragments and not calls.
        calls.find(None, 0).filter(|_| latest.depth > 0)
    }

    fn starts_after(&self, call: &OpenCall, reply: &Assembly<'_, '_>, latest: &Progress) -> bool {
        let (id, name) = self.called.fingerprints();
        let differs = |ours: u32, theirs: u32| ours != 0 && theirs != 0 && ours != theirs;
        let is_latest = reply.so_far.calls.is_latest(call);
        if differs(name, call.name) {
            true
        } else if differs(id, call.id) {
            // Some make up an id for each fragment.
            let is_midway = is_latest && latest.depth > 0 && self.first_byte.is_some();
            name != 0 && (!is_midway || self.opens())
        } else {
            let had_placeholder = id != 0 && !call.has_arguments;

            is_latest && latest.is_whole && self.opens() && name != 0 && !had_placeholder
        }
    }
}
