use bespeak::guard::{Moderator, Review};
use bespeak::{ErrorKind, Label, Result};

use crate::Provider;
use crate::failure::Failure;
use crate::format::openai_url;
use crate::json::{Reader, Writer};
use crate::token::Inline;
use crate::transport::{Exchange, Job, Kept, Transport, Url};

/// How many texts go in one request. OpenAI states no limit.
const BATCH: usize = 32;

/// OpenAI's moderation endpoint, as a [`Moderator`].
///
/// It fails closed: a response that does not judge every text is an error.
#[derive(Clone, Debug)]
pub struct ModerationModel<T> {
    transport: T,
    provider: Provider,
    name: Label,
}

impl<T> ModerationModel<T> {
    /// The model `omni-moderation-latest`.
    pub fn new(transport: T, provider: Provider) -> Self {
        ModerationModel {
            transport,
            provider,
            name: "omni-moderation-latest".into(),
        }
    }

    /// Chooses another model.
    #[must_use]
    pub fn with_model(mut self, name: impl Into<Label>) -> Self {
        self.name = name.into();
        self
    }
}

impl<T: Transport> Moderator for ModerationModel<T> {
    fn moderate(&self, review: &mut Review<'_>) -> Result<()> {
        let mut texts = review.texts();
        while texts.clone().next().is_some() {
            let mut job = Moderation {
                provider: &self.provider,
                model: self.name.as_str(),
                texts: texts.clone().take(BATCH),
                verdict: Verdict::default(),
            };
            Exchange::run(&self.transport, &self.provider, &mut job)?;
            if job.verdict.is_flagged {
                return review.flag(match job.verdict.categories.as_str() {
                    "" => "no category given",
                    categories => categories,
                });
            }
            texts.nth(BATCH - 1);
        }
        Ok(())
    }
}

struct Moderation<'a, I> {
    provider: &'a Provider,
    model: &'a str,
    texts: I,
    verdict: Verdict,
}

impl<'t, I: Iterator<Item = &'t str> + Clone> Job for Moderation<'_, I> {
    fn url<'u>(&'u self, base: &'u str) -> Url<'u> {
        openai_url(self.provider, base, None, "/moderations")
    }

    fn write(&self, out: &mut Writer<'_>) {
        out.field("model", self.model).key("input").array();
        for text in self.texts.clone() {
            out.string(text);
        }
        out.end_array();
    }

    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>, _: Kept<'_>) {
        self.verdict = Verdict::default();
        let verdict = &mut self.verdict;
        failure.read_list(json, "results", &mut |json| verdict.read(json));
        if verdict.judged != self.texts.clone().count() && !verdict.is_flagged {
            json.stop(
                ErrorKind::Malformed,
                "the moderator did not judge every text",
            );
        }
    }
}

#[derive(Default)]
struct Verdict {
    judged: usize,
    is_flagged: bool,
    /// Those of the first text that was flagged.
    categories: Inline<256>,
}

impl Verdict {
    fn read(&mut self, json: &mut Reader<'_>) {
        let (was_flagged, mut is_judged) = (self.is_flagged, false);
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "flagged" => {
                    is_judged = matches!(json.peek(), Some(b't' | b'f'));
                    self.is_flagged |= json.flag();
                }
                "categories" if !was_flagged => self.categories(json),
                _ => json.skip(),
            }
        }
        self.judged += usize::from(is_judged);
    }

    fn categories(&mut self, json: &mut Reader<'_>) {
        self.categories.clear();
        let mut object = json.object();
        while let Some(name) = object.next(json) {
            if json.flag() {
                if !self.categories.is_empty() {
                    self.categories.push(b", ");
                }
                self.categories.push(name.as_bytes());
            }
        }
    }
}
