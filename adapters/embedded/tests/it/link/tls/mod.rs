mod certificates;
mod server;
mod short_handshake;
#[path = "../../../../examples/tls/socket.rs"]
mod socket;
mod trickle;

use std::io::{self, Write};

use bespeak::Result;
use bespeak_embedded::{Blocking, Http, Tls, TlsBuffers};
use bespeak_providers::transport::Transport;
use insta::assert_snapshot;
use rand_core::{OsRng, RngCore};
use rcgen::{BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, GeneralSubtree};
use rcgen::{IsCa, NameConstraints, date_time_ymd};

use super::{echo, sized};
use certificates::Chain;
use certificates::Key::{Ed25519, P256, P384, Rsa2048, Rsa3072, Rsa4096};
use server::{Server, Stream};
use short_handshake::{agree, record, without_proof};

/// The first second of 2030.
const NOW: u64 = 1_893_456_000;

fn random(bytes: &mut [u8]) {
    OsRng.fill_bytes(bytes);
}

fn on_board<T>(
    roots: &[&[u8]],
    random: fn(&mut [u8]),
    now: Option<u64>,
    run: impl FnOnce(&dyn Transport) -> T,
) -> T {
    let (mut tcp, mut buffers) = (socket::Tcp, TlsBuffers::new());
    let tls = Tls::new(&mut tcp, &mut buffers, roots, random, || now);
    run(&Http::new(Blocking::new(tls, || ())))
}

fn trusting<T>(chain: &Chain, run: impl FnOnce(&dyn Transport) -> T) -> T {
    on_board(&[&chain.root], random, Some(NOW), run)
}

fn ask(server: &Server, chain: &Chain) -> Result<String> {
    trusting(chain, |http| echo(http, &server.url, "Hi"))
}

/// The end of the error's message, which is past the server's port.
fn cause(result: Result<String>) -> String {
    let message = result.unwrap_err().to_string();
    message.rsplit_once(": ").unwrap().1.into()
}

fn refusal(chain: &Chain) -> String {
    let server = Server::new(chain);
    let cause = cause(ask(&server, chain));
    assert_eq!(server.requests(), 0);
    cause
}

#[test]
fn chains_of_each_key_type_and_mixed_ones_pass() {
    for keys in [
        [P256, P256, P256],
        [P384, P384, P384],
        [Rsa4096, Rsa3072, Rsa2048],
        [Rsa2048, P384, P256],
        [P384, Rsa2048, Rsa4096],
    ] {
        let chain = Chain::new(keys, |_| ());
        assert_eq!(ask(&Server::new(&chain), &chain).unwrap(), "Hi", "{keys:?}");
    }
}

#[test]
fn any_of_several_roots_will_do_even_one_that_shares_its_name() {
    let (chain, namesake) = (Chain::sound(), Chain::sound());
    let roots: [&[u8]; 3] = [&namesake.root, &chain.root, &namesake.root];
    let url = Server::new(&chain).url;
    let answer = on_board(&roots, random, Some(NOW), |http| echo(http, &url, "Hi"));
    assert_eq!(answer.unwrap(), "Hi");
}

#[test]
fn the_host_must_be_among_the_names_of_a_leaf_however_many() {
    let names = (0..300).map(|number| format!("*.host-{number}.test"));
    let names: Vec<_> = names.chain(["127.0.0.1".into()]).collect();
    let chain = Chain::with(|plan| plan.leaf = CertificateParams::new(names).unwrap());
    let mut server = Server::new(&chain);
    assert_snapshot!(cause(ask(&server, &chain)), @"the certificate is for another name");
    server.url = server.url.replace("localhost", "127.0.0.1");
    assert_eq!(ask(&server, &chain).unwrap(), "Hi");
}

#[test]
fn dates_are_checked_on_the_callers_clock() {
    let expired = Chain::with(|plan| plan.leaf.not_after = date_time_ymd(2029, 12, 31));
    assert_snapshot!(refusal(&expired), @"a certificate has expired");
    let expired = Chain::with(|plan| plan.intermediate.not_after = date_time_ymd(2029, 12, 31));
    assert_snapshot!(refusal(&expired), @"a certificate has expired");
    let early = Chain::with(|plan| plan.leaf.not_before = date_time_ymd(2030, 1, 2));
    assert_snapshot!(refusal(&early), @"a certificate is not valid yet; is the clock right?");
}

