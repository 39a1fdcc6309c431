//! The chat model: request → `prompt` → `template` → `vocabulary` → `decoder` → reply.

mod decoder;
mod grammar;
mod layout;
mod prompt;
mod sampler;
mod template;
mod text;
mod tools;
mod vocabulary;

use std::fmt;
use std::sync::Arc;

use bespeak::message::ToolCall;
use bespeak::model::{Call, FinishReason, MetadataField, Profile, Reply, Request};
use bespeak::model::{SchemaSupport, Usage};
use bespeak::{Error, ErrorKind, Model, Result};

use self::decoder::{Decoder, End};
use self::grammar::{Grammars, Plan};
use self::sampler::Sampler;
use self::template::Template;
use self::vocabulary::Vocabulary;
use crate::Source;
use crate::error::unusable;
use crate::llama::{Config, Llama, PrefixCache};
use crate::weights::Weights;

/// A Llama-family chat model in this process.
///
/// Typed answers and tool calls are always well formed, because only tokens that fit their
/// schema can be chosen. Without a temperature, the likeliest token is.
///
/// Clones share the weights and the cache of what has been read, and may be used from several
/// threads at once.
#[derive(Clone)]
pub struct LocalModel {
    engine: Arc<Engine>,
    context: usize,
    max_tokens: usize,
    cache_bytes: usize,
}

struct Engine {
    name: String,
    template: Template,
    vocabulary: Arc<Vocabulary>,
    grammars: Grammars,
    network: Llama,
    cache: PrefixCache,
    context: usize,
}

impl LocalModel {
    /// A small model that classifies and extracts English well. It is a download of 3.4 GB.
    pub const DEFAULT: &'static str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

    /// Loads a model by its name on Hugging Face, or from a folder, downloading what is missing.
    ///
    /// # Errors
    ///
    /// `Config` if the model cannot be found or run, which for an unknown architecture is known
    /// before its weights are downloaded; `Connection` or `Auth` if a download fails.
    pub fn load(source: impl Into<Source>) -> Result<Self> {
        let engine = Engine::load(&source.into())?;
        Ok(Self {
            context: engine.context,
            max_tokens: 1024,
            cache_bytes: 1 << 30,
            engine: Arc::new(engine),
        })
    }

    /// Lowers the most tokens in a prompt and its reply together, which bounds a call's time and
    /// memory. The default, and the ceiling, is what the model was trained for.
    #[must_use]
    pub fn with_context_tokens(mut self, tokens: usize) -> Self {
        self.context = tokens.min(self.engine.context);
        self
    }

    /// Sets the most tokens in a reply, for calls whose parameters do not. The default is 1,024.
    #[must_use]
    pub fn with_max_tokens(mut self, tokens: usize) -> Self {
        self.max_tokens = tokens;
        self
    }

    /// Sets how much memory may hold recent prompts, so that a request that begins like one of
    /// them is read only from where they differ. The default is 1 GiB.
    #[must_use]
    pub fn with_cache_bytes(mut self, bytes: usize) -> Self {
        self.cache_bytes = bytes;
        self
    }

    fn prompt(&self, request: Request<'_>) -> Result<Vec<u32>> {
        let engine = &*self.engine;
        if let Some(other) = (request.parameters().model()).filter(|name| *name != engine.name) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("{} is loaded, so `{other}` cannot answer", engine.name),
            ));
        }
        let mut turns = prompt::turns(request)?;
        for turn in &mut turns {
            turn.content = engine.vocabulary.defuse(&turn.content);
        }
        let tokens = engine.vocabulary.encode(&engine.template.render(&turns)?)?;
        if tokens.len() >= self.context {
            return Err(Error::new(
                ErrorKind::ContextTooLong,
                format_args!(
                    "the prompt has {} tokens, which leaves no room for a reply in the context of {}",
                    tokens.len(),
                    self.context
                ),
            ));
        }
        Ok(tokens)
    }
}

impl Model for LocalModel {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        let engine = &*self.engine;
        let request = call.request();
        let prompt = self.prompt(request)?;
        let plan = engine.grammars.plan(request)?;
        let sampler = Sampler::new(request.parameters())?;

        let input = prompt.len();
        let wanted = request.parameters().max_tokens();
        let wanted = wanted.map_or(self.max_tokens, |tokens| tokens as usize);
        let limit = input.saturating_add(wanted).min(self.context);
        let mut decoder = Decoder::new(engine, sampler, prompt, limit);
        let cached = decoder.tokens_read();

        let mut reply = call.reply();
        let outcome = write_reply(&mut decoder, plan, &mut reply);
        let output = decoder.tokens() - input;
        // What was read is worth keeping even if the call was cancelled.
        engine.cache.keep(decoder.into_sequence(), self.cache_bytes);

        reply.finish(outcome?);
        reply.usage(Usage::new(input as u64, output as u64).with_cached(cached as u64));
        reply.metadata(MetadataField::Model, &engine.name)
    }

    fn profile(&self) -> Profile<'_> {
        Profile::new("local", &self.engine.name)
            .with_schema(SchemaSupport::Full)
            .with_schema_beside_tools(true)
    }
}

fn write_reply(
    decoder: &mut Decoder<'_>,
    plan: Plan,
    reply: &mut Reply<'_>,
) -> Result<FinishReason> {
    let mut grammar = match plan {
        Plan::Constrained(grammar) => grammar,
        Plan::Free { stops, call } => {
            let marker = call.is_some().then_some(tools::CALL_MARKER);
            let stops: Vec<&str> = stops.iter().map(String::as_str).chain(marker).collect();
            match (decoder.free(&stops, &mut |text| reply.text(text))?, call) {
                (End::Stop(tools::CALL_MARKER), Some(call)) => call,
                (End::OutOfTokens, _) => return Ok(FinishReason::Length),
                _ => return Ok(FinishReason::Stop),
            }
        }
    };

    // An answer streams. A call, which alone can begin with `<`, is passed on only when whole.
    let (mut call, mut is_call) = (String::new(), None);
    let end = decoder.constrained(&mut grammar, &mut |text| {
        if *is_call.get_or_insert(text.starts_with('<')) {
            call.push_str(text);
            Ok(())
        } else {
            reply.text(text)
        }
    })?;
    if let End::OutOfTokens = end {
        return Ok(FinishReason::Length);
    }
    if !call.is_empty() {
        let (name, arguments) = tools::read_call(&call)?;
        reply.tool_call(ToolCall::new("", &name, arguments))?;
    }
    Ok(FinishReason::Stop)
}

impl Engine {
    /// The small files come first, so that a model that cannot run fails before a long download.
    fn load(source: &Source) -> Result<Self> {
        let config = Config::read(source)?;
        let template = Template::load(source)?;
        let vocabulary = Vocabulary::load(source, config.vocab_size, template.end_token())?;
        let vocabulary = Arc::new(vocabulary);
        let grammars = Grammars::new(vocabulary.clone())?;
        let network = Llama::load(&config, &Weights::open(source)?)
            .map_err(|error| unusable(format_args!("cannot run {source}: {error}")))?;
        Ok(Self {
            name: source.to_string(),
            template,
            vocabulary,
            grammars,
            network,
            cache: PrefixCache::default(),
            context: config.context(),
        })
    }
}

impl fmt::Debug for LocalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalModel")
            .field("name", &self.engine.name)
            .field("context", &self.context)
            .field("max_tokens", &self.max_tokens)
            .field("cache_bytes", &self.cache_bytes)
            .finish()
    }
}
