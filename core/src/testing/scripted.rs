use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ScriptedReply;
use crate::error::error;
use crate::message::Message;
use crate::model::{Call, Profile, Request};
use crate::{Model, Parameters, Result};

/// A model that says what it is told to, and records what it is asked. Clones share both.
///
/// A streamed request gets its text and its calls' arguments a word at a time.
#[derive(Clone)]
pub struct ScriptedModel {
    script: Arc<Script>,
    requests: Arc<Mutex<Vec<RecordedRequest>>>,
    profile: Profile<'static>,
}

type Script = dyn Fn(&RecordedRequest) -> Option<ScriptedReply> + Send + Sync;

impl ScriptedModel {
    /// Gives these replies in order, and then errors.
    pub fn new(replies: impl IntoIterator<Item = impl Into<ScriptedReply>>) -> Self {
        let replies: VecDeque<_> = replies.into_iter().map(Into::into).collect();
        let replies = Mutex::new(replies);
        Self::with_script(Arc::new(move |_| lock(&replies).pop_front()))
    }

    /// Replies with whatever `reply` makes of each request.
    pub fn from_fn<R: Into<ScriptedReply>>(
        reply: impl Fn(&RecordedRequest) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::with_script(Arc::new(move |request| Some(reply(request).into())))
    }

    fn with_script(script: Arc<Script>) -> Self {
        Self {
            script,
            requests: Arc::default(),
            profile: Profile::new("scripted", "scripted"),
        }
    }

    /// Sets what the model claims it can do. By default it enforces no schema.
    #[must_use]
    pub fn with_profile(self, profile: Profile<'static>) -> Self {
        Self { profile, ..self }
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<RecordedRequest> {
        lock(&self.requests).clone()
    }

    /// The latest request.
    ///
    /// # Panics
    ///
    /// If the model was never asked.
    #[track_caller]
    pub fn last_request(&self) -> RecordedRequest {
        let last = lock(&self.requests).last().cloned();
        last.expect("the model was never asked")
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Model for ScriptedModel {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        let request = RecordedRequest::from(call.request());
        let reply = (self.script)(&request);
        let is_streamed = request.is_streamed;
        let number = {
            let mut requests = lock(&self.requests);
            requests.push(request);
            requests.len()
        };
        let reply =
            reply.ok_or_else(|| error!(Config, "the script has no reply for request {number}"))?;
        reply.write(&mut call.reply(), number, is_streamed)
    }

    fn profile(&self) -> Profile<'_> {
        self.profile
    }
}

impl fmt::Debug for ScriptedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScriptedModel").finish_non_exhaustive()
    }
}

/// A [`Request`], owned. It displays as the request did: messages, tools and schema, in a stable form.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedRequest {
    messages: Vec<Message>,
    tools: Vec<String>,
    parameters: Parameters,
    is_streamed: bool,
    rendered: Box<str>,
}

impl RecordedRequest {
    /// The messages, in order.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The text of the last message: the user's, or a tool's result.
    pub fn last_text(&self) -> &str {
        self.messages.last().map_or("", Message::text)
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> &[String] {
        &self.tools
    }

    /// The model's parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// Whether the reply was to be streamed.
    pub fn is_streamed(&self) -> bool {
        self.is_streamed
    }
}

impl From<Request<'_>> for RecordedRequest {
    fn from(request: Request<'_>) -> Self {
        Self {
            messages: request.messages().map(Message::from).collect(),
            tools: request.tools().map(|tool| tool.name().into()).collect(),
            parameters: request.parameters().clone(),
            is_streamed: request.is_streamed(),
            rendered: request.to_string().into(),
        }
    }
}

impl fmt::Display for RecordedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}