#[test]
fn only_an_authority_may_sign_and_only_within_its_limits() {
    for is_ca in [IsCa::NoCa, IsCa::ExplicitNoCa] {
        let forged = Chain::with(|plan| plan.intermediate.is_ca = is_ca);
        assert_eq!(refusal(&forged), "a certificate's signer is no authority");
    }
    let elsewhere = Chain::with(|plan| {
        plan.intermediate.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        plan.intermediate.name_constraints = Some(NameConstraints {
            permitted_subtrees: vec![GeneralSubtree::DnsName("elsewhere.test".into())],
            excluded_subtrees: vec![],
        });
    });
    assert_snapshot!(refusal(&elsewhere), @"an authority signed beyond its limits");
    let client = vec![ExtendedKeyUsagePurpose::ClientAuth];
    let client = Chain::with(|plan| plan.leaf.extended_key_usages = client);
    assert_snapshot!(refusal(&client), @"the certificate is not a server's");
}

#[test]
fn a_chain_must_lead_to_a_root() {
    let stranger = Chain::with(|plan| plan.root.distinguished_name = Default::default());
    let mut chain = Chain::sound();
    chain
        .sent
        .push(std::mem::replace(&mut chain.root, stranger.root));
    assert_snapshot!(refusal(&chain), @"the certificate leads to none of the roots");

    let mut chain = Chain::sound();
    chain.sent.pop();
    assert_snapshot!(refusal(&chain), @"the certificate leads to none of the roots");
}

#[test]
fn every_signature_of_a_chain_is_checked() {
    for keys in [[P256; 3], [P384, P384, P256], [Rsa2048, Rsa3072, P256]] {
        for index in [0, 1] {
            let mut chain = Chain::new(keys, |_| ());
            let mut der = chain.sent[index].to_vec();
            *der.last_mut().unwrap() ^= 1;
            chain.sent[index] = der.into();
            assert_eq!(
                refusal(&chain),
                "a certificate's signature is wrong, or its key too weak"
            );
        }
    }
}

#[test]
fn a_key_of_another_type_is_named_as_the_cause() {
    for keys in [[P256, Ed25519, P256], [P256, P256, Ed25519]] {
        let cause = refusal(&Chain::new(keys, |_| ()));
        assert_eq!(
            cause,
            "unsupported key or hash; see `tls-p384` and `tls-rsa`"
        );
    }
}

#[test]
fn a_copy_of_a_chain_is_nothing_without_its_key() {
    const NO_PROOF: &str = "the server did not prove that it holds the key";
    for (certified, held) in [(P256, P256), (Rsa2048, Rsa3072), (P256, Rsa2048)] {
        let mut chain = Chain::new([P256, P256, certified], |_| ());
        chain.key = held.pair();
        assert_eq!(refusal(&chain), NO_PROOF);
    }

    let chain = Chain::sound();
    for sent in [None, Some(vec![]), Some(chain.sent.clone())] {
        let server = Server::raw(move |hello| without_proof(hello, sent.as_deref()));
        assert_eq!(cause(ask(&server, &chain)), NO_PROOF);
    }
}

