//! Our client against the reference servers, which `tests/live/run mcp` puts on `PATH`.
//!
//! server-everything's `get-env` and `gzip-file-as-resource` are listed and never called: the second
//! fetches a URL.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use bespeak::cancel::Cancel;
use bespeak::message::MediaKind;
use bespeak::tool::{Tool, Tools};
use bespeak::{ErrorKind, Event, Outcome, Result, service};
use bespeak_mcp::Client;
use bespeak_mcp::client::ClientBuilder;
use bespeak_ureq::Provider;

use crate::tools::{Agent, AgentService, calling};
use crate::{call, eventually, names, run};

/// Connects, and checks that each of the `count` tools is taken with its own schema.
fn connect(builder: ClientBuilder, version: &str, count: usize) -> (Client, Vec<Tool>) {
    let log = Arc::new(Mutex::new(String::new()));
    let lines = log.clone();
    let builder = builder.on_log(move |line| lines.lock().unwrap().push_str(line));
    let client = builder
        .startup_timeout(Duration::from_secs(180))
        .connect()
        .unwrap();
    let tools = client.tools().unwrap();
    assert_eq!(
        (client.protocol_version().unwrap(), tools.len()),
        (version, count),
        "{:?}",
        names(&tools)
    );
    let log = log.lock().unwrap().clone();
    assert!(
        !log.contains("left out") && !log.contains("unchecked"),
        "{log}"
    );
    AgentService::builder(calling("", ""))
        .tools(tools.clone())
        .build()
        .unwrap();
    (client, tools)
}

fn new_folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn shows(client: &Client, name: &str, arguments: &str, expected: &str) {
    let text = call(client, name, arguments).unwrap();
    assert!(text.contains(expected), "{name}: {text}");
}

