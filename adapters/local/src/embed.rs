//! The embedder: a BERT encoder, pooled as its sentence-transformers files say.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use bespeak::Result;
use bespeak::cancel::Cancel;
use bespeak::retrieval::{Batch, Embedder, Purpose};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokenizers::Tokenizer;

use crate::Source;
use crate::bert::{self, Bert, Config};
use crate::error::{Computed, unusable};
use crate::weights::Weights;

/// A BERT sentence embedder in this process. Its vectors have length one.
///
/// A text that is longer than the model reads at once is not cut: its vector is the mean of its
/// windows. Clones share the weights.
///
/// ```no_run
/// use bespeak::retrieval::{Purpose, embed};
/// use bespeak_local::LocalEmbedder;
///
/// let embedder = LocalEmbedder::load(LocalEmbedder::DEFAULT)?;
/// let vectors = embed(&embedder, Purpose::Document, &["A black umbrella"])?;
/// assert_eq!(vectors[0].len(), embedder.dimensions());
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct LocalEmbedder {
    encoder: Arc<Encoder>,
    name: Arc<str>,
    query_prefix: Arc<str>,
    document_prefix: Arc<str>,
}

struct Encoder {
    tokenizer: Tokenizer,
    network: Bert,
    pooling: Pooling,
    dimensions: usize,
    /// The most tokens that the network reads at once.
    window: usize,
}

#[derive(Clone, Copy)]
enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Default, Deserialize)]
struct Prompts {
    #[serde(default)]
    prompts: HashMap<String, String>,
}

impl LocalEmbedder {
    /// A small English model with 384 dimensions. It is a download of 91 MB.
    pub const DEFAULT: &'static str = "sentence-transformers/all-MiniLM-L6-v2";

    /// Loads a model by its name on Hugging Face, or from a folder, downloading what is missing.
    ///
    /// # Errors
    ///
    /// `Config` if the model cannot be found or run; `Connection` or `Auth` if a download fails.
    pub fn load(source: impl Into<Source>) -> Result<Self> {
        let source = source.into();
        let encoder = Arc::new(Encoder::load(&source)?);
        let prompts = source.optional_json("config_sentence_transformers.json")?;
        let Prompts { prompts } = prompts.unwrap_or_default();
        let prefix = |names: &[&str]| {
            let found = names.iter().find_map(|name| prompts.get(*name));
            found.map_or("", String::as_str).into()
        };
        Ok(Self {
            encoder,
            name: format!("local:{source}").into(),
            query_prefix: prefix(&["query"]),
            document_prefix: prefix(&["document", "passage"]),
        })
    }

    /// Sets what is put before each text, for models that expect it and do not say so in their
    /// files. The E5 models want `"query: "` and `"passage: "`.
    #[must_use]
    pub fn with_prefixes(mut self, query: &str, document: &str) -> Self {
        (self.query_prefix, self.document_prefix) = (query.into(), document.into());
        self
    }

    /// Sets the name that an index remembers, so that the model's folder can move. The default is
    /// `local:` and the name or path that it was loaded by.
    #[must_use]
    pub fn with_name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// The length of its vectors.
    pub fn dimensions(&self) -> usize {
        self.encoder.dimensions
    }
}

impl Embedder for LocalEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
        let prefix = match batch.purpose() {
            Purpose::Query => &self.query_prefix,
            _ => &self.document_prefix,
        };
        // Texts run side by side rather than padded together, so no work is spent on padding and
        // a vector does not depend on its batch.
        let texts = batch.texts().par_iter();
        let cancel = Cancel::current().unwrap_or_default();
        let vectors = texts.map(|text| {
            cancel.check()?;
            self.encoder.embed(&format!("{prefix}{text}")).computed()
        });
        for vector in vectors.collect::<Result<Vec<_>>>()? {
            batch.push(vector);
        }
        Ok(())
    }
}

