//! Writes one reply, token by token.

use bespeak::Result;
use llguidance::Matcher;

use super::Engine;
use super::sampler::Sampler;
use super::text::TextStream;
use crate::error::Computed;
use crate::llama::Sequence;

pub(super) struct Decoder<'a> {
    engine: &'a Engine,
    sampler: Sampler,
    /// The prompt and the reply so far.
    tokens: Vec<u32>,
    /// The part of `tokens` that the network has read, which never includes the last.
    read: Sequence,
    /// The length that `tokens` may reach.
    limit: usize,
}

pub(super) enum End<'a> {
    Complete,
    OutOfTokens,
    Stop(&'a str),
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        sampler: Sampler,
        prompt: Vec<u32>,
        limit: usize,
    ) -> Self {
        let known = &prompt[..prompt.len().saturating_sub(1)];
        Self {
            engine,
            sampler,
            read: engine.cache.longest_prefix(known),
            tokens: prompt,
            limit,
        }
    }

    pub(super) fn tokens(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn tokens_read(&self) -> usize {
        self.read.tokens().len()
    }

    pub(super) fn into_sequence(self) -> Sequence {
        self.read
    }

    /// Writes any text, up to the first of `stops`. The stop itself is taken back.
    pub(super) fn free<'s>(
        &mut self,
        stops: &'s [&'s str],
        emit: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<End<'s>> {
        let vocabulary = &*self.engine.vocabulary;
        let mut stream = TextStream::new(stops);
        let (start, mut emitted) = (self.tokens.len(), 0);
        let end = loop {
            if self.tokens.len() >= self.limit {
                break End::OutOfTokens;
            }
            let token = self.choose(|_| true)?;
            let Some(mut bytes) = vocabulary.bytes(token) else {
                break End::Complete;
            };
            if self.tokens.len() == start && vocabulary.adds_leading_space() {
                let word = bytes.strip_prefix(b" ").unwrap_or(bytes);
                emitted += bytes.len() - word.len();
                bytes = word;
            }
            self.tokens.push(token);
            let (text, stop) = stream.push(bytes);
            emit(&text)?;
            emitted += text.len();
            if let Some(stop) = stop {
                self.keep_bytes(start, emitted);
                break End::Stop(stop);
            }
        };
        emit(&stream.finish())?;
        Ok(end)
    }

    /// Writes text that `grammar` accepts. Tokens that it leaves no choice over are not
    /// sampled, and the network reads them in one batch.
    pub(super) fn constrained(
        &mut self,
        grammar: &mut Matcher,
        emit: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<End<'static>> {
        let mut stream = TextStream::new(&[]);
        while !grammar.is_stopped() {
            if self.tokens.len() >= self.limit {
                return Ok(End::OutOfTokens);
            }
            let mut next = grammar.compute_ff_tokens();
            if next.is_empty() {
                let allowed = grammar.compute_mask_or_eos().computed()?;
                next.push(self.choose(|token| allowed.is_allowed(token))?);
            }
            next.truncate(self.limit - self.tokens.len());
            for token in &next {
                let Some(bytes) = self.engine.vocabulary.bytes(*token) else {
                    return Ok(End::Complete);
                };
                self.tokens.push(*token);
                emit(&stream.push(bytes).0)?;
            }
            grammar.consume_tokens(&next).computed()?;
        }
        let failure = grammar.get_error();
        failure.map_or(Ok(End::Complete), Err).computed()
    }

    fn choose(&mut self, allowed: impl Fn(u32) -> bool) -> Result<u32> {
        let unread = &self.tokens[self.tokens_read()..];
        let mut scores = self.engine.network.predict(&mut self.read, unread)?;
        // Networks often score more tokens than exist, to round their size up.
        scores.truncate(self.engine.vocabulary.len());
        self.sampler.choose(scores, allowed)
    }

    /// Keeps those tokens from `start` on that lie wholly within the first `count` bytes.
    fn keep_bytes(&mut self, start: usize, count: usize) {
        let mut total = 0;
        let kept = self.tokens[start..].iter().take_while(|token| {
            total += self.engine.vocabulary.bytes(**token).map_or(0, <[u8]>::len);
            total <= count
        });
        self.tokens.truncate(start + kept.count());
        self.read.truncate(self.tokens.len().saturating_sub(1));
    }
}
