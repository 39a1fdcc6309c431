//! Lists the tools of an MCP server, one name a line.
//!
//!     cargo run --example mcp_client -- mcp-server-git --repository .
//!     cargo run --example mcp_client -- http://127.0.0.1:8080/mcp

use std::process::ExitCode;

use bespeak::Result;
use bespeak::tool::Dispatch;
use bespeak_mcp::Client;

fn list(server: &str, args: &[String]) -> Result<()> {
    let builder = match server.starts_with("http://") || server.starts_with("https://") {
        true => Client::http(server),
        false => Client::stdio(server).args(args),
    };
    // Among other things, this says why a tool is left out.
    let builder = builder.on_log(|line| eprintln!("{line}"));
    // A service takes this toolbox as it is: `.tools(tools)`.
    let tools = builder.connect()?.tools()?;
    for spec in Dispatch::new(&tools).specs() {
        println!("{}", spec.name());
    }
    Ok(())
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let Some((server, args)) = args.split_first() else {
        eprintln!("usage: mcp_client COMMAND [ARGUMENT...] | URL");
        return ExitCode::from(2);
    };
    if let Err(error) = list(server, args) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
