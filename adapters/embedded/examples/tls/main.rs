//! Greets a model through a board's TLS, from a desktop: a quick way to try a server and a root.
//!
//! ```sh
//! cargo run -p bespeak-embedded --example tls -- https://localhost:8443/v1 MODEL root.der
//! ```

mod socket;

use std::time::SystemTime;

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_embedded::{Blocking, Http, Tls, TlsBuffers};
use bespeak_providers::{ChatModel, Provider};
use rand_core::{OsRng, RngCore};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Ok([url, name, root]) = <[String; 3]>::try_from(arguments) else {
        return Err("give the base URL, the model, and the root certificate in DER".into());
    };
    let root = std::fs::read(&root).map_err(|error| format!("{root}: {error}"))?;

    let (mut tcp, mut buffers, roots) = (socket::Tcp, TlsBuffers::new(), [root.as_slice()]);
    let random = |bytes: &mut [u8]| OsRng.fill_bytes(bytes);
    let clock = || Some(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs());
    let tls = Tls::new(&mut tcp, &mut buffers, &roots, random, clock);

    let http = Http::new(Blocking::new(tls, || ()));
    let model = ChatModel::new(http, Provider::openai_compatible(url), name);
    let reply = Chat::new(&[Message::user("Say hello.")]).send(&model)?;
    println!("{}", reply.message().text());
    Ok(())
}
