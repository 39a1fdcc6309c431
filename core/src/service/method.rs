//! What is known of a method before it is called. Generated code builds these; users do not.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(clippy::exhaustive_structs, clippy::exhaustive_enums)]

use core::any::TypeId;

use super::Service;
use crate::output::Format;
use crate::template::Template;

#[derive(Clone, Copy, Debug)]
pub struct Method<'a> {
    pub service: &'a str,
    pub name: &'a str,
    pub system: Option<Template<'a>>,
    /// The trait's system template, which the builder's takes priority over.
    pub trait_system: Option<Template<'a>>,
    /// Without a template, the variable `it` is the message.
    pub user: Option<Template<'a>>,
    /// `None` for all of them.
    pub tools: Option<&'a [&'a str]>,
    pub context: Option<fn() -> TypeId>,
    pub format: Option<Format>,
    pub moderation: Moderation,
    pub retrieval: bool,
    pub strict: bool,
    pub uses_memory: bool,
    pub shares_memory: bool,
    pub uses_clock: bool,
}

impl Method<'_> {
    pub const PLAIN: Self = Self {
        service: "",
        name: "",
        system: None,
        trait_system: None,
        user: None,
        tools: None,
        context: None,
        format: None,
        moderation: Moderation::Off,
        retrieval: true,
        strict: false,
        uses_memory: false,
        shares_memory: false,
        uses_clock: false,
    };

    pub(super) const fn names_tools(&self) -> bool {
        matches!(self.tools, Some([_, ..]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moderation {
    Off,
    Message,
    All,
}

/// Ties a generated type to its builder.
pub trait Declaration {
    /// `None` if the methods are not known before they are called.
    const METHODS: Option<&'static [Method<'static>]>;
    type Service<E>;

    fn wrap<E>(service: Service<E>) -> Self::Service<E>;
}
