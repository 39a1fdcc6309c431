//! Chooses the next token from the network's scores.

use std::collections::HashMap;

use bespeak::{Error, ErrorKind, Parameters, Result};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::error::Computed;

pub(super) struct Sampler {
    /// Zero takes the likeliest token.
    temperature: f32,
    top_k: Option<u32>,
    top_p: Option<f32>,
    frequency_penalty: f32,
    presence_penalty: f32,
    random: SmallRng,
    /// How often each token has been chosen.
    counts: HashMap<u32, f32>,
}

impl Sampler {
    pub(super) fn new(parameters: &Parameters) -> Result<Self> {
        let within = |name, value: Option<f32>, low: f32, high: f32| match value {
            Some(value) if !(low..=high).contains(&value) => Err(Error::new(
                ErrorKind::Config,
                format_args!("`{name}` must be from {low} to {high}, but is {value}"),
            )),
            _ => Ok(value),
        };
        let penalty = |name, value| within(name, value, -100.0, 100.0).map(|v| v.unwrap_or(0.0));
        let seed = parameters.seed().unwrap_or_else(|| rand::rng().random());
        Ok(Self {
            temperature: within("temperature", parameters.temperature(), 0.0, 100.0)?
                .unwrap_or(0.0),
            top_k: parameters.top_k().filter(|count| *count > 0),
            top_p: within("top_p", parameters.top_p(), 0.0, 1.0)?,
            frequency_penalty: penalty("frequency_penalty", parameters.frequency_penalty())?,
            presence_penalty: penalty("presence_penalty", parameters.presence_penalty())?,
            random: SmallRng::seed_from_u64(seed.into()),
            counts: HashMap::new(),
        })
    }

    pub(super) fn choose(
        &mut self,
        mut scores: Vec<f32>,
        allowed: impl Fn(u32) -> bool,
    ) -> Result<u32> {
        for (token, count) in &self.counts {
            if let Some(score) = scores.get_mut(*token as usize) {
                *score -= self.presence_penalty + self.frequency_penalty * count;
            }
        }
        let candidates = (0..).zip(scores);
        let candidates = candidates.filter(|(token, score)| score.is_finite() && allowed(*token));
        let token = if self.temperature > 0.0 {
            self.draw(candidates.collect())
        } else {
            let best = candidates.max_by(|a, b| a.1.total_cmp(&b.1));
            best.map(|(token, _)| token)
        };
        let token = token.ok_or("no token can follow; its weights may be damaged");
        let token = token.computed()?;
        *self.counts.entry(token).or_default() += 1.0;
        Ok(token)
    }

    fn draw(&mut self, mut candidates: Vec<(u32, f32)>) -> Option<u32> {
        let best = candidates.iter().map(|c| c.1).reduce(f32::max)?;
        for (_, score) in &mut candidates {
            *score = ((*score - best) / self.temperature).exp();
        }
        if self.top_k.is_some() || self.top_p.is_some() {
            candidates.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        }
        if let Some(count) = self.top_k {
            candidates.truncate(count as usize);
        }
        if let Some(share) = self.top_p {
            let mut wanted = share * candidates.iter().map(|c| c.1).sum::<f32>();
            let last = candidates.iter().position(|(_, weight)| {
                wanted -= weight;
                wanted <= 0.0
            });
            candidates.truncate(last.map_or(usize::MAX, |last| last + 1));
        }
        let weights = WeightedIndex::new(candidates.iter().map(|c| c.1)).ok()?;
        Some(candidates.get(weights.sample(&mut self.random))?.0)
    }
}
