//! A small HTTP server around the handler, with a thread for each connection.

mod incoming;
mod outgoing;

use std::any::Any;
use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::prelude::rust_2024::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use bespeak::cancel::{self, Cancel};
use bespeak::tool::Tools;
use bespeak::{Error, ErrorKind, Result};

use super::{Request, Server, Sink};
use incoming::{Incoming, Unread, Watched};
use outgoing::Outgoing;

const MAX_CONNECTIONS: usize = 256;
/// How soon a thread that waits notices that the endpoint was stopped.
const TICK: Duration = Duration::from_millis(100);
/// How long a connection may be idle, and a request or a write may take.
const PATIENCE: Duration = Duration::from_secs(120);

/// Serves Streamable HTTP on a loopback port, at `/mcp`. To serve other machines, put a proxy with TLS
/// before it, or call [`Server::handle`] from your web framework.
///
/// ```no_run
/// # #[bespeak::tool] fn add(a: f64, b: f64) -> f64 { a + b }
/// use bespeak_mcp::server::{Endpoint, Server};
///
/// let server = Server::new("calculator", "1.0.0", AddTool);
/// Endpoint::bind(8080)?.serve(&server)?;
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Debug)]
pub struct Endpoint {
    socket: TcpListener,
    address: SocketAddr,
    origins: Vec<String>,
}

type Handle<'a> = dyn Fn(Request<'_>, &mut dyn Sink) -> Result<()> + Sync + 'a;

impl Endpoint {
    /// Listens on `port` of 127.0.0.1. With 0, the system chooses one.
    pub fn bind(port: u16) -> Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|socket| {
            Ok(Self {
                address: socket.local_addr()?,
                socket,
                origins: Vec::new(),
            })
        });
        bound.map_err(|error| {
            let message = format_args!("cannot listen on 127.0.0.1:{port}: {error}");
            Error::new(ErrorKind::Config, message).with_source(error)
        })
    }

    /// Also accepts pages from `origin`, such as `https://app.example.com`.
    #[must_use]
    pub fn with_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// The URL for clients.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// Serves anyone on this machine. It returns only inside [`Cancel::run`], once that is cancelled.
    pub fn serve<T: Tools + Sync>(&self, server: &Server<T>) -> Result<()> {
        self.serve_with(server, |_| Some(()))
    }

    /// Like [`serve`](Self::serve), but `authorize` makes each request's `#[context]`, or refuses the
    /// request with 401 by returning `None`.
    pub fn serve_with<T: Tools + Sync, C: Any>(
        &self,
        server: &Server<T>,
        authorize: impl Fn(&Request<'_>) -> Option<C> + Sync,
    ) -> Result<()> {
        self.accept_all(
            server.settings.max_message_bytes,
            &|request, sink| match authorize(&request) {
                Some(context) => server.handle(request.with_context(&context), sink),
                None => sink.start(401, None),
            },
        )
    }

    fn accept_all(&self, max_bytes: usize, handle: &Handle<'_>) -> Result<()> {
        let stop = &Cancel::current().unwrap_or_default();
        let connections = &AtomicUsize::new(0);
        thread::scope(|scope| {
            // Nothing but a connection ends a wait in `accept`.
            let wake = || {
                while stop.check().is_ok() {
                    thread::sleep(TICK);
                }
                TcpStream::connect(self.address).is_ok()
            };
            if Cancel::current().is_some() {
                let waker = thread::Builder::new().spawn_scoped(scope, wake);
                waker.map_err(|error| Error::new(ErrorKind::Other, error))?;
            }
            while stop.check().is_ok() {
                let Ok((stream, _)) = self.socket.accept() else {
                    // The process has run out of files, or the client has left already.
                    thread::sleep(TICK);
                    continue;
                };
                let seat = Seat::take(connections);
                if connections.load(Relaxed) > MAX_CONNECTIONS {
                    let _ = outgoing::refuse(&stream, 503);
                    continue;
                }
                // A connection that fails, or gets no thread, is closed. Only its client need know.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    let _seat = seat;
                    stop.run(|| self.converse(&stream, max_bytes, handle))
                        .is_ok()
                });
            }
            Ok(())
        })
    }

    fn converse(
        &self,
        stream: &TcpStream,
        max_bytes: usize,
        handle: &Handle<'_>,
    ) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut reader = BufReader::new(Watched::new(stream));
        loop {
            reader.get_mut().allow(PATIENCE);
            let request = match Incoming::read(&mut reader, stream, max_bytes) {
                Ok(request) => request,
                Err(Unread::Gone(error)) => return Err(error),
                Err(Unread::Refused(status)) => {
                    outgoing::refuse(stream, status)?;
                    // Closing with input unread would reset the connection, and lose the refusal.
                    stream.shutdown(Shutdown::Write)?;
                    reader.get_mut().allow(TICK * 10);
                    return io::copy(&mut reader, &mut io::sink()).map(drop);
                }
            };
            self.answer_while_watching(&request, &mut reader, stream, handle)?;
        }
    }

    /// A client cancels by hanging up, so this thread goes on reading while another one answers.
    fn answer_while_watching(
        &self,
        request: &Incoming,
        reader: &mut BufReader<Watched<'_>>,
        stream: &TcpStream,
        handle: &Handle<'_>,
    ) -> io::Result<()> {
        let hang_up = Cancel::new();
        thread::scope(|scope| {
            let answer = || {
                let mut closer = Closer(Some(stream));
                let is_answered = hang_up.run(|| self.answer(request, stream, handle)).is_ok();
                closer.0.take_if(|_| is_answered && request.keeps_alive);
            };
            let worker = thread::Builder::new().spawn_scoped(scope, answer)?;
            let next = loop {
                reader.get_mut().allow(PATIENCE);
                match reader.fill_buf().map(<[u8]>::len) {
                    Ok(0) => break Err(io::ErrorKind::UnexpectedEof.into()),
                    Err(_)
                        if !worker.is_finished()
                            && reader.get_ref().is_late()
                            && cancel::check().is_ok() => {}
                    next => break next.map(drop),
                }
            };
            if next.is_err() {
                hang_up.cancel();
            }
            // A panic of `authorize` has been printed, and costs only its connection.
            let is_whole = worker.join().is_ok();
            next.and(if is_whole && request.keeps_alive {
                Ok(())
            } else {
                Err(io::ErrorKind::ConnectionAborted.into())
            })
        })
    }

    fn answer(&self, request: &Incoming, stream: &TcpStream, handle: &Handle<'_>) -> Result<()> {
        let mut response = Outgoing::new(stream, request.keeps_alive, request.method != "HEAD");
        if matches!(request.path.as_str(), "/mcp" | "/mcp/" | "/") {
            let headers = request.headers.iter();
            let headers: Vec<_> = headers.map(|(name, value)| (&**name, &**value)).collect();
            let origins: Vec<_> = self.origins.iter().map(String::as_str).collect();
            let message = Request::http(&request.method, &headers, &request.body);
            handle(message.with_origins(&origins), &mut response)?;
        } else {
            response.start(404, None)?;
        }
        response.finish()
    }
}

/// Counts a connection for as long as it lives.
struct Seat<'a>(&'a AtomicUsize);

impl<'a> Seat<'a> {
    fn take(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// Ends a connection that is not taken out of it, even in a panic.
struct Closer<'a>(Option<&'a TcpStream>);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        if let Some(stream) = self.0 {
            // It fails only if the connection has ended already.
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}
