//! Serves three tools to any MCP client.
//!
//!     cargo run --example mcp_server              on standard input and output
//!     cargo run --example mcp_server -- 8080      at http://127.0.0.1:8080/mcp

use std::error::Error;
use std::time::Duration;

use bespeak::tool::Invocation;
use bespeak::{cancel, tools};
use bespeak_mcp::server::{Endpoint, Server};

struct Calculator;

#[tools]
impl Calculator {
    /// Add two numbers.
    #[tool(read_only)]
    fn add(&self, a: f64, b: f64) -> Result<String, &'static str> {
        finite(a + b)
    }

    /// Divide a by b.
    #[tool(read_only)]
    fn divide(&self, a: f64, b: f64) -> Result<String, &'static str> {
        if b == 0.0 {
            return Err("b must not be zero");
        }
        finite(a / b)
    }

    /// Count slowly up to a number.
    #[tool(read_only)]
    fn count(&self, to: u8, #[call] call: &mut Invocation<'_>) -> bespeak::Result<u8> {
        for number in 1..=to {
            cancel::sleep(Duration::from_millis(100))?;
            call.report(number.into(), Some(to.into()), "")?;
        }
        Ok(to)
    }
}

/// JSON has no infinity.
fn finite(number: f64) -> Result<String, &'static str> {
    let text = number.is_finite().then(|| number.to_string());
    text.ok_or("the result is too large")
}

fn main() -> Result<(), Box<dyn Error>> {
    let server = Server::new("calculator", "1.0.0", Calculator);
    match std::env::args().nth(1) {
        None => server.serve_stdio()?,
        Some(port) => {
            let endpoint = Endpoint::bind(port.parse()?)?;
            eprintln!("listening on {}", endpoint.url());
            endpoint.serve(&server)?;
        }
    }
    Ok(())
}
