//! Greets a model over embedded-tls, with the server's certificate checked.
//!
//! ```sh
//! cargo run -p bespeak-embedded --example tls -- https://localhost:8443/v1 MODEL authority.der
//! ```

mod link;

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_embedded::Http;
use bespeak_providers::{ChatModel, Provider};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Ok([url, name, authority]) = <[String; 3]>::try_from(arguments) else {
        return Err("give the base URL, the model, and the authority's certificate in DER".into());
    };
    let authority = std::fs::read(&authority).map_err(|error| format!("{authority}: {error}"))?;

    let http = Http::new(link::Tls::trusting(&authority));
    let model = ChatModel::new(http, Provider::openai_compatible(url), name);
    let reply = Chat::new(&[Message::user("Say hello.")]).send(&model)?;
    println!("{}", reply.message().text());
    Ok(())
}
