//! The tests that every [`Index`] must pass.
//!
//! ```
//! use bespeak_knowledge::{MemoryIndex, testing};
//!
//! testing::check_index(|| Ok(MemoryIndex::new()))?;
//! # Ok::<(), bespeak::Error>(())
//! ```

mod documents;
mod probe;
mod ranking;

use bespeak::{Error, ErrorKind, Result};
use probe::Probe;

use crate::Index;
use crate::index::Method;

type Rule = (&'static str, fn(&Probe<'_>) -> Result<()>);

/// Holds an index to its contract, by each method that it supports. The error names the first rule
/// that is broken.
///
/// `empty` is called for each rule, and must give an index that has never held anything. The one
/// before it has been dropped by then. Vectors have three dimensions.
pub fn check_index<I: Index>(mut empty: impl FnMut() -> Result<I>) -> Result<()> {
    let methods = [
        (Method::Vectors, ranking::VECTOR_RULES),
        (Method::Keywords, ranking::KEYWORD_RULES),
    ];
    let mut supports_any = false;
    for (method, own_rules) in methods {
        if !empty()?.supports(method) {
            continue;
        }
        supports_any = true;
        for (rule, holds) in documents::RULES.iter().chain(own_rules) {
            let index = &empty()?;
            holds(&Probe { index, method }).map_err(|cause| {
                let message = format!("{method:?}: the rule \"{rule}\" is broken: {cause}");
                Error::new(ErrorKind::Retrieval, message)
            })?;
        }
    }
    probe::same(supports_any, true, "supporting a method")
}