fn check_everything(builder: ClientBuilder) -> Client {
    let (client, tools) = connect(builder, "2025-11-25", 13);
    shows(&client, "get-sum", r#"{"a": 2, "b": 3.5}"#, "5.5");
    shows(
        &client,
        "get-structured-content",
        r#"{"location": "Chicago"}"#,
        "humidity",
    );
    shows(
        &client,
        "get-resource-links",
        r#"{"count": 2}"#,
        "[resource: demo://",
    );
    shows(
        &client,
        "get-resource-reference",
        r#"{"resourceType": "Blob"}"#,
        "Resource 1",
    );
    let image = run(&tools, "get-tiny-image", "{}").unwrap();
    assert_eq!(
        image.view().media().next().unwrap().kind(),
        MediaKind::Image
    );
    thread::scope(|scope| {
        for n in 0..8 {
            let (client, text) = (&client, format!("é{n}"));
            scope.spawn(move || {
                shows(
                    client,
                    "echo",
                    &format!(r#"{{"message": "{text}"}}"#),
                    &text,
                )
            });
        }
    });

    let slow = "trigger-long-running-operation";
    let agent = AgentService::builder(calling(slow, r#"{"duration": 0.3, "steps": 3}"#));
    let mut steps = Vec::new();
    let mut listener = |event: Event| {
        if let Event::ToolProgress(step) = event {
            steps.push(step.done());
        }
    };
    agent
        .tools(tools.clone())
        .build()
        .unwrap()
        .act("Go.", &mut listener)
        .unwrap();
    assert_eq!(steps, [1.0, 2.0, 3.0]);
    let late =
        Cancel::after(Duration::from_millis(300)).run(|| run(&tools, slow, r#"{"duration": 60}"#));
    assert_eq!(late.unwrap_err().kind(), ErrorKind::Timeout);

    let resources = client.resources().unwrap();
    assert!(client.read(resources[0].uri()).unwrap()[0].text().is_some());
    assert!(
        !client.resource_templates().unwrap().is_empty() && !client.prompts().unwrap().is_empty()
    );
    assert!(
        client.prompt("args-prompt", &[("city", "Graz")]).unwrap()[0]
            .text()
            .contains("Graz")
    );
    client
}

#[test]
#[ignore = "needs the reference servers; run tests/live/run mcp"]
fn everything_over_stdio() {
    check_everything(Client::stdio("mcp-server-everything").args(["stdio"]));
}

struct Listening(Child);

impl Listening {
    fn start(port: u16) -> Self {
        let preload = format!("--require \"{}\"", env::var("LOOPBACK_SCRIPT").unwrap());
        let mut command = Command::new("mcp-server-everything");
        command
            .arg("streamableHttp")
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap());
        let server = Self(
            command
                .env("PORT", port.to_string())
                .env("NODE_OPTIONS", preload)
                .spawn()
                .unwrap(),
        );
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs the reference servers; run tests/live/run mcp"]
fn everything_over_http_and_through_a_restart() {
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let server = Listening::start(port);
    let client = check_everything(Client::http(format!("http://127.0.0.1:{port}/mcp")));
    drop(server);
    assert_eq!(client.tools().unwrap_err().kind(), ErrorKind::Connection);
    let _server = Listening::start(port);
    shows(&client, "echo", r#"{"message": "again"}"#, "again");
}

#[test]
#[ignore = "needs the reference servers; run tests/live/run mcp"]
fn filesystem() {
    let folder = new_folder("mcp-files");
    fs::write(folder.join("dot.png"), b"\x89PNG").unwrap();
    let builder = Client::stdio("mcp-server-filesystem")
        .args([&folder])
        .current_dir(&folder);
    let (client, tools) = connect(builder, "2025-11-25", 14);
    let write = names(&tools)
        .iter()
        .position(|name| name == "write_file")
        .unwrap();
    assert_eq!(tools.spec(write).unwrap().hints().destructive(), Some(true));
    shows(
        &client,
        "write_file",
        r#"{"path": "a.txt", "content": "{{it}} \"é\"\n"}"#,
        "Successfully",
    );
    shows(
        &client,
        "edit_file",
        r#"{"path": "a.txt", "edits": [{"oldText": "é", "newText": "ü"}]}"#,
        "+{{it}}",
    );
    assert_eq!(
        call(&client, "read_text_file", r#"{"path": "a.txt"}"#).unwrap(),
        "{{it}} \"ü\"\n"
    );
    shows(
        &client,
        "read_text_file",
        r#"{"path": "b.txt"}"#,
        "error: ENOENT",
    );
    let picture = run(&tools, "read_media_file", r#"{"path": "dot.png"}"#).unwrap();
    assert_eq!(
        (picture.text(), picture.view().media().count()),
        ("Success", 1)
    );
}

#[test]
#[ignore = "needs the reference servers; run tests/live/run mcp"]
fn time() {
    let (client, _) = connect(
        Client::stdio("mcp-server-time").args(["--local-timezone", "UTC"]),
        "2026-07-28",
        2,
    );
    let arguments =
        r#"{"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}"#;
    shows(&client, "convert_time", arguments, "T21:00");
    shows(
        &client,
        "get_current_time",
        r#"{"timezone": "Mars/Olympus"}"#,
        "error: ",
    );
}

#[test]
#[ignore = "needs the reference servers; run tests/live/run mcp"]
fn git() {
    let folder = new_folder("mcp-git");
    assert!(
        Command::new("git")
            .args(["init", "--quiet"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    fs::write(folder.join("a.txt"), "a").unwrap();
    let builder = Client::stdio("mcp-server-git")
        .args(["--repository", "."])
        .current_dir(&folder);
    let (client, _) = connect(builder, "2026-07-28", 12);
    shows(
        &client,
        "git_add",
        r#"{"repo_path": ".", "files": ["a.txt"]}"#,
        "staged",
    );
    shows(
        &client,
        "git_commit",
        r#"{"repo_path": ".", "message": "Begin"}"#,
        "committed",
    );
    shows(
        &client,
        "git_log",
        r#"{"repo_path": ".", "start_timestamp": null}"#,
        "Begin",
    );
}

#[service]
trait Clerk {
    fn ask(&self, question: &str) -> Result<Outcome<String>>;
}

#[test]
#[ignore = "needs a reference server and llama-server; run tests/live/run mcp"]
fn a_model_calls_a_server_s_tool() {
    let provider = Provider::llama_cpp().with_base_url(env::var("LLAMA_BASE_URL").unwrap());
    let model = bespeak_ureq::Client::new()
        .model_of(provider, "smol")
        .unwrap();
    let server = Client::stdio("mcp-server-everything")
        .args(["stdio"])
        .allow(["get-sum"])
        .connect()
        .unwrap();
    let clerk = ClerkService::builder(model)
        .tools_for(move |_, _| server.tools())
        .build()
        .unwrap();
    let outcome = clerk.ask("Get the sum of 4317 and 2819.").unwrap();
    assert_eq!(
        outcome.tool_executions()[0].result(),
        "The sum of 4317 and 2819 is 7136.",
        "{outcome:?}"
    );
    assert!(outcome.value().contains("7136"), "{outcome:?}");
}
