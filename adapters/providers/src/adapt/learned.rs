//! What refusals have taught about each model. Keeping it takes a lock, and so `std`.

#[cfg(feature = "std")]
use std::sync::{Arc, PoisonError, RwLock};
#[cfg(feature = "std")]
use std::{string::String, vec::Vec};

use crate::capability::Change;

/// Clones share what they learn. A call can name another model, so there may be several.
#[cfg(feature = "std")]
#[derive(Clone)]
pub(crate) struct Learned(Arc<RwLock<Vec<(String, Change)>>>);

#[cfg(feature = "std")]
impl Learned {
    pub(crate) fn new() -> Self {
        Learned(Arc::default())
    }

    pub(crate) fn recall(&self, model: &str) -> Change {
        let models = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let found = models.iter().find(|(name, _)| name == model);
        found.map_or(Change::NONE, |(_, change)| *change)
    }

    pub(super) fn remember(&self, model: &str, change: Change) {
        let mut models = self.0.write().unwrap_or_else(PoisonError::into_inner);
        match models.iter_mut().find(|(name, _)| name == model) {
            Some((_, known)) => *known = known.then(change),
            None => models.push((model.into(), change)),
        }
    }
}

#[cfg(not(feature = "std"))]
#[derive(Clone)]
pub(crate) struct Learned;

#[cfg(not(feature = "std"))]
impl Learned {
    pub(crate) fn new() -> Self {
        Learned
    }

    pub(crate) fn recall(&self, _model: &str) -> Change {
        Change::NONE
    }

    pub(super) fn remember(&self, _model: &str, _change: Change) {}
}
