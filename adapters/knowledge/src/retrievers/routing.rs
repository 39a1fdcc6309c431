use std::fmt;
use std::sync::Arc;

use bespeak::message::Message;
use bespeak::retrieval::{Retriever, Search};
use bespeak::{Model, Result};

use super::fusion::push_fused;
use super::{Shared, conversation};
use crate::builder::DEFAULT_PASSAGES;

/// Has a model choose which retrievers to ask, by what each is about. It may choose several, whose
/// rankings are [fused](super::Fusion), or none, as for a greeting. If its reply is not a plain choice,
/// all are asked.
///
/// The user's words sway that choice, so it must not be what keeps anyone from a retriever.
#[derive(Clone)]
#[must_use]
pub struct Routing<M> {
    model: M,
    routes: Vec<(String, Shared)>,
    max_passages: usize,
}

impl<M: Model> Routing<M> {
    /// Has `model` choose. There are no routes yet.
    pub fn new(model: M) -> Self {
        Self {
            model,
            routes: Vec::new(),
            max_passages: DEFAULT_PASSAGES,
        }
    }

    /// Adds a retriever. Say in `description` what can be found with it.
    pub fn with_route(
        mut self,
        description: impl Into<String>,
        retriever: impl Retriever + Send + Sync + 'static,
    ) -> Self {
        self.routes.push((description.into(), Arc::new(retriever)));
        self
    }

    /// The most passages that it gives. The default is 4.
    pub fn with_max_passages(mut self, count: usize) -> Self {
        self.max_passages = count;
        self
    }

    fn request(&self, search: &Search<'_>) -> [Message; 2] {
        let numbered = (1..).zip(&self.routes);
        let sources = numbered.map(|(number, (about, _))| format!("{number}. {about}\n"));
        let instruction = format!(
            "Choose the sources that could help to answer the user's last message.\n\n{}\n\
             Reply with their numbers only, between commas, or with 0 if none could.",
            sources.collect::<String>()
        );
        let conversation = conversation::recent(search) + "User: " + search.question();
        [Message::system(instruction), Message::user(conversation)]
    }

    /// The numbers in a reply that holds nothing else, if each is a route's or 0.
    fn choice(&self, reply: &str) -> Option<Vec<usize>> {
        let words = reply.split(|c: char| c.is_whitespace() || ",;.`*[]\"".contains(c));
        let words = words.filter(|word| !["", "and"].contains(word));
        let numbers = words.map(|word| word.parse().ok().filter(|n| *n <= self.routes.len()));
        numbers
            .collect::<Option<Vec<_>>>()
            .filter(|n| !n.is_empty())
    }
}

impl<M: Model> Retriever for Routing<M> {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        if self.routes.is_empty() {
            return Ok(());
        }
        let reply = conversation::ask(&self.model, &self.request(search), search)?;
        let choice = reply.and_then(|reply| self.choice(&reply));
        let is_chosen = |number| {
            choice
                .as_ref()
                .is_none_or(|choice| choice.contains(&number))
        };
        let chosen = (1..)
            .zip(&self.routes)
            .filter(|(number, _)| is_chosen(*number));
        let retrievers = chosen.map(|(_, (_, retriever))| retriever);
        push_fused(retrievers, self.max_passages, search)
    }
}

impl<M> fmt::Debug for Routing<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let routes: Vec<_> = self.routes.iter().map(|(about, _)| about).collect();
        f.debug_struct("Routing")
            .field("routes", &routes)
            .field("max_passages", &self.max_passages)
            .finish_non_exhaustive()
    }
}
