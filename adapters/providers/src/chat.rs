//! One request to a chat model, in the way that a [`Plan`] says.

use bespeak::Result;
use bespeak::model::{Call, Request};

use crate::Provider;
use crate::adapt::{Attempts, Learned};
use crate::draft::{Draft, Plan};
use crate::failure::Failure;
use crate::format::Reading;
use crate::json::{Reader, Writer};
use crate::transport::{Exchange, Job, Kept, Transport, Url};

/// Where a request goes.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) transport: &'a dyn Transport,
    pub(crate) provider: &'a Provider,
    /// The model's name, unless a request's parameters give another.
    pub(crate) default_model: &'a str,
}

impl<'a> Target<'a> {
    pub(crate) fn model(&self, request: Request<'a>) -> &'a str {
        request.parameters().model().unwrap_or(self.default_model)
    }

    pub(crate) fn draft(&self, plan: &'a Plan, request: Request<'a>) -> Draft<'a> {
        Draft {
            request,
            provider: self.provider,
            model: self.model(request),
            plan,
        }
    }

    /// `attempts` is `None` unless the call has been here before, and was left pending.
    pub(crate) fn chat(
        self,
        learned: &Learned,
        attempts: &mut Option<Attempts>,
        call: &mut Call<'_>,
    ) -> Result<()> {
        match self.provider.adapt {
            Some(adapt) => adapt(self, learned, attempts, call),
            None => self.send_plainly(call),
        }
    }

    pub(crate) fn send_plainly(self, call: &mut Call<'_>) -> Result<()> {
        self.send(&Plan::plain(self.provider, call.request()), call)
    }

    pub(crate) fn send(self, plan: &Plan, call: &mut Call<'_>) -> Result<()> {
        let mut job = Chat {
            target: self,
            plan,
            call,
        };
        Exchange::run(self.transport, self.provider, &mut job)
    }
}

struct Chat<'a, 'c> {
    target: Target<'a>,
    plan: &'a Plan,
    call: &'a mut Call<'c>,
}

impl Job for Chat<'_, '_> {
    fn url<'u>(&'u self, base: &'u str) -> Url<'u> {
        let model = self.target.model(self.call.request());
        (self.plan.format.0.url)(self.target.provider, base, model, self.is_streamed())
    }

    fn write(&self, out: &mut Writer<'_>) {
        out.format = self.plan.format;
        (self.plan.format.0.write)(out, &self.target.draft(self.plan, self.call.request()));
    }

    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>, kept: Kept<'_>) {
        let reading = Reading {
            call: self.call,
            plan: self.plan,
            failure,
            kept,
        };
        (self.plan.format.0.read)(json, reading);
    }

    fn reads_parts(&self) -> bool {
        self.plan.format.0.can_stream
    }

    fn is_streamed(&self) -> bool {
        self.plan.format.0.can_stream && self.call.request().is_streamed()
    }

    fn has_delivered(&self) -> bool {
        self.call.has_delivered()
    }
}
