//! The `mcpServers` files of desktop assistants and editors.

mod entry;

use std::collections::BTreeMap;
use std::path::Path;
use std::prelude::rust_2024::*;
use std::str::FromStr;
use std::thread;

use bespeak::cancel::Cancel;
use bespeak::tool::Tool;
use bespeak::{Error, ErrorKind, Result};
use serde::Deserialize;

use super::{Client, ClientBuilder};

/// The servers of a file such as `.mcp.json` or `claude_desktop_config.json`. Each one's tools get
/// its name and `_` as their prefix.
///
/// Such a file names programs to run, so read only one that you trust.
///
/// ```no_run
/// use bespeak_mcp::client::Config;
///
/// let servers = Config::read(".mcp.json")?.connect()?;
/// let tools = servers.tools()?;
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Debug)]
pub struct Config(Vec<ClientBuilder>);

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, serde_json::Value>,
}

impl Config {
    /// Reads the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Config,
                format_args!("{}: {cause}", path.display()),
            )
        };
        let bytes = std::fs::read(path).map_err(|error| failure(&error))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(failure(&"it is not UTF-8 or UTF-16"));
        }
        text.parse().map_err(|error| failure(&error))
    }

    /// Changes each server's builder, or leaves the server out by returning `None`.
    #[must_use]
    pub fn filter_map(
        self,
        mut change: impl FnMut(&str, ClientBuilder) -> Option<ClientBuilder>,
    ) -> Self {
        let builders = self.0.into_iter();
        Self(
            builders
                .filter_map(|builder| change(&builder.settings.name.clone(), builder))
                .collect(),
        )
    }

    /// Starts all the servers at once. If one fails, the others are stopped.
    pub fn connect(self) -> Result<Clients> {
        // Helper threads do not see the caller's handle unless they are given it.
        let cancel = Cancel::current().unwrap_or_default();
        thread::scope(|scope| {
            let start = |builder: ClientBuilder| {
                let cancel = &cancel;
                thread::Builder::new().spawn_scoped(scope, move || cancel.run(|| builder.connect()))
            };
            let threads: Vec<_> = self.0.into_iter().map(start).collect();
            let clients = threads.into_iter().map(|thread| {
                let thread = thread.map_err(|error| Error::new(ErrorKind::Other, error))?;
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            clients.collect::<Result<_>>().map(Clients)
        })
    }
}

/// Comments and trailing commas are allowed, as in the editors that write such files.
impl FromStr for Config {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Config,
                format_args!("the list of MCP servers is not valid: {cause}"),
            )
        };
        let mut text = text.trim_start_matches('\u{FEFF}').to_owned();
        json_strip_comments::strip(&mut text).map_err(|error| failure(&error))?;
        let file: File = serde_json::from_str(&text).map_err(|error| failure(&error))?;
        let servers = file.servers.into_iter();
        Ok(Self(
            servers
                .filter_map(|(name, entry)| entry::builder(name, &entry))
                .collect(),
        ))
    }
}

/// The running servers of a [`Config`].
#[derive(Clone, Debug)]
pub struct Clients(Vec<Client>);

impl Clients {
    /// The [tools](Client::tools) of all of them.
    pub fn tools(&self) -> Result<Vec<Tool>> {
        let lists: Result<Vec<_>> = self.0.iter().map(Client::tools).collect();
        Ok(lists?.into_iter().flatten().collect())
    }

    /// The server that the file calls `name`.
    pub fn get(&self, name: &str) -> Option<&Client> {
        self.0.iter().find(|client| client.settings().name == name)
    }
}
