//! One-line constructors, each with a default [`Client`] of its own.

use bespeak::Result;

use crate::{ChatModel, Client, EmbeddingModel, ModerationModel, Provider};

/// A chat model named as `provider:model`, such as `groq:openai/gpt-oss-120b`.
///
/// The providers are those of [`Provider::names`], and their keys and URLs come
/// [from the environment](crate::from_env). This links every wire format into the program.
pub fn model(name: &str) -> Result<ChatModel> {
    Client::new().model(name)
}

/// An OpenAI model, through chat completions, or the Responses API for what it takes only there. It
/// reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`.
pub fn openai(model: &str) -> Result<ChatModel> {
    chat(Provider::openai(), model)
}

/// An OpenAI model, through the Responses API. It reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`.
pub fn openai_responses(model: &str) -> Result<ChatModel> {
    chat(Provider::openai_responses(), model)
}

/// A model on any server that speaks OpenAI's chat completions. `url` usually ends in `/v1`.
///
/// It reads no variable, so OpenAI's key never goes to another server. To give it a key:
///
/// ```
/// let model = bespeak_ureq::openai_compatible("http://127.0.0.1:8080/v1", "smol")?
///     .map_provider(|provider| provider.with_key("sk-0123456789"));
/// # Ok::<(), bespeak::Error>(())
/// ```
pub fn openai_compatible(url: &str, model: &str) -> Result<ChatModel> {
    Client::new().model_of(Provider::openai_compatible(url.to_owned()), model)
}

/// An Anthropic model. It reads `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`.
pub fn anthropic(model: &str) -> Result<ChatModel> {
    chat(Provider::anthropic(), model)
}

/// A Gemini model. It reads `GEMINI_API_KEY` or `GOOGLE_API_KEY`, and `GOOGLE_GEMINI_BASE_URL`.
pub fn gemini(model: &str) -> Result<ChatModel> {
    chat(Provider::gemini(), model)
}

/// A model in Ollama, on this machine or at `OLLAMA_HOST`.
pub fn ollama(model: &str) -> Result<ChatModel> {
    chat(Provider::ollama(), model)
}

/// An embedding model named as `provider:model`, like [`model`].
pub fn embedder(name: &str) -> Result<EmbeddingModel> {
    Client::new().embedder(name)
}

/// An OpenAI embedding model. It reads the same variables as [`openai`].
pub fn openai_embedder(model: &str) -> Result<EmbeddingModel> {
    embeddings(Provider::openai(), model)
}

/// An embedding model on any server that speaks OpenAI's format. It reads no variable.
pub fn openai_compatible_embedder(url: &str, model: &str) -> Result<EmbeddingModel> {
    Client::new().embedder_of(Provider::openai_compatible(url.to_owned()), model)
}

/// A Gemini embedding model. It reads the same variables as [`gemini`].
pub fn gemini_embedder(model: &str) -> Result<EmbeddingModel> {
    embeddings(Provider::gemini(), model)
}

/// An embedding model in Ollama, on this machine or at `OLLAMA_HOST`.
pub fn ollama_embedder(model: &str) -> Result<EmbeddingModel> {
    embeddings(Provider::ollama(), model)
}

/// OpenAI's moderation model. It reads the same variables as [`openai`].
pub fn openai_moderation() -> Result<ModerationModel> {
    let client = Client::new();
    client.moderator_of(client.configured(Provider::openai())?)
}

fn chat(preset: Provider, model: &str) -> Result<ChatModel> {
    let client = Client::new();
    client.model_of(client.configured(preset)?, model)
}

fn embeddings(preset: Provider, model: &str) -> Result<EmbeddingModel> {
    let client = Client::new();
    client.embedder_of(client.configured(preset)?, model)
}
