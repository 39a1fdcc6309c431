//! The tools that our own server has in these tests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bespeak::message::{Media, MediaKind};
use bespeak::tool::{Invocation, ToolError};
use bespeak::{Result, tools};
use bespeak_mcp::Server;

pub(crate) struct User(pub(crate) String);

#[derive(Default)]
pub(crate) struct Toolbox {
    pub(crate) waiting: AtomicUsize,
    pub(crate) stopped: AtomicUsize,
}

pub(crate) fn server() -> Server<Toolbox> {
    Server::new("test", "1.2", Toolbox::default())
}

#[tools]
impl Toolbox {
    /// Add two "numbers".
    #[tool(read_only, open_world = false)]
    fn add(&self, a: i32, b: i32) -> i32 {
        a.checked_add(b).expect("the secret sum is too large")
    }

    #[tool]
    fn echo(&self, text: &str) -> Result<String, ToolError<&'static str>> {
        match text {
            "fail" => Err("It failed.".into()),
            "abort" => Err(ToolError::abort_because("a secret")),
            text => Ok(text.into()),
        }
    }

    #[tool]
    fn whoami(&self, #[context] user: &User) -> String {
        user.0.clone()
    }

    #[tool]
    fn draw(&self, #[call] call: &mut Invocation<'_>) -> Result<()> {
        call.report(1.0, Some(2.0), "Half")?;
        call.attach(Media::bytes(MediaKind::Image, "image/png", b"\x89PNG"))
    }

    /// Waits to be cancelled.
    #[tool]
    fn wait(&self) -> Result<()> {
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let slept = bespeak::cancel::sleep(Duration::from_secs(120));
        self.stopped.fetch_add(1, Ordering::Relaxed);
        slept
    }
}
