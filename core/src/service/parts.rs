//! What a service is built from, as a list in its type, so that it needs no allocator.

#![expect(missing_debug_implementations)]

use core::ops::ControlFlow;

use crate::event::Reaction;
use crate::guard::{Approval, Input, Moderator, Output};
use crate::memory::{Memory, MemoryRef, Store};
use crate::model::Call;
use crate::output::Parser;
use crate::retrieval::Retriever;
use crate::template::DateTime;
use crate::tool::Tools;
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
    pub(super) fn iter(&self) -> impl Iterator<Item = Role<'_>> + Clone {
        (0..).map_while(|index| Some(self.get(index)?.0))
    }

    pub(super) fn memory(&self) -> Option<MemoryRef<'_>> {
        self.iter().find_map(|part| match part {
            Role::Memory(memory) => Some(memory),
            _ => None,
        })
    }

    pub(super) fn clock(&self) -> Option<&dyn Fn() -> DateTime> {
        let own = self.iter().filter_map(|part| match part {
            Role::Clock(clock) => Some(clock),
            _ => None,
        });
        own.last().or(crate::template::SYSTEM_CLOCK)
    }
}

pub struct Part<'a>(pub(super) Role<'a>);

/// What a part is for.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Tools(&'a dyn Tools),
    #[cfg(feature = "alloc")]
    ToolProvider(&'a ProvideTools<'a>),
    Memory(MemoryRef<'a>),
    Clock(&'a dyn Fn() -> DateTime),
    SystemChooser(&'a dyn ChooseSystem),
    InputGuard(&'a dyn Fn(&mut Input<'_>) -> Result<()>),
    Moderator(&'a dyn Moderator),
    Retriever(&'a dyn Retriever),
    RequestHook(&'a dyn Fn(&mut Call<'_>) -> Result<()>),
    Approver(&'a dyn Fn(&mut Approval<'_>) -> Result<()>),
    OutputGuard(&'a dyn Fn(&mut Output<'_>) -> Result<()>),
    Listener(&'a dyn Observe),
}

#[cfg(feature = "alloc")]
type ProvideTools<'a> =
    dyn Fn(&str, crate::Scope<'_>) -> Result<alloc::vec::Vec<crate::tool::Tool>> + 'a;

/// The closure of `system_for`, whatever kind of text it returns.
pub(super) trait ChooseSystem {
    /// Calls `render` if there is a template for the conversation.
    fn choose(&self, memory_id: &str, render: &mut dyn FnMut(&str) -> Result<()>) -> Result<()>;
}

/// The closure of `listener` or `scoped_listener`, whatever it returns.
pub(super) trait Observe {
    fn observe(&self, scope: &crate::Scope<'_>, event: Event<'_>) -> ControlFlow<()>;
}

pub trait AsPart {
    fn part(&self) -> Part<'_>;
}

/// Declares the wrapper that gives a part its role.
macro_rules! part {
    ($name:ident, $role:ident, $($bound:tt)+) => {
        pub struct $name<T>(pub(super) T);

        impl<T: $($bound)+> AsPart for $name<T> {
            fn part(&self) -> Part<'_> {
                Part(Role::$role(&self.0))
            }
        }
    };
}

part!(ToolsPart, Tools, Tools);
#[cfg(feature = "alloc")]
part!(
    ToolProviderPart,
    ToolProvider,
    Fn(&str, crate::Scope<'_>) -> Result<alloc::vec::Vec<crate::tool::Tool>>
);
part!(ClockPart, Clock, Fn() -> DateTime);
part!(InputGuardPart, InputGuard, Fn(&mut Input<'_>) -> Result<()>);
part!(ModeratorPart, Moderator, Moderator);
part!(RetrieverPart, Retriever, Retriever);
part!(HookPart, RequestHook, Fn(&mut Call<'_>) -> Result<()>);
part!(ApproverPart, Approver, Fn(&mut Approval<'_>) -> Result<()>);
part!(
    OutputGuardPart,
    OutputGuard,
    Fn(&mut Output<'_>) -> Result<()>
);

pub struct SystemPart<T>(pub(super) T);

impl<T: Fn(&str) -> Option<S>, S: AsRef<str>> AsPart for SystemPart<T> {
    fn part(&self) -> Part<'_> {
        Part(Role::SystemChooser(self))
    }
}

impl<T: Fn(&str) -> Option<S>, S: AsRef<str>> ChooseSystem for SystemPart<T> {
    fn choose(&self, memory_id: &str, render: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
        (self.0)(memory_id).map_or(Ok(()), |template| render(template.as_ref()))
    }
}

impl<S: Store> AsPart for Memory<S> {
    fn part(&self) -> Part<'_> {
        Part(Role::Memory(self.erased()))
    }
}

pub struct ListenerPart<T>(pub(super) T);

impl<T: Fn(Event<'_>) -> R, R: Reaction> AsPart for ListenerPart<T> {
    fn part(&self) -> Part<'_> {
        Part(Role::Listener(self))
    }
}

impl<T: Fn(Event<'_>) -> R, R: Reaction> Observe for ListenerPart<T> {
    fn observe(&self, _: &crate::Scope<'_>, event: Event<'_>) -> ControlFlow<()> {
        (self.0)(event).into_flow()
    }
}

pub struct ScopedListenerPart<T>(pub(super) T);

impl<T: Fn(crate::Scope<'_>, Event<'_>) -> R, R: Reaction> AsPart for ScopedListenerPart<T> {
    fn part(&self) -> Part<'_> {
        Part(Role::Listener(self))
    }
}

impl<T: Fn(crate::Scope<'_>, Event<'_>) -> R, R: Reaction> Observe for ScopedListenerPart<T> {
    fn observe(&self, scope: &crate::Scope<'_>, event: Event<'_>) -> ControlFlow<()> {
        (self.0)(*scope, event).into_flow()
    }
}
