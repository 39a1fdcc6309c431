//! A built service's insides, inline or behind a pointer.

#![expect(missing_debug_implementations)]

use core::fmt;

use super::linked::ByBuilder;
use super::parts::{List, Parts};
use crate::output::{Format, Parser};
use crate::transcript::Lend;
use crate::{Buffer, Label, Limits, Parameters};

/// What a built service holds: [`Boxed`] or [`Inline`]. To accept either, write `DeskService<impl Engine>`,
/// or simply `impl Desk`.
pub trait Engine: Assemble {}

impl<T: Assemble> Engine for T {}

/// Seals [`Engine`].
pub trait Assemble {
    fn assembly(&self) -> Assembly<'_>;

    /// The parser that `json_only` brings. It is constant for an [`Inline`] engine, which therefore
    /// links no other.
    fn json_only(&self) -> Option<&'static Parser>;
}

#[derive(Clone, Copy)]
pub struct Assembly<'a> {
    pub(super) parts: &'a dyn List,
    pub(super) buffer: &'a dyn Lend,
    pub(super) settings: &'a Settings,
    /// The engine itself, if threads can share it.
    #[cfg(feature = "std")]
    pub(super) shared: Option<&'a (dyn Assemble + Sync)>,
}

#[derive(Debug, Default)]
pub(super) struct Settings {
    pub(super) limits: Limits,
    pub(super) parameters: Parameters,
    pub(super) system: Option<Label>,
    pub(super) injection: Option<Label>,
    pub(super) format: Format,
    pub(super) strict: bool,
    pub(super) linked: ByBuilder,
    /// How many tools may run at once. Below two they run in turn.
    #[cfg(feature = "std")]
    pub(super) parallel_tools: usize,
    #[cfg(feature = "std")]
    pub(super) is_durable: bool,
    #[cfg(feature = "std")]
    pub(super) lessons: super::run::Lessons,
    #[cfg(feature = "tracing")]
    pub(super) trace_content: bool,
}

/// The [`Engine`] of `build_inline`: its parts in place, with no allocation and no bounds on them.
pub struct Inline<P, B> {
    pub(super) parts: P,
    pub(super) buffer: B,
    pub(super) settings: Settings,
}

impl<P: Parts, B: Buffer> Assemble for Inline<P, B> {
    fn assembly(&self) -> Assembly<'_> {
        Assembly {
            parts: &self.parts,
            buffer: &self.buffer,
            settings: &self.settings,
            #[cfg(feature = "std")]
            shared: None,
        }
    }

    #[inline(always)]
    fn json_only(&self) -> Option<&'static Parser> {
        self.parts.json_only()
    }
}

impl<P, B> fmt::Debug for Inline<P, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inline").finish_non_exhaustive()
    }
}

/// The [`Engine`] of `build`, and the default: `Send + Sync + 'static`, and under std cheap to clone.
/// It needs `alloc`.
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Boxed {
    #[cfg(feature = "alloc")]
    pub(super) engine: crate::pointers::Shared<dyn Assemble + Send + Sync>,
    #[cfg(not(feature = "alloc"))]
    _never: core::convert::Infallible,
}

#[cfg(feature = "alloc")]
impl Assemble for Boxed {
    fn assembly(&self) -> Assembly<'_> {
        Assembly {
            #[cfg(feature = "std")]
            shared: Some(&*self.engine),
            ..self.engine.assembly()
        }
    }

    fn json_only(&self) -> Option<&'static Parser> {
        self.engine.json_only()
    }
}

impl fmt::Debug for Boxed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Boxed").finish_non_exhaustive()
    }
}
