//! `mcpServers` files.

use bespeak_mcp::client::Config;
use serde_json::json;

use crate::endpoint::listening;
use crate::{call, names, toolbox};

fn error_of(text: &str) -> String {
    text.parse::<Config>()
        .and_then(Config::connect)
        .unwrap_err()
        .to_string()
}

#[test]
fn several_servers_give_one_toolbox() {
    listening(&toolbox::server(), |url| {
        let guest = json!({"type": "http", "url": url, "headers": {"Authorization": "Bearer ${BESPEAK_UNSET:-${x}"}});
        let ada = json!({"url": url, "headers": {"Authorization": "Bearer ${BESPEAK_UNSET:-ada}"}});
        let text = json!({"mcpServers": {"one": ada, "two": ada, "off": {"command": "x", "disabled": true}, "guest": guest}});
        let config: Config = text.to_string().parse().unwrap();
        let config =
            config.filter_map(|name, builder| (name != "guest").then(|| builder.allow(["whoami"])));
        let servers = config.connect().unwrap();
        assert_eq!(
            names(&servers.tools().unwrap()),
            ["one_whoami", "two_whoami"]
        );
        assert_eq!(
            call(servers.get("two").unwrap(), "two_whoami", "{}").unwrap(),
            "ada"
        );
    });
}

#[cfg(unix)]
#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let text = r#"{
        // From the editor's settings.
        "inputs": [],
        "servers": {
            "café": {
                "command": "sh",
                "args": ["-c", "echo $PORT $NAME $0 >&2", "http://a//b",],
                "env": {"PORT": 80, "NAME": "<${env:CARGO_PKG_RUST_VERSION}"}, /* short */
                "autoApprove": [],
            },
        },
    }"#
    .replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let path = format!("{}/mcp-config.json", env!("CARGO_TARGET_TMPDIR"));
    for bytes in [text.as_bytes(), marked.as_bytes(), &utf16] {
        std::fs::write(&path, bytes).unwrap();
        let error = Config::read(&path)
            .unwrap()
            .connect()
            .unwrap_err()
            .to_string();
        let ending = concat!("80 <", env!("CARGO_PKG_RUST_VERSION"), " http://a//b");
        assert!(
            error.starts_with("the MCP server `café`") && error.ends_with(ending),
            "{error}"
        );
    }
}

#[test]
fn faults_are_named_without_quoting_values() {
    let entry = |entry: &str| error_of(&format!(r#"{{"mcpServers": {{"a": {entry}}}}}"#));
    let errors = [
        error_of("{\n\"mcpServers\": {\"a\" {}}}"),
        error_of("{}"),
        entry("{}"),
        entry("7"),
        entry(r#"{"command": "x", "args": "--key sk-123456789"}"#),
        entry(r#"{"command": "x", "env": "KEY=sk-123456789"}"#),
        entry(r#"{"command": "x", "env": {"KEY": "${BESPEAK_UNSET}"}}"#),
        entry(r#"{"type": "sse", "url": "http://127.0.0.1:1/sse"}"#),
        entry(r#"{"url": "127.0.0.1:1/sk-123456789"}"#),
    ];
    insta::assert_snapshot!(errors.join("\n"));
}
