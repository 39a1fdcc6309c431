//! The limits on a template's depth and work.

use bespeak_syntax::blocks::MAX_DEPTH;

use super::Rendered;
use crate::error::error;

/// The work that a template has done, together with the templates of its values.
pub(crate) struct Budget {
    limit: usize,
    steps: usize,
    /// How many blocks are open.
    depth: usize,
}

impl Budget {
    pub(in crate::template) fn new(limits: &crate::Limits) -> Self {
        Self {
            limit: limits.template_steps(),
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Rendered {
        self.steps = self.steps.saturating_add(steps);
        let limit = self.limit;
        if self.steps > limit {
            return Err(error!(
                Limit,
                "the template takes more than {limit} steps, the template_steps limit"
            )
            .into());
        }
        Ok(())
    }

    pub(super) fn open_block(&mut self) -> Rendered {
        if self.depth == MAX_DEPTH {
            return Err(error!(
                Limit,
                "the templates of a value and its parts nest blocks more than {MAX_DEPTH} deep"
            )
            .into());
        }
        self.depth += 1;
        Ok(())
    }

    pub(super) fn close_block(&mut self) {
        self.depth -= 1;
    }
}
