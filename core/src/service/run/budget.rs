//! Whether a call may go on: its budget, its depth, and whether it was cancelled.

use super::Run;
use crate::Result;
use crate::error::error;

impl Run<'_> {
    /// Runs before each step. It counts what nested calls have spent, and sees a wish to stop.
    #[cfg(feature = "std")]
    pub(super) fn check_between_steps(&mut self) -> Result<()> {
        self.nested.settle(&mut self.state.spent).check_depth()?;
        crate::cancel::check()
    }

    #[cfg(not(feature = "std"))]
    pub(super) fn check_between_steps(&mut self) -> Result<()> {
        Ok(())
    }

    /// Counts a request against the budgets of this call and of those around it.
    pub(super) fn spend_request(&mut self) -> Result<()> {
        if let Some(check_budget) = self.setup.settings.linked.check_budget {
            check_budget(self)?;
        }
        #[cfg(feature = "std")]
        {
            let left = crate::nesting::Inherited::current().allowance();
            let limit = match (left.requests, left.tokens) {
                (0, _) => Some("requests"),
                (_, 0) => Some("tokens"),
                _ => None,
            };
            if let Some(limit) = limit {
                return Err(error!(
                    Limit,
                    "the call around this one has reached its {limit} limit"
                ));
            }
        }
        self.state.spent.requests += 1;
        Ok(())
    }
}

pub(in crate::service) fn check_budget(run: &mut Run<'_>) -> Result<()> {
    let (spent, limits) = (run.state.spent, run.setup.limits());
    let (limit, name) = if spent.requests >= limits.requests() {
        (limits.requests(), "requests")
    } else if spent.usage.total() >= limits.tokens() as u64 {
        (limits.tokens(), "tokens")
    } else {
        return Ok(());
    };
    Err(error!(
        Limit,
        "the call has used its budget of {limit} {name}, the {name} limit"
    ))
}
