use alloc::{format, string::String, vec, vec::Vec};

use bespeak::retrieval::{Batch, Embedder, Purpose};
use bespeak::{Error, ErrorKind, Label, Result};

use crate::failure::Failure;
use crate::format::{gemini, ollama, openai_url};
use crate::json::{Reader, Writer};
use crate::token::Inline;
use crate::transport::{Exchange, Job, Kept, Transport, Url};
use crate::{Provider, adapt};

/// OpenAI takes 300,000 tokens in a request, and no token is shorter than a byte.
const BATCH_BYTES: usize = 300_000;

/// A provider's embedding model, as an [`Embedder`].
///
/// It splits a batch to the provider's limit and keeps the vectors in order. The provider's
/// format decides the API: Gemini's, Ollama's, or else OpenAI's.
#[derive(Clone, Debug)]
pub struct EmbeddingModel<T> {
    transport: T,
    settings: Settings,
}

#[derive(Clone, Debug)]
struct Settings {
    provider: Provider,
    model: Label,
    dimensions: Option<u32>,
    batch_size: usize,
    /// What an index knows these vectors by.
    identity: String,
}

impl<T> EmbeddingModel<T> {
    /// The model that `provider` calls `name`.
    pub fn new(transport: T, provider: Provider, name: impl Into<Label>) -> Self {
        let deployment = provider.embedding_deployment().map(String::from);
        let mut settings = Settings {
            batch_size: provider.preset.embedding_batch.into(),
            provider,
            model: deployment.map_or(name.into(), Label::from),
            dimensions: None,
            identity: String::new(),
        };
        settings.identify();
        EmbeddingModel {
            transport,
            settings,
        }
    }

    /// Asks for shorter vectors, from a model that can make them.
    #[must_use]
    pub fn with_dimensions(mut self, dimensions: u32) -> Self {
        self.settings.dimensions = Some(dimensions);
        self.settings.identify();
        self
    }

    /// Sets the most texts in one request, in place of the preset's limit.
    #[must_use]
    pub fn with_batch_size(mut self, texts: usize) -> Self {
        self.settings.batch_size = texts.max(1);
        self
    }
}

impl<T: Transport> Embedder for EmbeddingModel<T> {
    fn name(&self) -> &str {
        &self.settings.identity
    }

    fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
        self.settings.embed(&self.transport, batch)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Api {
    OpenAi,
    Gemini,
    Ollama,
}

impl Settings {
    fn identify(&mut self) {
        // OpenAI's two presets share their embeddings.
        let provider = self.provider.name().trim_end_matches("-responses");
        let model = self.model.as_str();
        self.identity = match self.dimensions {
            Some(dimensions) => format!("{provider}:{model}@{dimensions}"),
            None => format!("{provider}:{model}"),
        };
    }

    fn embed(&self, transport: &dyn Transport, batch: &mut Batch<'_>) -> Result<()> {
        let api = match self.provider.format.name() {
            _ if self.provider.name() == "vertex" => {
                let message = "Vertex AI's embeddings have an API that bespeak does not speak";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            "gemini" => Api::Gemini,
            "ollama" => Api::Ollama,
            "anthropic" => {
                let message = "the anthropic format has no embeddings";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            _ => Api::OpenAi,
        };
        let mut rest = batch.texts();
        if let Some(position) = rest.iter().position(|text| text.is_empty()) {
            let message = format_args!("text {position} is empty, and so has no embedding");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        while let Some(texts) = rest
            .split_off(..self.fitting(rest))
            .filter(|t| !t.is_empty())
        {
            let mut job = Embedding {
                settings: self,
                api,
                purpose: batch.purpose(),
                has_task_prefixes: api == Api::Gemini && self.takes_task_as_prefix(),
                texts,
                vectors: Vec::new(),
            };
            let mut result = Exchange::run(transport, &self.provider, &mut job);
            if job.has_task_prefixes && result.as_ref().is_err_and(adapt::is_not_recorded) {
                job.has_task_prefixes = false;
                result = Exchange::run(transport, &self.provider, &mut job).or(result);
            }
            result?;
            for vector in job.vectors {
                batch.push(vector);
            }
        }
        Ok(())
    }

    /// From `gemini-embedding-2` on, the task goes before the text, and `taskType` has no effect.
    fn takes_task_as_prefix(&self) -> bool {
        let version = self.model.as_str().split_once("gemini-embedding-");
        version.is_some_and(|(_, version)| version.starts_with(|first| matches!(first, '2'..='9')))
    }

    /// How many of `texts` go in the next request.
    fn fitting(&self, texts: &[&str]) -> usize {
        let mut bytes = 0;
        let fits = |(position, text): &(usize, &&str)| {
            bytes += text.len();
            *position == 0 || (*position < self.batch_size && bytes <= BATCH_BYTES)
        };
        texts.iter().enumerate().take_while(fits).count()
    }
}

struct Embedding<'a> {
    settings: &'a Settings,
    api: Api,
    purpose: Purpose,
    has_task_prefixes: bool,
    texts: &'a [&'a str],
    vectors: Vec<Vec<f32>>,
}

impl Job for Embedding<'_> {
    fn url<'u>(&'u self, base: &'u str) -> Url<'u> {
        let (provider, model) = (&self.settings.provider, self.settings.model.as_str());
        match self.api {
            Api::OpenAi => openai_url(provider, base, Some(model), "/embeddings"),
            Api::Gemini => gemini::url(base, model, ":batchEmbedContents"),
            Api::Ollama => ollama::url(provider, base, "/api/embed"),
        }
    }

