use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use bespeak::ErrorKind;
use bespeak_ureq::Client;

use crate::server::*;
use crate::{KEY, ask, assert_no_key, model_at, quick, with_variables};

/// A proxy that leads every tunnel to `target`, and tells what it was asked.
pub(crate) fn tunnel(target: SocketAddr) -> (SocketAddr, Receiver<String>) {
    let (tell, asked) = mpsc::channel();
    let address = listen(move |mut client| {
        let _ = tell.send(read_head(&mut BufReader::new(&client))?);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        relay(client, target)
    });
    (address, asked)
}

fn relay(mut client: TcpStream, target: SocketAddr) -> io::Result<()> {
    let mut server = TcpStream::connect(target)?;
    let (mut up, mut down) = (client.try_clone()?, server.try_clone()?);
    thread::spawn(move || io::copy(&mut up, &mut down));
    io::copy(&mut server, &mut client).map(drop)
}

/// The server's URL, spelled so that it is not recognised as this machine's.
fn disguised(server: &Server) -> String {
    format!("http://127.1:{}/v1", server.address.port())
}

fn ask_the_url_in_the_environment() -> bespeak::Result<String> {
    ask(&model_at(env::var("URL").unwrap(), Client::builder()), "?")
}

#[test]
fn the_proxy_is_told_its_password_and_the_server_its_key() {
    let server = Server::new([answer("Hi")]);
    let (proxy, asked) = tunnel(server.address);
    let client = quick().proxy(&format!("http://me:secret@{proxy}"));
    assert!(!format!("{client:?}").contains("secret"));
    let model = server.model(client);
    assert_eq!(ask(&model, "?").unwrap(), "Hi");
    assert_eq!(ask(&model, "?").unwrap(), "Hi");

    let [connect] = &asked.try_iter().collect::<Vec<_>>()[..] else {
        panic!("the tunnel was not reused");
    };
    assert!(connect.starts_with(&format!("CONNECT {} ", server.address)));
    assert!(connect.contains("Basic bWU6c2VjcmV0"));
    assert_no_key(connect);
    let head = server.requests().remove(0).head;
    assert!(head.contains(KEY) && !head.contains("Basic"));
}

#[test]
fn socks_works() {
    let server = Server::new([answer("Hi")]);
    let (_reserved, unreachable) = closed_port();
    let target = server.address;
    let proxy = listen(move |mut client| {
        client.read_exact(&mut [0; 3])?;
        client.write_all(&[5, 0])?;
        client.read_exact(&mut [0; 10])?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        relay(client, target)
    });
    let client = quick().proxy(&format!("socks5://{proxy}"));
    let model = model_at(format!("http://{unreachable}/v1"), client);
    assert_eq!(ask(&model, "?").unwrap(), "Hi");
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password() {
    let proxy = Server::new([respond(407, &[], "")]);
    let server = Server::new([answer("Hi")]);
    let client = quick().proxy(&format!("http://me:secret@{}", proxy.address));
    let error = ask(&server.model(client), "?").unwrap_err();
    let message = format!("{error:?}");
    assert_eq!(error.kind(), ErrorKind::Connection);
    assert!(message.contains(&format!("through the proxy {}", proxy.address)));
    assert!(message.contains("407") && !message.contains("secret"));
    assert_eq!(server.connections(), 0);
}

#[test]
fn the_variables_choose_the_route() {
    let server = Server::new([answer("Hi")]);
    let (proxy, asked) = tunnel(server.address);
    let (proxy, remote, local) = (&*proxy.to_string(), &*disguised(&server), &*server.url());
    let cases: [(&[(&str, &str)], usize); 7] = [
        (&[("URL", remote), ("HTTP_PROXY", proxy)], 1),
        (&[("URL", remote), ("ALL_PROXY", proxy)], 1),
        (
            &[("URL", remote), ("http_proxy", proxy), ("ALL_PROXY", "?")],
            1,
        ),
        (&[("URL", remote), ("HTTPS_PROXY", proxy)], 0),
        (
            &[
                ("URL", remote),
                ("HTTP_PROXY", proxy),
                ("NO_PROXY", "a, 127.1"),
            ],
            0,
        ),
        (&[("URL", local), ("HTTP_PROXY", proxy)], 0),
        (&[("URL", local), ("HTTP_PROXY", "not a URL")], 0),
    ];
    for (variables, tunnels) in cases {
        with_variables(variables, || {
            assert_eq!(ask_the_url_in_the_environment().unwrap(), "Hi");
        });
        assert_eq!(asked.try_iter().count(), tunnels, "{variables:?}");
    }
}

#[test]
fn a_bad_variable_is_an_error_and_not_a_direct_connection() {
    let server = Server::new([answer("Hi")]);
    let variables = [("URL", &*disguised(&server)), ("HTTP_PROXY", "not a URL")];
    with_variables(&variables, || {
        assert_eq!(
            ask_the_url_in_the_environment().unwrap_err().to_string(),
            "HTTP_PROXY is not a URL such as http://host:3128 or socks5h://host:1080"
        );
    });
    assert_eq!(server.connections(), 0);
}
