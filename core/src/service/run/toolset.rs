//! The tools that one call is offered.

use core::any::TypeId;

use super::{ANSWER_TOOL, Setup};
use crate::Result;
use crate::error::error;
use crate::schema::SchemaRef;
use crate::service::Method;
use crate::service::parts::{List, Role};
use crate::tool::{Catalog, Cursor, Entry, ToolSpec, Tools};

#[derive(Clone, Copy)]
pub(in crate::service) struct Toolset<'a> {
    parts: &'a dyn List,
    /// `None` lets every tool through.
    method: Option<&'a Method<'a>>,
    context: Option<TypeId>,
    /// What `tools_for` chose for this call.
    provided: Option<&'a dyn Tools>,
    /// The schema of the answer tool, if that is offered.
    pub(super) answer: Option<SchemaRef<'a>>,
    #[cfg(feature = "std")]
    pub(super) shared: Option<SharedTools<'a>>,
}

/// The toolboxes of a call, in a form that other threads can use.
#[cfg(feature = "std")]
#[derive(Clone, Copy)]
pub(super) struct SharedTools<'a> {
    engine: &'a (dyn crate::service::engine::Assemble + Sync),
    provided: &'a (dyn Tools + Sync),
}

#[cfg(feature = "std")]
impl<'a> SharedTools<'a> {
    /// The entry that the call's own [`Toolset`] has at this place.
    pub(super) fn entry(self, at: Cursor) -> Result<Entry<'a>> {
        let tools = Toolset {
            provided: Some(self.provided),
            ..Toolset::everything(self.engine.assembly().parts)
        };
        let entry = tools.advance(&mut { at });
        entry.ok_or_else(|| error!(Config, "a toolbox has lost a tool during the call"))
    }
}

impl<'a> Toolset<'a> {
    pub(in crate::service) fn everything(parts: &'a dyn List) -> Self {
        Self {
            parts,
            method: None,
            context: None,
            provided: None,
            answer: None,
            #[cfg(feature = "std")]
            shared: None,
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
    #[cfg_attr(not(feature = "std"), expect(unused_variables))]
    pub(super) fn add_provided(
        &mut self,
        setup: &Setup<'a>,
        provided: &'a (dyn Tools + Sync),
    ) -> Result<()> {
        #[cfg(feature = "std")]
        {
            self.shared = setup.shared.map(|engine| SharedTools { engine, provided });
        }
        if provided.spec(0).is_none() {
            return Ok(());
        }
        self.provided = Some(provided);
        <dyn Catalog>::check_names(self)
    }

    /// Whether the method asks for the tool, and can supply its hidden inputs.
    #[inline(never)]
    fn admits(&self, spec: &ToolSpec<'_>) -> bool {
        let Some(method) = self.method else {
            return true;
        };
        let is_named = (method.tools).is_none_or(|names| names.contains(&spec.name()));
        is_named && spec.can_run_with(method.uses_memory, self.context)
    }

    /// `cursor.toolbox` counts through the service's parts. One past them are the provided tools, and
    /// one further is the answer tool.
    fn advance(&self, cursor: &mut Cursor) -> Option<Entry<'a>> {
        loop {
            let toolbox = match cursor.toolbox.checked_sub(self.parts.len()) {
                None => match self.parts.get(cursor.toolbox)?.0 {
                    Role::Tools(tools) => Some(tools),
                    _ => None,
                },
                Some(0) => self.provided,
                Some(1) => {
                    cursor.toolbox += 1;
                    let spec =
                        ToolSpec::for_value(ANSWER_TOOL, "Give your final answer.", self.answer?);
                    return Some(Entry::without_toolbox(spec));
                }
                Some(_) => return None,
            };
            let at = *cursor;
            cursor.tool += 1;
            match toolbox.and_then(|toolbox| toolbox.spec(at.tool)) {
                Some(spec) if self.admits(&spec) => {
                    return Some(Entry { spec, toolbox, at });
                }
                Some(_) => {}
                None => (cursor.toolbox, cursor.tool) = (cursor.toolbox + 1, 0),
            }
        }
    }
}

impl Catalog for Toolset<'_> {
    fn next(&self, cursor: &mut Cursor) -> Option<Entry<'_>> {
        self.advance(cursor)
    }
}

#[cfg(feature = "alloc")]
impl super::Run<'_> {
    pub(super) fn provide_tools(&self) -> Result<alloc::vec::Vec<crate::tool::Tool>> {
        let mut tools = alloc::vec::Vec::new();
        let wants_none = self.setup.prompt.method.tools.is_some_and(<[_]>::is_empty);
        for part in self.setup.parts.iter().filter(|_| !wants_none) {
            if let Role::ToolProvider(provide) = part {
                tools.append(&mut provide(self.question().text(), self.setup.scope)?);
            }
        }
        Ok(tools)
    }
}

/// Checks that the method gets each tool that it names.
pub(in crate::service) fn check_named_tools(tools: &Toolset<'_>) -> Result<()> {
    let Some(method) = tools.method else {
        return Ok(());
    };
    for name in method.tools.unwrap_or_default() {
        let has_it = |tools: &dyn Catalog| tools.iter().any(|entry| entry.spec.name() == *name);
        if !has_it(tools) {
            let lack = match has_it(&Toolset::everything(tools.parts)) {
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
