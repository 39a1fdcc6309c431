//! What a service is built from, as a list in its type, so that it needs no allocator.

#![expect(missing_debug_implementations)]

use core::ops::ControlFlow;

use super::run::{self, Narrator, Run};
use crate::event::Reaction;
use crate::guard::{Approval, Input, Moderator, Output};
use crate::memory::{Memory, MemoryRef, Store};
use crate::model::Call;
use crate::output::Parser;
use crate::retrieval::Retriever;
use crate::template::{DateTime, Template};
use crate::tool::{Invocation, Tools};
use crate::{Event, Model, Result};

/// The parts of a [`Builder`](super::Builder) so far. Their types are inferred; to name one in a
/// signature, write `impl Parts`.
pub trait Parts: List {}

impl<T: List> Parts for T {}

/// The first of the [`Parts`]: the model.
#[derive(Clone, Debug)]
pub struct Base<M>(pub(super) M);

/// [`Parts`] with one more.
#[derive(Clone, Debug)]
pub struct With<P, T>(pub(super) P, pub(super) T);

/// Seals [`Parts`].
pub trait List {
    fn model(&self) -> &dyn Model;
    fn len(&self) -> usize;
    fn get(&self, index: usize) -> Option<Part<'_>>;
    fn json_only(&self) -> Option<&'static Parser>;
}

impl<M: Model> List for Base<M> {
    fn model(&self) -> &dyn Model {
        &self.0
    }

    fn len(&self) -> usize {
        0
    }

    fn get(&self, _: usize) -> Option<Part<'_>> {
        None
    }

    #[inline(always)]
    fn json_only(&self) -> Option<&'static Parser> {
        None
    }
}

impl<P: List, T: AsPart> List for With<P, T> {
    fn model(&self) -> &dyn Model {
        self.0.model()
    }

    fn len(&self) -> usize {
        self.0.len() + 1
    }

    fn get(&self, index: usize) -> Option<Part<'_>> {
        match index == self.0.len() {
            true => Some(self.1.part()),
            false => self.0.get(index),
        }
    }

    #[inline(always)]
    fn json_only(&self) -> Option<&'static Parser> {
        self.0.json_only()
    }
}

/// The same parts, after `json_only`.
#[derive(Clone, Debug)]
pub struct JsonOnly<P>(pub(super) P);

impl<P: List> List for JsonOnly<P> {
    fn model(&self) -> &dyn Model {
        self.0.model()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Option<Part<'_>> {
        self.0.get(index)
    }

    #[inline(always)]
    fn json_only(&self) -> Option<&'static Parser> {
        Some(Parser::EXACT)
    }
}

impl dyn List + '_ {
    /// In the order in which they were added.
    pub(super) fn iter(&self) -> impl Iterator<Item = Kind<'_>> + Clone {
        (0..).map_while(|index| Some(self.get(index)?.0))
    }

    pub(super) fn memory(&self) -> Option<MemoryRef<'_>> {
        self.iter().find_map(|part| match part {
            Kind::Memory(memory) => Some(memory),
            _ => None,
        })
    }

    pub(super) fn clock(&self) -> Option<&dyn Fn() -> DateTime> {
        let own = self.iter().filter_map(|part| match part {
            Kind::Clock(clock) => Some(clock),
            _ => None,
        });
        own.last().or(crate::template::SYSTEM_CLOCK)
    }

    pub(super) fn has_stage(&self, when: When) -> bool {
        self.iter()
            .any(|part| matches!(part, Kind::Stage(own, _) if own == when))
    }
}

