//! Handshakes that wait for every byte, and are dropped halfway.

use std::cell::Cell;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bespeak_embedded::{AsyncLink, Blocking, Http, Tls, TlsBuffers};
use bespeak_providers::transport::Url;
use embedded_io_async::{ErrorType, Read, Write};

use super::socket::{Socket, Tcp};
use super::{Chain, NOW, Server, echo, random};

/// A link whose stream borrows from it, and which shows whether it is open.
struct Trickle<'a> {
    socket: Option<Socket>,
    is_open: &'a Cell<bool>,
}

struct Stream<'a>(&'a mut Socket);

impl AsyncLink for Trickle<'_> {
    type Stream<'a>
        = Stream<'a>
    where
        Self: 'a;
    type Error = io::Error;

    async fn open(&mut self, url: Url<'_>) -> io::Result<Stream<'_>> {
        assert!(!self.is_open.replace(true));
        Ok(Stream(self.socket.insert(Tcp.open(url).await?)))
    }

    fn close(&mut self) {
        self.is_open.set(false);
        self.socket = None;
    }
}

impl ErrorType for Stream<'_> {
    type Error = io::Error;
}

impl Read for Stream<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
        poll_fn(|_| polls.next().unwrap()).await;
        self.0.read(&mut buffer[..1]).await
    }
}

impl Write for Stream<'_> {
    async fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).await
    }

    async fn flush(&mut self) -> io::Result<()> {
        self.0.flush().await
    }
}

#[test]
fn a_dropped_handshake_is_never_resumed_and_the_next_one_works() {
    let (chain, is_open) = (Chain::sound(), &Cell::new(false));
    let (server, roots) = (Server::new(&chain), [&*chain.root]);
    let (mut link, mut buffers) = (
        Trickle {
            socket: None,
            is_open,
        },
        TlsBuffers::new(),
    );
    let mut tls = Tls::new(&mut link, &mut buffers, &roots, random, || Some(NOW));

    for polls in [1, 3, 200] {
        {
            let mut opening = pin!(tls.open(Url::parse(&server.url).unwrap()));
            let mut context = Context::from_waker(Waker::noop());
            assert!((0..polls).all(|_| opening.as_mut().poll(&mut context).is_pending()));
        }
        assert!(tls.resume().is_none() && is_open.get());
        tls.close();
        assert!(!is_open.get());
    }
    let http = Http::new(Blocking::new(tls, || ()));
    assert_eq!(echo(&http, &server.url, "Hi").unwrap(), "Hi");
}
