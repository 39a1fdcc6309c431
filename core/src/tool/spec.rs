use core::any::{Any, TypeId};
use core::fmt::{self, Write};

use super::Hints;
use crate::message::ToolCall;
use crate::schema::SchemaRef;
use crate::text::{Short, can_continue_name, can_start_name, hash, is_legal_name};

/// What a model is told about a tool, and what the tool needs from a call.
#[derive(Clone, Copy, Debug)]
pub struct ToolSpec<'a> {
    name: &'a str,
    description: &'a str,
    parameters: SchemaRef<'a>,
    needs_memory_id: bool,
    needs_context: Option<fn() -> TypeId>,
    pub(crate) is_direct: bool,
    /// Whether its toolbox runs one tool at a time.
    #[cfg(feature = "std")]
    pub(crate) is_exclusive: bool,
    hints: Hints,
}

impl<'a> ToolSpec<'a> {
    /// A tool whose arguments follow `parameters`, which should be the schema of an object.
    /// The schema `{}` means that it has none.
    ///
    /// A name that providers would reject travels under a stable alias.
    pub const fn new(name: &'a str, description: &'a str, parameters: SchemaRef<'a>) -> Self {
        Self::for_value(name, description, parameters.as_parameters())
    }

    /// A tool that takes an answer, for which the schema `{}` means any value.
    pub(crate) const fn for_value(
        name: &'a str,
        description: &'a str,
        parameters: SchemaRef<'a>,
    ) -> Self {
        Self {
            name,
            description,
            parameters,
            needs_memory_id: false,
            needs_context: None,
            is_direct: false,
            #[cfg(feature = "std")]
            is_exclusive: false,
            hints: Hints::new(),
        }
    }

    /// Offers the tool only to methods that use memory.
    #[must_use]
    pub const fn with_memory_id(mut self) -> Self {
        self.needs_memory_id = true;
        self
    }

    /// Offers the tool only to methods whose context is a `T`.
    #[must_use]
    pub const fn with_context<T: Any>(mut self) -> Self {
        self.needs_context = Some(TypeId::of::<T>);
        self
    }

    /// Makes the tool's result the method's answer, without asking the model again.
    #[must_use]
    pub const fn with_direct_return(mut self) -> Self {
        self.is_direct = true;
        self
    }

    /// Says what the tool's effects are.
    #[must_use]
    pub const fn with_hints(mut self, hints: Hints) -> Self {
        self.hints = hints;
        self
    }

    /// What the tool says of its effects.
    pub const fn hints(&self) -> Hints {
        self.hints
    }

    /// Whether a call that has these can supply the tool's hidden inputs.
    pub(crate) fn can_run_with(&self, has_memory_id: bool, context: Option<TypeId>) -> bool {
        let has_context = (self.needs_context).is_none_or(|wanted| context == Some(wanted()));
        has_context && (has_memory_id || !self.needs_memory_id)
    }

    /// The tool's own name.
    pub const fn name(&self) -> &'a str {
        self.name
    }

    /// What the tool does.
    pub const fn description(&self) -> &'a str {
        self.description
    }

    /// The schema of its arguments.
    pub const fn parameters(&self) -> SchemaRef<'a> {
        self.parameters
    }

    /// Whether `call` means this tool, by its name or its alias.
    pub fn matches(&self, call: ToolCall<'_>) -> bool {
        call.name() == self.name || call.name() == WireName::of(self.name).as_str()
    }
}

/// The name under which a tool travels.
#[derive(Clone, Copy)]
pub(crate) enum WireName<'a> {
    Own(&'a str),
    /// What is legal of the name, and a hash of all of it.
    Alias(Short<48>),
}

impl<'a> WireName<'a> {
    pub(crate) fn of(name: &'a str) -> Self {
        if is_legal_name(name) {
            return Self::Own(name);
        }
        let alias = fmt::from_fn(|f| {
            if !name.bytes().next().is_some_and(can_start_name) {
                f.write_str("tool_")?;
            }
            for byte in name.bytes().filter(u8::is_ascii).take(32) {
                f.write_char(if can_continue_name(byte) {
                    byte.into()
                } else {
                    '_'
                })?;
            }
            write!(f, "_{}", hash(0, name.as_bytes()))
        });
        Self::Alias(Short::of(format_args!("{alias}")))
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Own(name) => name,
            Self::Alias(alias) => alias.as_str(),
        }
    }
}

impl fmt::Debug for WireName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
