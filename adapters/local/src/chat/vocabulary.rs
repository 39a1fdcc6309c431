//! Text to tokens and back.

use bespeak::Result;
use bespeak_syntax::OrBug;
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::error::{Computed, unreadable, unusable};
use crate::source::{self, Source};

/// No token spans this character. Unicode reserves it for a program's internal use.
const SEAM: char = '\u{FDD0}';

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    trie: TokTrie,
    /// How the control tokens are spelled, such as `<|im_end|>`.
    controls: Vec<String>,
}

impl Vocabulary {
    /// `size` is how many tokens the network scores, and `end` is the spelling of the token
    /// that closes a message.
    pub(super) fn load(source: &Source, size: usize, end: Option<&str>) -> Result<Self> {
        let path = source.file("tokenizer.json")?;
        let mut tokenizer = Tokenizer::from_file(&path).map_err(|e| unreadable(&path, e))?;
        // A prompt is never cut or padded behind the caller's back.
        tokenizer.with_padding(None);
        tokenizer.with_truncation(None).computed()?;

        let description: Value = source::json(&path)?;
        let mut words = llguidance::token_bytes_from_tokenizer_json(&description)
            .map_err(|error| unreadable(&path, error))?;
        words.truncate(size);

        let end = end.and_then(|end| tokenizer.token_to_id(end));
        let mut ends: Vec<u32> = end.into_iter().collect();
        for file in ["generation_config.json", "config.json"] {
            let config: Value = source.optional_json(file)?.unwrap_or_default();
            let ids = match &config["eos_token_id"] {
                Value::Array(ids) => ids.as_slice(),
                id => std::slice::from_ref(id),
            };
            ends.extend(ids.iter().filter_map(|id| u32::try_from(id.as_u64()?).ok()));
        }
        ends.retain(|id| (*id as usize) < words.len());
        let Some(&first_end) = ends.first() else {
            return Err(unusable(format_args!("{source} names no end token")));
        };

        let info = TokRxInfo::new(words.len() as u32, first_end);
        let added = tokenizer.get_added_tokens_decoder().into_values();
        Ok(Self {
            trie: TokTrie::from(&info, &words).with_eos_tokens(&ends),
            controls: (added
                .filter(|token| token.special)
                .map(|token| token.content))
            .collect(),
            tokenizer,
        })
    }

    /// Marks `text` so that [`encode`](Self::encode) reads it as plain text, even where it
    /// spells a control token. Otherwise a user could end their turn and write the system's.
    pub(super) fn defuse(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for control in &self.controls {
            let mut characters = control.chars();
            if let Some(first) = characters.next().filter(|_| text.contains(control)) {
                text = text.replace(control, &format!("{first}{SEAM}{}", characters.as_str()));
            }
        }
        text
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        for piece in text.split(SEAM) {
            let encoding = self.tokenizer.encode_fast(piece, false).computed()?;
            tokens.extend(encoding.get_ids());
        }
        Ok(tokens)
    }

    /// The token's text, which may be part of a character; `None` if it ends a reply.
    pub(super) fn bytes(&self, token: u32) -> Option<&[u8]> {
        let ends = self.trie.eos_tokens().contains(&token) || self.trie.is_special_token(token);
        (!ends).then(|| self.trie.token(token))
    }

    /// Whether the tokenizer puts a space before the first word, as SentencePiece does.
    pub(super) fn adds_leading_space(&self) -> bool {
        let tokens = self.encode("a").or_bug();
        self.trie.decode_raw(&tokens).starts_with(b" ")
    }

    pub(super) fn len(&self) -> usize {
        self.trie.vocab_size()
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    /// The tokenizer's own split, unless that would change a byte of what the grammar forces.
    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        let tokens = str::from_utf8(bytes).ok();
        let tokens = tokens.and_then(|text| self.encode(text).ok());
        tokens
            .filter(|tokens| self.trie.decode_raw(tokens) == bytes)
            .unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }
}
