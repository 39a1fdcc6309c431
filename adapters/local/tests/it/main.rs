//! Everything but `live` runs on made-up models, with no download.

mod cancelling;
mod constraints;
mod downloads;
mod embedder;
mod live;
mod loading;
mod mock_hub;
mod network;
mod prompts;
mod reference;
mod replies;
mod reranker;
mod tiny;

use bespeak::Parameters;
use bespeak::message::Message;
use bespeak::model::{Chat, Response};
use bespeak_local::LocalModel;

fn ask(model: &LocalModel, text: &str, parameters: Parameters) -> Response {
    let messages = [Message::user(text)];
    let chat = Chat::new(&messages).with_parameters(parameters);
    chat.send(model).unwrap()
}

fn at_most(tokens: u32) -> Parameters {
    Parameters::new().with_max_tokens(tokens)
}
