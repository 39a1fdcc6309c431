//! Servers that are children: shell scripts, here.

use std::process::Command;
use std::time::Duration;

use bespeak::ErrorKind;
use bespeak_mcp::Client;
use bespeak_mcp::client::ClientBuilder;

use crate::eventually;

/// Runs `before`, answers the probe with `$SAID` for its instructions, and runs `after`.
fn server(before: &str, after: &str) -> ClientBuilder {
    let result = r#"{"supportedVersions":["2026-07-28"],"instructions":"%s"}"#;
    let answer = format!(r#"printf '{{"jsonrpc":"2.0","id":1,"result":{result}}}\n' "$SAID""#);
    Client::stdio("sh").args(["-c", &format!("{before}\nread probe\n{answer}\n{after}")])
}

fn said(client: &Client) -> String {
    client.instructions().unwrap().unwrap()
}

fn is_running(process: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap();
    state
        .stdout
        .trim_ascii()
        .first()
        .is_some_and(|&state| state != b'Z')
}

#[test]
fn a_child_sees_only_what_it_needs_and_what_is_named() {
    // Cargo sets both of these for a test.
    let builder = server(
        "SAID=$GIVEN,$CARGO_PKG_NAME,$CARGO_MANIFEST_DIR,${PATH:+path},$PWD",
        "read end",
    );
    let client = builder
        .env("GIVEN", "yes")
        .inherit_env("CARGO_PKG_NAME")
        .current_dir("/")
        .connect()
        .unwrap();
    assert_eq!(said(&client), "yes,bespeak-mcp,,path,/");
}

#[test]
fn neither_a_stubborn_child_nor_its_own_child_outlives_the_client() {
    let client = server("trap '' TERM; sleep 600 & SAID=\"$$ $!\"", "wait")
        .connect()
        .unwrap();
    let processes = said(&client);
    assert!(processes.split(' ').all(is_running));
    drop(client);
    eventually(|| !processes.split(' ').any(is_running));
}

#[test]
fn no_child_outlives_a_client_that_is_killed() {
    const ROLE: &str = "BESPEAK_TEST_IS_VICTIM";
    if std::env::var_os(ROLE).is_some() {
        let client = server("trap '' TERM; SAID=$$", "exec sleep 600")
            .connect()
            .unwrap();
        eprint!("{}", said(&client));
        std::process::exit(0);
    }
    let mut victim = Command::new(std::env::current_exe().unwrap());
    victim
        .args(["no_child_outlives_a_client_that_is_killed", "--nocapture"])
        .env(ROLE, "1");
    let process = String::from_utf8(victim.output().unwrap().stderr).unwrap();
    process.parse::<u32>().unwrap();
    eventually(|| !is_running(&process));
}

#[test]
fn a_flood_of_standard_error_blocks_nothing() {
    let client = server(
        "yes warning | head -c 500000 >&2; head -c 500000 /dev/zero >&2; SAID=up",
        "read end",
    );
    assert_eq!(
        said(&client.startup_timeout(Duration::MAX).connect().unwrap()),
        "up"
    );
}

#[test]
fn a_death_is_told_with_the_last_words_and_without_the_key() {
    let builder = Client::stdio("/bin/sh")
        .args(["-c", "echo Starting >&2; echo \"bad key $KEY\" >&2; exit 3"]);
    insta::assert_snapshot!(builder.env("KEY", "sk-1234567890").connect().unwrap_err(), @r"
    the MCP server `sh` ended with exit status: 3 before it answered; its standard error ends with:
    Starting
    bad key [hidden]
    ");
}

#[test]
fn a_death_is_noticed_while_a_grandchild_keeps_the_pipes_open() {
    let client = server("", "read list; sleep 600 & exit 4")
        .timeout(Duration::MAX)
        .connect()
        .unwrap();
    let error = client.tools().unwrap_err();
    assert!(error.to_string().contains("exit status: 4"), "{error}");
}

#[test]
fn a_child_that_reads_nothing_cannot_block_a_large_request() {
    let client = server("", "exec sleep 600")
        .timeout(Duration::from_millis(300))
        .connect()
        .unwrap();
    assert_eq!(
        client.read(&"x".repeat(1 << 20)).unwrap_err().kind(),
        ErrorKind::Timeout
    );
}

#[test]
fn mistakes_are_named() {
    let error = |builder: ClientBuilder| builder.connect().unwrap_err();
    insta::assert_snapshot!(error(Client::stdio("no-such-server")), @"the MCP server `no-such-server` could not be started: there is no program `no-such-server`");
    insta::assert_snapshot!(error(Client::stdio("sh").current_dir("/no/such")), @"the MCP server `sh` could not be started: there is no folder /no/such");
    insta::assert_snapshot!(error(Client::stdio("sh").bearer("t")), @"the MCP server `sh` has no URL, so `bearer` does not apply");
    insta::assert_snapshot!(error(Client::stdio("cat")), @"the MCP server `cat` refused `initialize`: Method not found (-32601)");
}
