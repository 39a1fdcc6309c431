//! The tool calls of a reply that later fragments may refer to.

use core::fmt::Write;

use bespeak::model::Slot;
use bespeak_syntax::fnv;

use super::{Assembly, Target};
use crate::token::Inline;

/// How many of the latest calls can still be continued. Servers rarely interleave at all.
const OPEN: usize = if cfg!(feature = "alloc") { 128 } else { 8 };

/// A name that is cut matches no tool, since none is offered under one so long.
pub(crate) type Name = Inline<72>;

/// What an object says a call is called. Either part may be missing.
#[derive(Default)]
pub(crate) struct CallName {
    /// No provider takes a longer id back, so one that is cut gets replaced.
    pub(crate) id: Inline<64>,
    pub(crate) name: Name,
}

impl CallName {
    pub(crate) fn fingerprints(&self) -> (u32, u32) {
        (fnv(0, self.id.as_bytes()), fnv(0, self.name.as_bytes()))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OpenCall {
    pub(crate) slot: Slot,
    /// Its position among the reply's calls.
    pub(crate) ordinal: u16,
    /// What the stream calls it by, usually an index.
    pub(crate) key: Option<u32>,
    /// Fingerprints, which are 0 for as long as nothing has arrived.
    pub(crate) id: u32,
    pub(crate) name: u32,
    pub(crate) has_arguments: bool,
}

pub(crate) struct Calls {
    ring: [Option<OpenCall>; OPEN],
    count: u16,
}

impl Default for Calls {
    fn default() -> Self {
        Calls {
            ring: [None; OPEN],
            count: 0,
        }
    }
}

impl Calls {
    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn is_latest(&self, call: &OpenCall) -> bool {
        call.ordinal == self.count.wrapping_sub(1)
    }

    /// Whether a call was pushed out by later ones.
    pub(crate) fn has_forgotten(&self) -> bool {
        usize::from(self.count) > OPEN
    }

    fn add(&mut self, slot: Slot, key: Option<u32>) -> OpenCall {
        let call = OpenCall {
            slot,
            ordinal: self.count,
            key,
            id: 0,
            name: 0,
            has_arguments: false,
        };
        self.count = self.count.saturating_add(1);
        self.update(call);
        call
    }

    fn update(&mut self, call: OpenCall) {
        self.ring[usize::from(call.ordinal) % OPEN] = Some(call);
    }

    /// The latest call that has `key` and `id`. `None` and 0 match any.
    pub(crate) fn find(&self, key: Option<u32>, id: u32) -> Option<OpenCall> {
        let ordinals = (0..usize::from(self.count)).rev().take(OPEN);
        ordinals
            .filter_map(|ordinal| self.ring[ordinal % OPEN])
            .find(|call| (key.is_none() || call.key == key) && (id == 0 || call.id == id))
    }
}

impl Assembly<'_, '_> {
    pub(crate) fn start_call(&mut self, key: Option<u32>) -> Option<OpenCall> {
        let slot = self.fault.check(self.reply.start_call())?;
        Some(self.so_far.calls.add(slot, key))
    }

    /// Adds what is held to a call's arguments, and gives it the id and name that it lacks.
    pub(crate) fn fill_call(&mut self, mut call: OpenCall, called: &CallName) {
        let (id, name) = called.fingerprints();
        call.has_arguments |= self.so_far.held_len > 0;
        if call.id == 0 {
            call.id = id;
            if !called.id.is_cut() {
                let id = called.id.as_str();
                self.fault.check(self.reply.call_id(call.slot, id));
            }
        }
        if call.name == 0 {
            call.name = name;
            let name = called.name.as_str();
            self.fault.check(self.reply.call_name(call.slot, name));
        }
        // Last, so that a listener knows the call's name when it gets the arguments.
        self.release(Target::Arguments(call.slot));
        self.so_far.calls.update(call);
    }

    /// Ends a state with a space and the position of the call that it belongs to.
    pub(crate) fn tie_to_call(&mut self, state: Target, call: OpenCall) {
        let mut suffix = Inline::<8>::default();
        let _ = write!(suffix, " {}", usize::from(call.ordinal));
        self.push(state, suffix.as_str());
    }
}
