//! Searching by one method, or by two with their rankings fused.

use bespeak::retrieval::{PassageRef, Purpose, Retriever, Search, embed};
use bespeak::{Error, ErrorKind, Result};

use crate::fuse::fuse;
use crate::index::{Fingerprint, Lookup, Needle};
use crate::vectors::to_unit;
use crate::{Filter, Hit, Knowledge, Method, invalid, pages};

/// Fusion looks at least this far down each ranking, since a passage that is middling in both
/// beats one that leads only one.
const FUSION_DEPTH: usize = 50;

impl Knowledge {
    /// The best passages for `question` among the documents that `filter` admits, best first.
    ///
    /// The builder's [`filter`](crate::KnowledgeBuilder::filter) plays no part: it is for service calls.
    pub fn search(&self, question: &str, filter: &Filter) -> Result<Vec<Hit>> {
        filter
            .check()
            .map_err(|fault| invalid(format_args!("the filter is not valid: {fault}")))?;
        let question = &question.replace('\0', " ");
        if question.trim().is_empty() {
            return Ok(Vec::new());
        }

        let limit = self.0.max_passages;
        if !self.0.searches_by(Method::Vectors) {
            return self.by_keywords(question, filter, limit);
        }
        if !self.0.searches_by(Method::Keywords) {
            return self.by_vector(question, filter, limit);
        }
        let depth = limit.max(FUSION_DEPTH);
        let rankings = [
            self.by_vector(question, filter, depth)?,
            self.by_keywords(question, filter, depth)?,
        ];
        // The text counts too, as the document may have been replaced between the searches.
        let fused = fuse(&rankings, |hit| (hit.key(), hit.position(), hit.text()));
        let best = fused.into_iter().take(limit);
        Ok(best.map(|(hit, sum)| hit.clone().with_score(sum)).collect())
    }

    fn by_keywords(&self, question: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let lookup = Lookup {
            needle: Needle::Keywords(question),
            filter,
            limit,
        };
        self.look_up(&lookup, self.0.min_keyword_score)
    }

    fn by_vector(&self, question: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let Some(embedder) = &self.0.embedder else {
            return Ok(Vec::new());
        };
        let vector = embed(embedder, Purpose::Query, &[question])?.pop();
        let Some(vector) = vector.and_then(to_unit) else {
            return Ok(Vec::new());
        };
        let lookup = Lookup {
            needle: Needle::Vector(&vector, &Fingerprint::new(embedder.name(), vector.len())),
            filter,
            limit,
        };
        self.look_up(&lookup, self.0.min_score)
    }

    fn look_up(&self, lookup: &Lookup<'_>, min_score: Option<f32>) -> Result<Vec<Hit>> {
        let mut hits = self.0.index.search(lookup)?;
        // A fault in someone's SQL must not become a leak between tenants.
        let is_admitted = |hit: &Hit| lookup.filter.admits(hit.key().tenant(), hit.metadata());
        if !hits.iter().all(is_admitted) {
            return Err(Error::new(
                ErrorKind::Retrieval,
                "the index gave a passage that the filter does not admit",
            ));
        }
        hits.retain(|hit| min_score.is_none_or(|least| hit.score() >= least));
        hits.truncate(lookup.limit);
        hits.iter_mut().for_each(pages::restore);
        Ok(hits)
    }
}

/// Each passage has its [`Hit::source`] as its source.
impl Retriever for Knowledge {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        let filter = (self.0.filter)(search.scope())?;
        for hit in self.search(search.question(), &filter)? {
            let source = hit.source();
            let passage = PassageRef::new(hit.text()).with_source(&source);
            search.push(passage.with_score(hit.score()))?;
        }
        Ok(())
    }
}
