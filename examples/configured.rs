//! The model that the examples talk to.

use bespeak_ureq::ChatModel;

const HELP: &str = "\
Set BESPEAK_MODEL to provider:model, and whatever that provider needs. For example:

    BESPEAK_MODEL=openai:gpt-6-luna OPENAI_API_KEY=...
    BESPEAK_MODEL=ollama:qwen3.5
    BESPEAK_MODEL=llama-cpp:smol LLAMA_BASE_URL=http://127.0.0.1:8080/v1

`tests/live/run keep` starts a small local model.";

/// The model that `BESPEAK_MODEL` names. Without one, says what to set and ends the program.
pub(crate) fn model() -> bespeak::Result<ChatModel> {
    match std::env::var("BESPEAK_MODEL") {
        Ok(name) if !name.is_empty() => bespeak_ureq::model(&name),
        _ => {
            eprintln!("{HELP}");
            std::process::exit(2)
        }
    }
}
