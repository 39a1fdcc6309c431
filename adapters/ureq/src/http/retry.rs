use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::failure::Failure;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub(crate) retries: u32,
    pub(crate) first_wait: Duration,
    pub(crate) longest_wait: Duration,
    pub(crate) max_retry_after: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            retries: 2,
            first_wait: Duration::from_millis(500),
            longest_wait: Duration::from_secs(8),
            max_retry_after: Duration::from_secs(60),
        }
    }
}

impl Policy {
    /// How long to wait before one more try, if there is to be one.
    pub(super) fn wait(&self, failure: &Failure, retries_made: u32) -> Option<Duration> {
        if !failure.is_transient || retries_made >= self.retries {
            return None;
        }
        match failure.error.retry_after() {
            Some(asked) => (asked <= self.max_retry_after).then_some(asked),
            None => Some(self.backoff(retries_made)),
        }
    }

    /// Random, so that clients which failed together do not come back together.
    fn backoff(&self, retries_made: u32) -> Duration {
        let doubled = (self.first_wait).saturating_mul(2_u32.saturating_pow(retries_made));
        let full = doubled.min(self.longest_wait);
        let random = RandomState::new().hash_one(()) as u8;
        full - full / 512 * u32::from(random)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_longest_and_vary() {
        let policy = Policy::default();
        for (retries_made, full) in [(0, 500), (1, 1000), (4, 8000), (5, 8000), (u32::MAX, 8000)] {
            let waits = [0; 64].map(|_| policy.backoff(retries_made).as_millis());
            assert!(waits.iter().all(|wait| (full / 2..=full).contains(wait)));
            assert!(waits.iter().any(|&wait| wait != waits[0]));
        }
    }
}