#[test]
fn mistakes_in_the_setup_are_named_before_anything_connects() {
    let chain = Chain::sound();
    let server = Server::new(&chain);
    let root: &[u8] = &chain.root;
    let mistake = |roots: &[&[u8]], random, now, url: &str| {
        cause(on_board(roots, random, now, |http| echo(http, url, "Hi")))
    };
    let (url, now, pem) = (&server.url, Some(NOW), b"-----BEGIN CERTIFICATE-----");
    assert_snapshot!(mistake(&[], random, now, url), @"no root certificate was given");
    assert_snapshot!(mistake(&[root, pem], random, now, url), @"a root is not a certificate in DER");
    assert_snapshot!(mistake(&[root], |_| (), now, url), @"the random bytes are always the same");
    assert_snapshot!(mistake(&[root], random, None, url), @"TLS needs the date, and the clock is not set");
    let plain = url.replace("https", "http");
    assert_snapshot!(mistake(&[root], random, now, &plain), @"the URL is http, but the link is TLS");
    assert_snapshot!(mistake(&[root], random, now, "https://localhost:x/v1"), @"the host or the port is not valid");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_server_that_cannot_shake_hands_is_explained() {
    let chain = Chain::sound();
    let after = |bytes: Vec<u8>| cause(ask(&Server::raw(move |_| bytes.clone()), &chain));
    assert_snapshot!(after(record(21, &[2, 70])), @"the server does not speak TLS 1.3");
    assert_snapshot!(after(record(21, &[2, 40])), @"the server has no key or cipher that this build takes");
    assert_snapshot!(after(record(21, &[2, 112])), @"the server sent TLS alert 112");
    assert_snapshot!(after(b"HTTP/1.1 400 \r\n\r\n".into()), @"the server sent what is not TLS 1.3, or not supported");
    assert_snapshot!(after(vec![]), @"the connection was closed");

    let garbled = Server::raw(|hello| [record(22, &agree(hello).0), record(23, &[0; 40])].concat());
    assert_snapshot!(cause(ask(&garbled, &chain)), @"a TLS record was damaged or forged");
    let empty = Server::raw(|hello| [record(22, &agree(hello).0), record(23, &[0; 16])].concat());
    assert_snapshot!(cause(ask(&empty, &chain)), @"the server sent what is not TLS 1.3, or not supported");
}

#[test]
fn one_session_carries_many_requests_of_many_records() {
    let (chain, long) = (Chain::sound(), "Hello! ".repeat(5000));
    let server = Server::new(&chain);
    trusting(&chain, |http| {
        for text in ["One", &long, "Three"] {
            assert_eq!(echo(http, &server.url, text).unwrap(), text);
        }
    });
    assert_eq!((server.connections(), server.requests()), (1, 3));
}

fn hang_up(stream: &mut Stream, says_so: bool) -> io::Result<()> {
    if says_so {
        stream.conn.send_close_notify();
    }
    stream.flush()?;
    Err(io::ErrorKind::Other.into())
}

#[test]
fn the_link_reconnects_after_a_hang_up_and_after_a_refusal() {
    let (chain, namesake) = (Chain::sound(), Chain::sound());
    let server = Server::answering(&chain, |stream, body| {
        stream.write_all(sized(body).as_bytes())?;
        hang_up(stream, body.contains("politely"))
    });
    trusting(&chain, |http| {
        for text in ["politely", "abruptly", "politely"] {
            assert_eq!(echo(http, &server.url, text).unwrap(), text);
        }
        echo(http, &Server::new(&namesake).url, "Hi").unwrap_err();
        assert_eq!(echo(http, &server.url, "Hi").unwrap(), "Hi");
    });
    assert_eq!((server.connections(), server.requests()), (4, 4));
}

#[test]
fn only_the_server_can_end_a_reply() {
    let chain = Chain::sound();
    let server = Server::answering(&chain, |stream, body| {
        let (start, _) = body.split_at(if body.contains("notice") {
            body.len()
        } else {
            20
        });
        write!(stream, "HTTP/1.1 200 OK\r\n\r\n{start}")?;
        stream.flush()?;
        if body.contains("plain alert") {
            stream.sock.write_all(&record(21, &[1, 0]))?;
        } else if body.contains("plain handshake") {
            stream.sock.write_all(&record(22, &[8, 0, 0, 2, 0, 0]))?;
        }
        hang_up(stream, body.contains("notice"))
    });
    let end_with = |how| trusting(&chain, |http| echo(http, &server.url, how));
    assert_eq!(end_with("notice").unwrap(), "notice");
    assert_snapshot!(cause(end_with("nothing")), @"the connection was closed");
    for how in ["plain alert", "plain handshake"] {
        assert_eq!(
            cause(end_with(how)),
            "the server sent what is not TLS 1.3, or not supported"
        );
    }
}
