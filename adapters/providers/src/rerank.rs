use alloc::{vec, vec::Vec};

use bespeak::model::Usage;
use bespeak::retrieval::{Candidates, Reranker};
use bespeak::{ErrorKind, Label, Result};

use crate::Provider;
use crate::failure::Failure;
use crate::format::openai_url;
use crate::json::{Reader, Writer};
use crate::token::Inline;
use crate::transport::{Exchange, Job, Kept, Transport, Url};

/// How many texts go in one request. Cohere and Voyage take 1,000.
const BATCH: usize = 1000;

/// A model behind the common `/rerank` endpoint, as a [`Reranker`].
///
/// It sends `model`, `query` and `documents`, and reads a list of `index` and `relevance_score`. A
/// response that does not score every text is an error.
#[derive(Clone, Debug)]
pub struct RerankModel<T> {
    transport: T,
    provider: Provider,
    name: Label,
}

impl<T> RerankModel<T> {
    /// The model that `provider` calls `name`.
    pub fn new(transport: T, provider: Provider, name: impl Into<Label>) -> Self {
        RerankModel {
            transport,
            provider,
            name: name.into(),
        }
    }
}

impl<T: Transport> Reranker for RerankModel<T> {
    fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()> {
        for texts in candidates.texts().chunks(BATCH) {
            let mut job = Rerank {
                provider: &self.provider,
                model: self.name.as_str(),
                question: candidates.question(),
                texts,
                scores: Vec::new(),
                tokens: None,
            };
            Exchange::run(&self.transport, &self.provider, &mut job)?;
            candidates.add_usage(Usage::new(job.tokens.map_or(0, u64::from), 0));
            for score in job.scores.into_iter().flatten() {
                candidates.push(score);
            }
        }
        Ok(())
    }
}

struct Rerank<'a> {
    provider: &'a Provider,
    model: &'a str,
    question: &'a str,
    texts: &'a [&'a str],
    /// In the order of the texts. The response has the best first.
    scores: Vec<Option<f32>>,
    tokens: Option<u32>,
}

impl Job for Rerank<'_> {
    fn url<'u>(&'u self, base: &'u str) -> Url<'u> {
        openai_url(self.provider, base, None, "/rerank")
    }

    fn write(&self, out: &mut Writer<'_>) {
        out.field("model", self.model).field("query", self.question);
        out.key("documents").array();
        for text in self.texts {
            out.string(text);
        }
        out.end_array();
    }

    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>, _: Kept<'_>) {
        (self.scores, self.tokens) = (vec![None; self.texts.len()], None);
        if json.peek() != Some(b'{') {
            failure.read_instead(json, ErrorKind::Malformed);
        } else {
            let mut object = json.object();
            while let Some(key) = object.next(json) {
                match key {
                    "results" | "data" => self.read_scores(json),
                    "usage" => self.read_tokens(json),
                    "meta" => json.only("tokens", |json| self.read_tokens(json)),
                    _ => failure.member(json, key),
                }
            }
        }
        if failure.has_happened(self.scores.iter().any(Option::is_some)) {
            failure.raise(json.fault);
        } else if self.scores.contains(&None) {
            json.stop(ErrorKind::Malformed, "a text got no score");
        }
    }
}

impl Rerank<'_> {
    fn read_scores(&mut self, json: &mut Reader<'_>) {
        let mut items = json.array();
        while items.next(json) {
            let (mut index, mut score) = (None, None);
            let mut object = json.object();
            while let Some(key) = object.next(json) {
                match key {
                    "index" => index = json.count(),
                    "relevance_score" | "score" => score = number(json),
                    _ => json.skip(),
                }
            }
            match index.and_then(|index| self.scores.get_mut(index as usize)) {
                Some(place @ None) => *place = score,
                _ => json.stop(ErrorKind::Malformed, "a score belongs to no text"),
            }
        }
    }

    fn read_tokens(&mut self, json: &mut Reader<'_>) {
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "input_tokens" | "prompt_tokens" | "total_tokens" => json.update(&mut self.tokens),
                _ => json.skip(),
            }
        }
    }
}

fn number(json: &mut Reader<'_>) -> Option<f32> {
    let mut text = Inline::<64>::default();
    json.token(&mut text);
    text.as_str().parse().ok().filter(|_| !text.is_cut())
}
