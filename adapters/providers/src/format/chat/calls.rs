//! Decides which call a streamed fragment belongs to.
//!
//! OpenAI keys fragments by `index`. Compatible servers omit or reuse the index, and repeat,
//! blank or change the id, so the name and the state of the arguments get a say too.

use bespeak::ErrorKind;

use crate::assembly::{Assembly, CallName, OpenCall, Target};
use crate::json::Reader;
use crate::token::fingerprint;

/// Follows the brackets of arguments, to tell when they are whole.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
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
            self.hash = fingerprint(self.hash, &[byte]);
        }
    }
}

/// One item of `tool_calls`. Its arguments are held, since they may come before its index.
#[derive(Default)]
pub(super) struct Fragment {
    index: Option<u32>,
    called: CallName,
    has_arguments: bool,
    /// How far the latest call would be, if this fragment is part of it.
    progress: Progress,
}

impl Fragment {
    /// Reads a call, or the bare name and arguments of the legacy form.
    pub(super) fn read(
        json: &mut Reader<'_>,
        reply: &mut Assembly<'_, '_>,
        latest: &mut Progress,
        is_streamed: bool,
    ) {
        let mut fragment = Fragment {
            progress: *latest,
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
                self.has_arguments = true;
                self.progress.follow(piece);
                reply.push(Target::Held, piece);
            }),
            _ => json.skip(),
        }
    }

    fn place(
        &self,
        reply: &mut Assembly<'_, '_>,
        latest: &mut Progress,
        is_streamed: bool,
    ) -> Option<OpenCall> {
        let (id, name) = self.called.fingerprints();
        let calls = &reply.calls;
        let mut known = calls.find(self.index, id).filter(|_| is_streamed);
        if known.is_none() && is_streamed {
            // Some servers make up an id for each fragment, and some send it after the name.
            let unnamed_or_late = |call: &OpenCall| name == 0 || call.id == 0;
            known = calls.find(self.index, 0).filter(unnamed_or_late);
        }
        if known.is_none() && is_streamed && name == 0 && id == 0 {
            if calls.has_forgotten() {
                let message = "the reply interleaves more tool calls than can be followed";
                reply.fault.raise(ErrorKind::Limit, message);
            }
            // Some count fragments and not calls.
            known = calls.find(None, 0).filter(|_| !latest.is_whole);
        }

        let is_latest = |call: &OpenCall| call.ordinal + 1 == calls.count();
        let starts_again = latest.is_whole && self.has_arguments;
        match known {
            Some(call) if name != 0 && call.name != 0 && name != call.name => known = None,
            Some(call) if name != 0 && is_latest(&call) && starts_again => {
                if id != 0 && id == call.id && self.progress.hash == latest.hash {
                    // The whole call, said once more at the end.
                    reply.release(Target::Nowhere);
                    return Some(call);
                }
                known = None;
            }
            None if name == 0 && id == 0 && !self.has_arguments => return None,
            _ => {}
        }

        if known.is_none_or(|call| is_latest(&call)) {
            let is_fresh = known.is_none() && !self.has_arguments;
            *latest = if is_fresh {
                Progress::default()
            } else {
                self.progress
            };
        }
        let call = known.or_else(|| reply.start_call(self.index))?;
        reply.fill_call(call, &self.called);
        Some(call)
    }
}