    fn write(&self, out: &mut Writer<'_>) {
        if self.api == Api::Gemini {
            return self.write_gemini(out);
        }
        out.field("model", self.settings.model.as_str());
        out.key("input").array();
        for text in self.texts {
            out.string(text);
        }
        out.end_array();
        if let Some(dimensions) = self.settings.dimensions {
            let key = match self.settings.provider.name() {
                "mistral" => "output_dimension",
                _ => "dimensions",
            };
            out.key(key).display(&dimensions);
        }
        match self.api {
            Api::Ollama => out.key("truncate").flag(false),
            _ => out.field("encoding_format", "float"),
        };
    }

    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>, _: Kept<'_>) {
        self.vectors = vec![Vec::new(); self.texts.len()];
        let list: &str = match self.api {
            Api::OpenAi => "data",
            _ => "embeddings",
        };
        let mut count = 0;
        failure.read_list(json, list, &mut |json| {
            let (index, vector) = entry(json);
            match self.vectors.get_mut(index.unwrap_or(count)) {
                Some(place) if place.is_empty() => *place = vector,
                _ => json.stop(ErrorKind::Malformed, "a vector belongs to no text"),
            }
            count += 1;
        });
        let wanted = self.settings.dimensions.map(|count| count as usize);
        if self.vectors.iter().any(Vec::is_empty) {
            json.stop(ErrorKind::Malformed, "a text got no vector");
        } else if wanted.is_some_and(|len| self.vectors.iter().any(|v| v.len() != len)) {
            let message = "the server ignored the dimensions that were asked for";
            json.stop(ErrorKind::Unsupported, message);
        }
    }

    fn has_framing_overhead(&self) -> bool {
        true
    }
}

impl Embedding<'_> {
    fn write_gemini(&self, out: &mut Writer<'_>) {
        let model = self.settings.model.as_str();
        let collection = if model.contains('/') { "" } else { "models/" };
        let model = format!("{collection}{model}");
        let (task, prefix) = match self.purpose {
            Purpose::Query => ("RETRIEVAL_QUERY", "task: search result | query: "),
            _ => ("RETRIEVAL_DOCUMENT", "title: none | text: "),
        };
        let prefix = Some(prefix).filter(|_| self.has_task_prefixes);
        out.key("requests").array();
        for text in self.texts {
            out.object().field("model", &model);
            if prefix.is_none() {
                out.field("taskType", task);
            }
            out.key("content").object().key("parts").array();
            let text = format!("{}{text}", prefix.unwrap_or(""));
            out.object().field("text", &text).end_object();
            out.end_array().end_object();
            if let Some(dimensions) = self.settings.dimensions {
                out.key("outputDimensionality").display(&dimensions);
            }
            out.end_object();
        }
        out.end_array();
    }
}

/// Reads a bare vector, or an object with one and perhaps its index.
fn entry(json: &mut Reader<'_>) -> (Option<usize>, Vec<f32>) {
    if json.peek() == Some(b'[') {
        return (None, vector(json));
    }
    let (mut index, mut values) = (None, Vec::new());
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "index" => index = json.count().map(|index| index as usize),
            "embedding" | "values" => values = vector(json),
            _ => json.skip(),
        }
    }
    (index, values)
}

fn vector(json: &mut Reader<'_>) -> Vec<f32> {
    let (mut values, mut text) = (Vec::new(), Inline::<64>::default());
    let mut items = json.array();
    while items.next(json) {
        json.token(&mut text);
        match text.as_str().parse::<f32>() {
            Ok(value) if value.is_finite() && !text.is_cut() => values.push(value),
            _ => json.stop(ErrorKind::Malformed, "a vector holds what is not a number"),
        }
    }
    values.shrink_to_fit();
    values
}
