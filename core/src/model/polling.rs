//! A request whose model cannot answer yet, and is asked again later.

use super::reply::Progress;
use super::{Call, Layout, Model, Parameters, Reply, Usage};
use crate::error::error;
use crate::{ErrorKind, Result};

/// Whether a model may leave a call unanswered, and whether it has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    MustAnswer,
    CanWait,
    HasWaited,
}

/// All that a [`Call`] owns, kept while its model waits.
pub(crate) struct OpenCall {
    layout: Layout,
    parameters: Parameters,
    progress: Progress,
    failed_usage: Usage,
    failed_models: u32,
}

impl Call<'_> {
    /// Whether the call is [polled](crate::poll). If so, a model that cannot answer yet returns an
    /// error of the kind [`Pending`](ErrorKind::Pending), and is given the call again at the next poll.
    pub fn can_wait(&self) -> bool {
        self.patience != Patience::MustAnswer
    }

    /// Whether the model has had this request before, and left it pending. The request and the reply
    /// are then as it left them, and a wrapper must not change them again.
    pub fn has_waited(&self) -> bool {
        self.patience == Patience::HasWaited
    }

    /// Goes on with the [reply](Self::reply) that was started before the model waited.
    pub fn continue_reply(&mut self) -> Result<Reply<'_>> {
        if !self.progress.is_started || self.progress.is_settled {
            return Err(error!(
                Config,
                "a wrapper changed or read a call whose model was waiting: see `Call::has_waited`"
            ));
        }
        Ok(self.open_reply())
    }

    /// Like [`run`](Self::run), but a model that is pending leaves the call in `open`, from where the
    /// next poll takes it up. `prepare` is run at the first poll only.
    pub(crate) fn poll(
        &mut self,
        model: &dyn Model,
        open: &mut Option<OpenCall>,
        prepare: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match open.take() {
            Some(open) => self.reopen(open),
            None => {
                self.patience = Patience::CanWait;
                prepare(self)?;
                self.announce()?;
            }
        }
        self.answer(model).inspect_err(|error| {
            if error.kind() == ErrorKind::Pending {
                *open = Some(self.set_aside());
            } else {
                let _ = self.discard_failed_reply();
            }
        })
    }

    fn set_aside(&mut self) -> OpenCall {
        OpenCall {
            layout: self.layout,
            parameters: core::mem::take(&mut self.parameters),
            progress: core::mem::take(&mut self.progress),
            failed_usage: core::mem::take(&mut self.failed_usage),
            failed_models: self.fallbacks.failed,
        }
    }

    fn reopen(&mut self, open: OpenCall) {
        self.patience = Patience::HasWaited;
        self.layout = open.layout;
        self.parameters = open.parameters;
        self.progress = open.progress;
        self.failed_usage = open.failed_usage;
        self.fallbacks.failed = open.failed_models;
    }
}
