//! A shop's support back end: streamed replies, history in SQLite, and refunds that wait for a person.
//!
//! ```sh
//! BESPEAK_MODEL=ollama:qwen3.5 cargo run -p support -- 127.0.0.1:3000 /tmp/support
//!
//! curl -N localhost:3000/chats/ada -d 'Please refund order 7.'   # server-sent events
//! curl localhost:3000/chats/ada                                  # the history
//!
//! # Restart the server if you like. Then approve or decline one of the refunds that are listed:
//! curl localhost:3000/refunds
//! curl localhost:3000/refunds/approve --json '{"customer": "ada", "turn": "…", "call": "…"}'
//! ```
//!
//! It has no login. A real one would take the customer from a session, and keep `/refunds` for its staff.

mod assistant;
mod chats;
mod failure;
mod refunds;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use bespeak::memory::Memory;
use bespeak_sqlite::SqliteStore;
use bespeak_tokio::Async;
use tokio::net::TcpListener;
use tokio::{runtime, signal};

use crate::assistant::SupportService;

const USAGE: &str = "usage: BESPEAK_MODEL=provider:model support ADDRESS FOLDER";

// Each call holds a blocking thread. The spare ones are for files and name lookups.
const MAX_CHATS: usize = 1000;
const MAX_QUERIES: usize = 8;
const SPARE_THREADS: usize = 64;

const MAX_BODY_BYTES: usize = 16 * 1024;

#[derive(Clone)]
struct App {
    support: Async<SupportService>,
    /// It has a bound of its own, so that a query never waits behind the chats.
    memory: Async<Memory>,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let model = env::var("BESPEAK_MODEL").map_err(|_| USAGE)?;
    let (address, folder) = env::args().nth(1).zip(env::args().nth(2)).ok_or(USAGE)?;
    let app = open(&model, folder.as_ref())?;

    // Dropping the runtime waits for the calls that are still closing their turns.
    let runtime = runtime::Builder::new_multi_thread()
        .max_blocking_threads(MAX_CHATS + MAX_QUERIES + SPARE_THREADS)
        .enable_all()
        .build()?;
    runtime.block_on(serve(app, &address))
}

fn open(model: &str, folder: &Path) -> Result<App, Box<dyn Error>> {
    let model = bespeak_ureq::model(model)?;
    fs::create_dir_all(folder)?;
    let memory = Memory::new(SqliteStore::open(folder.join("chats.db"))?);
    let support = assistant::build(model, memory.clone(), folder.join("refunds.txt"))?;
    Ok(App {
        support: Async::new(support).with_max_calls(MAX_CHATS),
        memory: Async::new(memory).with_max_calls(MAX_QUERIES),
    })
}

async fn serve(app: App, address: &str) -> Result<(), Box<dyn Error>> {
    let routes = Router::new()
        .route("/chats/{customer}", get(chats::history).post(chats::reply))
        .route("/refunds", get(refunds::waiting))
        .route("/refunds/{decision}", post(refunds::decide))
        .route("/health", get("ok"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(app);

    let listener = TcpListener::bind(address).await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    let interrupted = async { signal::ctrl_c().await.expect("Ctrl-C can be caught") };
    let server = axum::serve(listener, routes).with_graceful_shutdown(interrupted);
    Ok(server.await?)
}
