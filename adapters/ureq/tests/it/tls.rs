//! `loopback.pem` is a certificate for 127.0.0.1 with its key, signed by `root.pem`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use bespeak::ErrorKind;
use bespeak_ureq::{ChatModel, ClientBuilder};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::server::*;
use crate::{KEY, ask, model_at, quick, stream};

const ROOT: &[u8] = include_bytes!("../fixtures/root.pem");
const LOOPBACK: &[u8] = include_bytes!("../fixtures/loopback.pem");

fn encrypt(socket: TcpStream) -> Box<dyn Stream> {
    #[allow(deprecated, reason = "it is the only cryptography in this build")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let chain = vec![CertificateDer::from_pem_slice(LOOPBACK).unwrap()];
    let config = ServerConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(LOOPBACK).unwrap());
    let connection = ServerConnection::new(Arc::new(config.unwrap())).unwrap();
    Box::new(StreamOwned::new(connection, socket))
}

fn https(server: &Server, client: ClientBuilder) -> ChatModel {
    model_at(server.url().replace("http", "https"), client)
}

#[test]
fn a_trusted_server_answers_over_one_connection() {
    let server = Server::behind(encrypt, [answer("one"), streamed("two")]);
    let model = https(&server, quick().root_certificates(ROOT));
    assert_eq!(ask(&model, &"long ".repeat(50_000)).unwrap(), "one");
    assert_eq!(stream(&model, "?").0.unwrap(), "two");
    assert_eq!(server.connections(), 1);
    assert!(server.requests()[1].head.contains(KEY));
}

#[test]
fn a_call_that_can_be_stopped_reads_on_after_a_pause() {
    let slow = events()
        .text("Once")
        .pause(120)
        .text(" more")
        .done()
        .chunk("");
    let server = Server::behind(encrypt, [slow]);
    let model = https(&server, quick().root_certificates(ROOT));
    let text = bespeak::cancel::Cancel::new().run(|| stream(&model, "?").0);
    assert_eq!(text.unwrap(), "Once more");

    let server = Server::behind(encrypt, [answer("Hi"), silence()]);
    let model = https(&server, quick().root_certificates(ROOT));
    crate::cancelling::stop_answer("silence in TLS", &server, model);
}

#[test]
fn an_unknown_authority_gets_no_request_and_no_second_try() {
    let server = Server::behind(encrypt, [answer("Hi")]);
    let error = ask(&https(&server, quick()), "?").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connection);
    assert!(error.to_string().contains("TLS failed"), "{error}");
    assert_eq!((server.connections(), server.requests().len()), (1, 0));
}

#[test]
#[cfg(target_os = "linux")]
fn the_platforms_roots_are_trusted_also_through_a_proxy() {
    let server = Server::behind(encrypt, [answer("Hi")]);
    let (proxy, asked) = crate::proxies::tunnel(server.address);
    let roots = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/root.pem");
    let variables = [("SSL_CERT_FILE", roots), ("PROXY", &proxy.to_string())];
    crate::with_variables(&variables, || {
        let client = quick().proxy(&std::env::var("PROXY").unwrap());
        assert_eq!(ask(&https(&server, client), "?").unwrap(), "Hi");
    });
    assert_eq!((asked.try_iter().count(), server.requests().len()), (1, 1));
}

#[test]
fn a_handshake_that_stalls_meets_the_connect_timeout() {
    let address = listen(|mut socket| socket.read_to_end(&mut Vec::new()).map(drop));
    let client = quick().connect_timeout(Duration::from_millis(100));
    let model = model_at(
        format!("https://{address}/v1"),
        client.root_certificates(ROOT),
    );
    assert_eq!(
        format!("{:?}", ask(&model, "?").unwrap_err()),
        format!("Timeout: no response from {address}: the connect timeout of 100ms passed")
    );
}

#[test]
fn a_server_without_tls_is_reported_as_such() {
    let address = listen(|mut socket| {
        socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")?;
        socket.read_to_end(&mut Vec::new()).map(drop)
    });
    let model = model_at(
        format!("https://{address}/v1"),
        quick().root_certificates(ROOT),
    );
    let error = ask(&model, "?").unwrap_err();
    assert!(error.to_string().contains("TLS failed"), "{error}");
}

#[test]
fn roots_must_hold_a_certificate() {
    let error = quick().root_certificates("root.pem").build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the root certificates hold no PEM certificate"
    );
}
