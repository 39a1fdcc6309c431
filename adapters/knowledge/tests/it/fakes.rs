use std::time::Duration;

use bespeak::retrieval::{Batch, Embedder};
use bespeak::{Error, ErrorKind, Result};
use bespeak_knowledge::index::{Entry, Lookup, Needle};
use bespeak_knowledge::{Hit, Index, Key, Method};

/// An embedder by this name, with a dimension for each of a few topics. It fails on "busy".
pub(crate) struct Topics(pub(crate) &'static str);

impl Embedder for Topics {
    fn name(&self) -> &str {
        self.0
    }

    fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
        const TOPICS: [[&str; 2]; 3] = [["umbrella", "rain"], ["wallet", "money"], ["key", "door"]];
        for text in batch.texts() {
            if text.contains("busy") {
                let error = Error::new(ErrorKind::RateLimit, "slow down").with_status(429);
                return Err(error.with_retry_after(Duration::from_secs(2)));
            }
            let counts = TOPICS.map(|words| words.map(|word| text.matches(word).count()));
            batch.push(counts.map(|[a, b]| (a + b) as f32).into());
        }
        Ok(())
    }
}

/// An index that gives these ids with these scores, whatever the question and the filter.
#[derive(Clone, Copy, Default)]
pub(crate) struct Canned {
    pub(crate) by_vector: Option<&'static [(&'static str, f32)]>,
    pub(crate) by_keywords: Option<&'static [(&'static str, f32)]>,
}

impl Index for Canned {
    fn supports(&self, method: Method) -> bool {
        match method {
            Method::Vectors => self.by_vector.is_some(),
            _ => self.by_keywords.is_some(),
        }
    }

    fn replace(&self, _: &Entry<'_>) -> Result<()> {
        Ok(())
    }

    fn remove(&self, _: &Key) -> Result<bool> {
        Ok(false)
    }

    fn list(&self, _: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
        let ranking = match lookup.needle() {
            Needle::Vector(..) => self.by_vector,
            _ => self.by_keywords,
        };
        let ranking = ranking.unwrap().iter().take(lookup.limit());
        let hits = ranking.map(|&(id, score)| Hit::new(id.into(), 0, id).with_score(score));
        Ok(hits.collect())
    }
}
