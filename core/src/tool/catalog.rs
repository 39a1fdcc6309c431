//! The tools of one request, whichever toolboxes they come from.

use super::{ToolSpec, Tools, WireName};
use crate::Result;
use crate::error::error;
use crate::message::ToolCall;

#[cfg(feature = "alloc")]
const MAX_COMPARED_IN_PAIRS: usize = 32;

pub(crate) trait Catalog {
    fn next(&self, cursor: &mut Cursor) -> Option<Entry<'_>>;
}

pub(crate) struct NoTools;

impl Catalog for NoTools {
    fn next(&self, _: &mut Cursor) -> Option<Entry<'_>> {
        None
    }
}

/// How far a walk through a [`Catalog`] has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub(crate) toolbox: usize,
    pub(crate) tool: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) spec: ToolSpec<'a>,
    /// `None` for a tool that is offered and never run, such as the answer tool.
    pub(crate) toolbox: Option<&'a dyn Tools>,
    /// Where it is in the catalog. `at.tool` is its index in its toolbox.
    pub(crate) at: Cursor,
}

impl<'a> Entry<'a> {
    pub(crate) fn without_toolbox(spec: ToolSpec<'a>) -> Self {
        Self {
            spec,
            toolbox: None,
            at: Cursor::default(),
        }
    }
}

impl dyn Catalog + '_ {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        let mut cursor = Cursor::default();
        core::iter::from_fn(move || self.next(&mut cursor))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub(crate) fn find(&self, call: ToolCall<'_>) -> Option<Entry<'_>> {
        self.iter().find(|entry| entry.spec.matches(call))
    }

    pub(crate) fn is_direct(&self, call: ToolCall<'_>) -> bool {
        self.find(call).is_some_and(|entry| entry.spec.is_direct)
    }

    /// `call`, with the tool's own name in place of an alias.
    pub(crate) fn with_own_name<'c>(&'c self, call: ToolCall<'c>) -> ToolCall<'c> {
        let entry = self.find(call);
        let name = entry.map_or(call.name(), |entry| entry.spec.name());
        ToolCall::new(call.id(), name, call.arguments())
    }

    /// Checks that no two tools travel under one name.
    pub(crate) fn check_names(&self) -> Result<()> {
        match self.first_repeated_name() {
            Some(name) => Err(error!(
                Config,
                "two tools are named `{name}`: rename one, or give its toolbox a prefix"
            )),
            None => Ok(()),
        }
    }

    /// Comparing every pair allocates nothing, which suits the few tools that most services have.
    fn first_repeated_name(&self) -> Option<&str> {
        #[cfg(feature = "alloc")]
        if self.iter().nth(MAX_COMPARED_IN_PAIRS).is_some() {
            let wire_names = self.iter().map(|entry| WireName::of(entry.spec.name()));
            let wire_names: alloc::vec::Vec<_> = wire_names.collect();
            let mut seen = alloc::collections::BTreeSet::new();
            let repeat = wire_names
                .iter()
                .position(|name| !seen.insert(name.as_str()))?;
            return self.iter().nth(repeat).map(|entry| entry.spec.name());
        }
        let mut entries = self.iter();
        loop {
            let name = entries.next()?.spec.name();
            let alias = WireName::of(name);
            let call = ToolCall::new("", alias.as_str(), "");
            if entries.clone().any(|later| later.spec.matches(call)) {
                return Some(name);
            }
        }
    }
}