impl Encoder {
    fn load(source: &Source) -> Result<Self> {
        let config = Config::read(source, "an embedder")?;
        let pooling = Pooling::read(source)?;

        let settings: Option<Value> = source.optional_json("sentence_bert_config.json")?;
        let trained = settings.and_then(|settings| settings["max_seq_length"].as_u64());
        let window = trained.map_or(usize::MAX, |length| length as usize);
        let window = bert::window(source, window.min(config.max_position_embeddings))?;
        let tokenizer = bert::tokenizer(source)?;

        let network = Bert::load(&config, &Weights::open(source)?)
            .map_err(|error| unusable(format_args!("cannot run {source}: {error}")))?;
        Ok(Self {
            tokenizer,
            network,
            pooling,
            dimensions: config.hidden_size,
            window,
        })
    }

    fn embed(&self, text: &str) -> tokenizers::Result<Vec<f32>> {
        let mut sum = vec![0.0; self.dimensions];
        for window in self.windows(text)? {
            let states = self.network.encode(&window, &vec![0; window.len()])?;
            // Either way, a window counts as much as it is long.
            let pooled = match self.pooling {
                Pooling::Mean => states.sum(0)?,
                Pooling::FirstToken => (states.get(0)? * window.len() as f64)?,
            };
            for (sum, value) in sum.iter_mut().zip(pooled.to_vec1::<f32>()?) {
                *sum += value;
            }
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
        Ok(sum.iter().map(|value| value / length.max(1e-12)).collect())
    }

    /// The text's tokens in windows, each between the marks that open and close a text. The
    /// tokenizer's own truncation will not do: it stops reading after the first window.
    fn windows(&self, text: &str) -> tokenizers::Result<Vec<Vec<u32>>> {
        let encoding = self.tokenizer.encode_fast(text, true)?;
        let (tokens, is_mark) = (encoding.get_ids(), encoding.get_special_tokens_mask());
        let start = is_mark.iter().position(|mark| *mark == 0);
        let end = is_mark.iter().rposition(|mark| *mark == 0);
        let (Some(start), Some(end)) = (start, end) else {
            return Ok(vec![tokens.to_vec()]);
        };
        let (opening, closing) = (&tokens[..start], &tokens[end + 1..]);
        let room = self.window.saturating_sub(opening.len() + closing.len());
        let parts = tokens[start..=end].chunks(room.max(1));
        Ok(parts
            .map(|part| [opening, part, closing].concat())
            .collect())
    }
}

impl Pooling {
    fn read(source: &Source) -> Result<Self> {
        #[derive(Deserialize)]
        struct Module {
            path: String,
            r#type: String,
        }
        let refuse = |what: &str| unusable(format_args!("cannot run {source}: it uses {what}"));
        let modules: Option<Vec<Module>> = source.optional_json("modules.json")?;
        let mut pooling = Self::Mean;
        for module in modules.unwrap_or_default() {
            match module.r#type.rsplit('.').next() {
                Some("Transformer" | "Normalize") => {}
                Some("Pooling") => {
                    let file = source.file(&format!("{}/config.json", module.path))?;
                    pooling = match pooling_modes(&crate::source::json(&file)?)[..] {
                        ["mean" | "mean_tokens"] => Self::Mean,
                        ["cls" | "cls_token"] => Self::FirstToken,
                        ref other => return Err(refuse(&format!("the pooling {other:?}"))),
                    };
                }
                _ => return Err(refuse(&format!("the module {}", module.r#type))),
            }
        }
        Ok(pooling)
    }
}

/// Older files have a flag for each mode, and newer ones name it.
fn pooling_modes(config: &Map<String, Value>) -> Vec<&str> {
    let flags = config.iter().filter(|(_, value)| **value == true);
    let flags = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let named = config.get("pooling_mode").and_then(Value::as_str);
    flags.chain(named).collect()
}

impl fmt::Debug for LocalEmbedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalEmbedder")
            .field("name", &self.name)
            .field("dimensions", &self.dimensions())
            .finish_non_exhaustive()
    }
}
