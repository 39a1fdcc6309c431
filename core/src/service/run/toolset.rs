//! The tools that one call is offered.

use core::any::TypeId;

use super::{ANSWER_TOOL, Setup};
use crate::Result;
use crate::error::error;
use crate::message::ToolCall;
use crate::model::{Catalog, Cursor};
use crate::schema::SchemaRef;
use crate::service::Method;
use crate::service::parts::{Kind, List};
use crate::tool::{ToolSpec, Tools, WireName};

#[derive(Clone, Copy)]
pub(in crate::service) struct Toolset<'a> {
    parts: &'a dyn List,
    /// `None` lets every tool through.
    method: Option<&'a Method<'a>>,
    context: Option<TypeId>,
    provided: Option<&'a dyn Tools>,
    /// The schema of the answer tool.
    answer: Option<SchemaRef<'a>>,
}

pub(super) struct Entry<'a> {
    pub(super) spec: ToolSpec<'a>,
    /// The toolbox, and the tool's index in it. The answer tool has none.
    pub(super) home: Option<(&'a dyn Tools, usize)>,
}

impl<'a> Toolset<'a> {
    pub(in crate::service) fn everything(parts: &'a dyn List) -> Self {
        Self {
            parts,
            method: None,
            context: None,
            provided: None,
            answer: None,
        }
    }

    pub(in crate::service) fn for_method(parts: &'a dyn List, method: &'a Method<'a>) -> Self {
        Self {
            method: Some(method),
            context: method.context.map(|type_id| type_id()),
            ..Self::everything(parts)
        }
    }

    pub(super) fn for_call(setup: &'a Setup<'a>) -> Self {
        Self {
            context: setup.scope.context.map(core::any::Any::type_id),
            ..Self::for_method(setup.parts, &setup.prompt.method)
        }
    }

    #[cfg(feature = "alloc")]
    pub(super) fn add_provided(&mut self, provided: &'a dyn Tools) -> Result<()> {
        if provided.spec(0).is_some() {
            self.provided = Some(provided);
            self.check_names()?;
        }
        Ok(())
    }

    pub(super) fn add_answer(&mut self, schema: SchemaRef<'a>) -> Result<()> {
        self.answer = Some(schema);
        self.check_names()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Entry<'a>> + Clone {
        let mut cursor = Cursor::default();
        core::iter::from_fn(move || self.advance(&mut cursor))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub(super) fn find(&self, call: ToolCall<'_>) -> Option<Entry<'a>> {
        self.iter().find(|entry| entry.spec.matches(call))
    }

    /// `call`, with the tool's own name in place of an alias.
    pub(in crate::service) fn with_own_name<'c>(&self, call: ToolCall<'c>) -> ToolCall<'c>
    where
        'a: 'c,
    {
        let name = self
            .find(call)
            .map_or(call.name(), |entry| entry.spec.name());
        ToolCall::new(call.id(), name, call.arguments())
    }

    pub(in crate::service) fn check_names(&self) -> Result<()> {
        let mut entries = self.iter();
        while let Some(entry) = entries.next() {
            let name = entry.spec.name();
            let alias = WireName::of(name);
            if entries
                .clone()
                .any(|other| other.spec.matches(ToolCall::new("", alias.as_str(), "")))
            {
                return Err(error!(
                    Config,
                    "two tools are named `{name}`: rename one, or give its toolbox a prefix"
                ));
            }
        }
        Ok(())
    }

    /// Checks that the method gets each tool that it names.
    pub(in crate::service) fn check_named(&self) -> Result<()> {
        let Some(method) = self.method else {
            return Ok(());
        };
        for name in method.tools.unwrap_or_default() {
            let has_it = |tools: &Self| tools.iter().any(|entry| entry.spec.name() == *name);
            if !has_it(self) {
                let lack = match has_it(&Self::everything(self.parts)) {
                    true => "needs a memory id or a context that it does not have",
                    false => "the service does not have",
                };
                return Err(error!(
                    Config,
                    "{} names the tool `{name}`, which {lack}",
                    method.title()
                ));
            }
        }
        Ok(())
    }

    /// Toolboxes count as the parts do; the provided tools and the answer tool come after them.
    fn advance(&self, cursor: &mut Cursor) -> Option<Entry<'a>> {
        loop {
            let toolbox = match cursor.toolbox.checked_sub(self.parts.len()) {
                None => match self.parts.get(cursor.toolbox)?.0 {
                    Kind::Tools(tools) => Some(tools),
                    _ => None,
                },
                Some(0) => self.provided,
                Some(1) => {
                    cursor.toolbox += 1;
                    let spec = ToolSpec::new(ANSWER_TOOL, "Give your final answer.", self.answer?);
                    return Some(Entry { spec, home: None });
                }
                Some(_) => return None,
            };
            let index = cursor.tool;
            cursor.tool += 1;
            match toolbox.and_then(|toolbox| toolbox.spec(index)) {
                Some(spec) if self.admits(&spec) => {
                    let home = toolbox.map(|toolbox| (toolbox, index));
                    return Some(Entry { spec, home });
                }
                Some(_) => {}
                None => (cursor.toolbox, cursor.tool) = (cursor.toolbox + 1, 0),
            }
        }
    }

    fn admits(&self, spec: &ToolSpec<'_>) -> bool {
        self.method.is_none_or(|method| {
            method
                .tools
                .is_none_or(|names| names.contains(&spec.name()))
                && (method.uses_memory || !spec.needs_memory_id)
                && spec
                    .needs_context
                    .is_none_or(|type_id| self.context == Some(type_id()))
        })
    }
}

impl Catalog for Toolset<'_> {
    fn next(&self, cursor: &mut Cursor) -> Option<ToolSpec<'_>> {
        self.advance(cursor).map(|entry| entry.spec)
    }
}
