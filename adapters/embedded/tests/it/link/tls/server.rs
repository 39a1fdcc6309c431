//! Servers on loopback.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::certificates::Chain;
use crate::link::{reply_to, sized};

pub(super) type Stream = StreamOwned<ServerConnection, TcpStream>;

pub(super) struct Server {
    pub(super) url: String,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    connections: AtomicUsize,
    requests: AtomicUsize,
}

impl Server {
    /// rustls, which echoes each request.
    pub(super) fn new(chain: &Chain) -> Self {
        Self::answering(chain, |stream, body| {
            stream.write_all(sized(body).as_bytes())
        })
    }

    /// rustls, which hangs up when `answer` fails.
    pub(super) fn answering(
        chain: &Chain,
        answer: fn(&mut Stream, &str) -> io::Result<()>,
    ) -> Self {
        #[allow(deprecated, reason = "it is the only cryptography in this build")]
        let ring = rustls::crypto::ring::default_provider();
        let key = PrivateKeyDer::Pkcs8(chain.key.serialize_der().into());
        let key = ring.key_provider.load_private_key(key).unwrap();
        let identity = SingleCertAndKey::from(CertifiedKey::new(chain.sent.clone(), key));
        let builder = ServerConfig::builder_with_provider(ring.into());
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let config = Arc::new(
            builder
                .with_no_client_auth()
                .with_cert_resolver(Arc::new(identity)),
        );

        Self::listen(move |socket, counts| {
            let mut stream = Stream::new(ServerConnection::new(config.clone()).unwrap(), socket);
            let mut request = Vec::new();
            loop {
                let mut buffer = [0; 4096];
                let count @ 1.. = stream.read(&mut buffer)? else {
                    return Ok(());
                };
                counts.requests.fetch_add(request.is_empty().into(), SeqCst);
                request.extend(&buffer[..count]);
                if let Some(body) = reply_to(&request) {
                    request.clear();
                    answer(&mut stream, &body)?;
                }
            }
        })
    }

    /// Sends what `answer` makes of the client's hello, and nothing more.
    pub(super) fn raw(answer: impl Fn(&[u8]) -> Vec<u8> + Send + 'static) -> Self {
        Self::listen(move |mut socket, _| {
            let mut header = [0; 5];
            socket.read_exact(&mut header)?;
            let mut hello = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
            socket.read_exact(&mut hello)?;
            socket.write_all(&answer(&hello))?;
            socket.shutdown(std::net::Shutdown::Write)?;
            io::copy(&mut socket, &mut io::sink()).map(drop)
        })
    }

    fn listen(serve: impl Fn(TcpStream, &Counts) -> io::Result<()> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let counts = Arc::new(Counts::default());
        let server = Self {
            url: format!("https://localhost:{port}/v1"),
            counts: counts.clone(),
        };
        thread::spawn(move || {
            for socket in listener.incoming() {
                counts.connections.fetch_add(1, SeqCst);
                let _ = serve(socket.unwrap(), &counts);
            }
        });
        server
    }

    pub(super) fn connections(&self) -> usize {
        self.counts.connections.load(SeqCst)
    }

    /// How many requests it has heard any part of.
    pub(super) fn requests(&self) -> usize {
        self.counts.requests.load(SeqCst)
    }
}