pub struct Part<'a>(pub(super) Kind<'a>);

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Tools(&'a dyn Tools),
    #[cfg(feature = "alloc")]
    ToolProvider(&'a ProvideTools<'a>),
    Memory(MemoryRef<'a>),
    Clock(&'a dyn Fn() -> DateTime),
    Observer(&'a dyn Observe, &'static Narrator),
    Approver(&'a dyn Approve),
    Hook(&'a dyn Fn(&mut Call<'_>) -> Result<()>),
    Stage(When, &'a dyn Stage),
}

#[cfg(feature = "alloc")]
type ProvideTools<'a> =
    dyn Fn(&str, crate::Scope<'_>) -> Result<alloc::vec::Vec<crate::tool::Tool>> + 'a;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum When {
    System,
    Input,
    Moderation,
    Retrieval,
    Output,
}

/// A part that brings its step with it, so that firmware without the part does not link the step.
pub(super) trait Stage {
    fn run(&self, run: &mut Run<'_>) -> Result<()>;
}

pub(super) trait Approve {
    fn approves(&self, invocation: &mut Invocation<'_>) -> Result<bool>;
}

pub(super) trait Observe {
    fn observe(&self, event: Event<'_>) -> ControlFlow<()>;
}

pub trait AsPart {
    fn part(&self) -> Part<'_>;
}

/// Declares a wrapper that tells what its content is for.
macro_rules! parts {
    ($($name:ident[$($bound:tt)*] |$this:ident| $kind:expr;)*) => {$(
        pub struct $name<T>(pub(super) T);

        impl<T> AsPart for $name<T> where $($bound)* {
            fn part(&self) -> Part<'_> {
                let $this = self;
                Part($kind)
            }
        }
    )*};
}

macro_rules! stages {
    ($($name:ident[$($bound:tt)*] $when:ident $step:path;)*) => {$(
        parts!($name[$($bound)*] |this| Kind::Stage(When::$when, this););

        impl<T> Stage for $name<T> where $($bound)* {
            fn run(&self, run: &mut Run<'_>) -> Result<()> {
                $step(run, &self.0)
            }
        }
    )*};
}

parts! {
    ToolsPart[T: Tools] |this| Kind::Tools(&this.0);
    ClockPart[T: Fn() -> DateTime] |this| Kind::Clock(&this.0);
    ApproverPart[T: Fn(&mut Approval<'_>) -> Result<()>] |this| Kind::Approver(this);
    HookPart[T: Fn(&mut Call<'_>) -> Result<()>] |this| Kind::Hook(&this.0);
}

#[cfg(feature = "alloc")]
parts! {
    ToolProviderPart[T: Fn(&str, crate::Scope<'_>) -> Result<alloc::vec::Vec<crate::tool::Tool>>]
        |this| Kind::ToolProvider(&this.0);
}

stages! {
    InputGuardPart[T: Fn(&mut Input<'_>) -> Result<()>] Input run::guard_input;
    ModeratorPart[T: Moderator] Moderation run::moderate;
    RetrieverPart[T: Retriever] Retrieval run::retrieve;
    OutputGuardPart[T: Fn(&mut Output<'_>) -> Result<()>] Output run::guard_output;
}

impl<T: Fn(&mut Approval<'_>) -> Result<()>> Approve for ApproverPart<T> {
    fn approves(&self, invocation: &mut Invocation<'_>) -> Result<bool> {
        run::approve(invocation, &self.0)
    }
}

pub struct SystemPart<T>(pub(super) T);

impl<T: Fn(&str) -> Option<S>, S: AsRef<str>> AsPart for SystemPart<T> {
    fn part(&self) -> Part<'_> {
        Part(Kind::Stage(When::System, self))
    }
}

impl<T: Fn(&str) -> Option<S>, S: AsRef<str>> Stage for SystemPart<T> {
    fn run(&self, run: &mut Run<'_>) -> Result<()> {
        match run.memory_id().and_then(&self.0) {
            Some(template) => run.write_system(Template::new(template.as_ref()), false),
            None => Ok(()),
        }
    }
}

impl<S: Store> AsPart for Memory<S> {
    fn part(&self) -> Part<'_> {
        Part(Kind::Memory(self.erased()))
    }
}

pub struct ListenerPart<T>(pub(super) T);

impl<T: Fn(Event<'_>) -> R, R: Reaction> AsPart for ListenerPart<T> {
    fn part(&self) -> Part<'_> {
        Part(Kind::Observer(self, Narrator::ON))
    }
}

impl<T: Fn(Event<'_>) -> R, R: Reaction> Observe for ListenerPart<T> {
    fn observe(&self, event: Event<'_>) -> ControlFlow<()> {
        (self.0)(event).into_flow()
    }
}
