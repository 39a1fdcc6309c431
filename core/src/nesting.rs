//! What a call shares with the calls that are made inside it, by a tool, a guard or a retriever.
//!
//! The inner call is an ordinary method call that knows nothing of the outer one, so this goes through
//! the thread: the depth, what can cancel them, what wraps their threads, and what they may spend
//! and have spent.

use core::cell::{Cell, RefCell};

use crate::cancel::Cancel;
use crate::error::error;
use crate::model::Spent;
use crate::threads::Wrapper;
use crate::{Limits, Result};

std::thread_local! {
    static INNERMOST: RefCell<Level> = RefCell::default();
}

/// The innermost call on a thread, as the calls inside it see it.
#[derive(Default)]
struct Level {
    inherited: Inherited,
    report: Report,
}

/// What goes down to an inner call.
#[derive(Clone, Default)]
pub(crate) struct Inherited {
    /// How many calls are in progress.
    depth: usize,
    cancel: Option<Cancel>,
    wrapper: Option<Wrapper>,
    allowance: Allowance,
}

/// What is left of the budgets of all the calls in progress.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(crate) requests: usize,
    pub(crate) tokens: u64,
}

impl Allowance {
    fn less(self, spent: Spent) -> Self {
        Self {
            requests: self.requests.saturating_sub(spent.requests),
            tokens: self.tokens.saturating_sub(spent.usage.total()),
        }
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            requests: usize::MAX,
            tokens: u64::MAX,
        }
    }
}

/// What comes up from the inner calls that have ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Report {
    pub(crate) spent: Spent,
    /// The nesting limit, if a call crossed it. That ends every call around it too. If each only told
    /// its model, and the model tried again, the work would grow exponentially.
    crossed_limit: Option<usize>,
}

impl Report {
    /// Of tokens that were used outside any service, as by a re-ranker.
    pub(crate) fn of_usage(usage: crate::model::Usage) -> Self {
        let mut report = Self::default();
        report.spent.usage = usage;
        report
    }

    pub(crate) fn check_depth(self) -> Result<()> {
        match self.crossed_limit {
            Some(limit) => Err(error!(
                Limit,
                "services call each other more than {limit} deep, the nesting limit"
            )),
            None => Ok(()),
        }
    }

    /// Passes this on to the innermost call of the present thread, if there is one.
    pub(crate) fn deliver(self) {
        INNERMOST.with_borrow_mut(|level| {
            if level.inherited.depth > 0 {
                level.report.spent += self.spent;
                level.report.crossed_limit = level.report.crossed_limit.or(self.crossed_limit);
            }
        });
    }
}

/// Makes a call the innermost, until it is dropped.
pub(crate) struct Nested {
    outer: Level,
    /// The call's own budget, which is for its whole turn.
    own: Allowance,
    /// What the calls around it had left when it began.
    granted: Allowance,
    /// What a turn had spent before it paused, which is not the cost of the call around this one.
    excluded: Cell<Spent>,
}

impl Nested {
    pub(crate) fn enter(limits: &Limits) -> Result<Self> {
        let mut inherited = Inherited::current();
        inherited.depth += 1;
        if inherited.depth > limits.nesting() {
            let report = Report {
                crossed_limit: Some(limits.nesting()),
                ..Report::default()
            };
            report.deliver();
            report.check_depth()?;
        }
        Ok(Self {
            own: Allowance {
                requests: limits.requests(),
                tokens: limits.tokens() as u64,
            },
            granted: inherited.allowance,
            excluded: Cell::default(),
            outer: inherited.install(),
        })
    }

    /// Adds what inner calls have spent to `spent`, and leaves the rest of the budget to later ones.
    pub(crate) fn settle(&self, spent: &mut Spent) -> Report {
        INNERMOST.with_borrow_mut(|level| {
            *spent += core::mem::take(&mut level.report.spent);
            let own = self.own.less(*spent);
            let granted = self.granted.less(spent.since(self.excluded.get()));
            level.inherited.allowance = Allowance {
                requests: own.requests.min(granted.requests),
                tokens: own.tokens.min(granted.tokens),
            };
            level.report
        })
    }

    pub(crate) fn exclude(&self, earlier: Spent) {
        self.excluded.set(earlier);
    }

    /// `spent` is all that the call spent, and goes to the call around it.
    pub(crate) fn hand_up(&self, spent: Spent) {
        INNERMOST.with_borrow_mut(|level| level.report.spent += spent.since(self.excluded.get()));
    }
}

impl Drop for Nested {
    fn drop(&mut self) {
        let own = INNERMOST.replace(core::mem::take(&mut self.outer));
        own.report.deliver();
    }
}

impl Inherited {
    pub(crate) fn current() -> Self {
        INNERMOST.with_borrow(|level| level.inherited.clone())
    }

    pub(crate) fn allowance(&self) -> Allowance {
        self.allowance
    }

    /// Runs `work` on a new thread as if it were inside the call that this came from.
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> (R, Report) {
        self.install();
        (work(), INNERMOST.take().report)
    }

    fn install(self) -> Level {
        INNERMOST.replace(Level {
            inherited: self,
            report: Report::default(),
        })
    }
}

pub(crate) fn cancel() -> Option<Cancel> {
    INNERMOST.with_borrow(|level| level.inherited.cancel.clone())
}

pub(crate) fn with_cancel<R>(cancel: Cancel, work: impl FnOnce() -> R) -> R {
    with_field(|inherited| &mut inherited.cancel, Some(cancel), work)
}

/// Runs `work` where nothing cancels it.
pub(crate) fn without_cancel<R>(work: impl FnOnce() -> R) -> R {
    with_field(|inherited| &mut inherited.cancel, None, work)
}

pub(crate) fn wrapper() -> Option<Wrapper> {
    INNERMOST.with_borrow(|level| level.inherited.wrapper.clone())
}

pub(crate) fn with_wrapper<R>(wrapper: Wrapper, work: impl FnOnce() -> R) -> R {
    with_field(|inherited| &mut inherited.wrapper, Some(wrapper), work)
}

type Field<T> = fn(&mut Inherited) -> &mut Option<T>;

fn with_field<T, R>(field: Field<T>, value: Option<T>, work: impl FnOnce() -> R) -> R {
    /// Puts the earlier value back, even if `work` panics.
    struct Restore<T>(Field<T>, Option<T>);

    impl<T> Drop for Restore<T> {
        fn drop(&mut self) {
            // The later value is dropped after the borrow has ended, since its `Drop` may make a call.
            INNERMOST.with_borrow_mut(|level| {
                core::mem::swap(self.0(&mut level.inherited), &mut self.1);
            });
        }
    }

    let earlier =
        INNERMOST.with_borrow_mut(|level| core::mem::replace(field(&mut level.inherited), value));
    let _restore = Restore(field, earlier);
    work()
}
