//! Holds a response that is read in parts to the same one read at once. The conformance driver and
//! the fuzzer include this file too.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::task::Poll;

use bespeak::poll::PollBuffer;
use bespeak::service::Engine;
use bespeak::{Event, Heap, Prompt, Result, Service};
use bespeak_providers::transport::{Arrived, Exchange, Head, Transport};
use bespeak_providers::transport::{PollExchange, PollTransport, Polled};
use bespeak_providers::{ChatModel, Provider};

/// The response to every request. If polled, `piece` more bytes arrive each time.
struct Response<'a> {
    status: u16,
    body: &'a [u8],
    piece: usize,
    /// The bytes that have arrived and were not taken.
    unread: Cell<(usize, usize)>,
}

impl Transport for Response<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        exchange.receive(&Head::new(self.status), &mut { self.body })
    }
}

impl PollTransport for Response<'_> {
    fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
        if exchange.is_new() {
            self.unread.set((0, 0));
            return Poll::Pending;
        }
        let (start, old_end) = self.unread.get();
        let end = self.body.len().min(old_end.saturating_add(self.piece));
        let arrived = match end == old_end {
            true => Arrived::All,
            false => Arrived::Part,
        };
        let mut rest = &self.body[start..end];
        let progress = exchange.receive(&Head::new(self.status), &mut rest, arrived);
        assert!(progress.is_ready() || arrived != Arrived::All);
        self.unread.set((end - rest.len(), end));
        progress
    }
}

/// Panics unless both ways give the same reply and the same text to a listener, or the same error.
pub(crate) fn check(
    provider: &Provider,
    status: u16,
    body: &[u8],
    is_streamed: bool,
    piece: usize,
) {
    let response = Response {
        status,
        body,
        piece,
        unread: Cell::default(),
    };
    let observe = |is_polled: bool| -> Result<String> {
        let (text, reply) = (RefCell::new(String::new()), RefCell::new(None));
        let listener = |event: Event<'_>| {
            match event {
                Event::Text(piece) => text.borrow_mut().push_str(piece),
                Event::Withdrawn => text.borrow_mut().clear(),
                Event::Response(response) => {
                    reply.replace(Some(format!("{response:?}\nheard: {}", text.borrow())));
                    return ControlFlow::Break(());
                }
                _ => {}
            }
            ControlFlow::Continue(())
        };
        let ended = if is_polled {
            let buffer = PollBuffer::<Heap>::new();
            let model = ChatModel::new(Polled::new(&response), provider.clone(), "any");
            let builder = Service::builder(model).listener(listener).buffer(&buffer);
            let service = builder.build_inline()?;
            let mut call = buffer.start(|| ask(&service, is_streamed))?;
            loop {
                if let Poll::Ready(ended) = call.poll() {
                    break ended;
                }
            }
        } else {
            let model = ChatModel::new(&response, provider.clone(), "any");
            ask(
                &Service::builder(model).listener(listener).build_inline()?,
                is_streamed,
            )
        };
        reply.into_inner().ok_or_else(|| ended.unwrap_err())
    };
    let [whole, in_parts] = [false, true].map(|is_polled| format!("{:?}", observe(is_polled)));
    assert_eq!(in_parts, whole, "in parts of {piece} bytes");
}

fn ask(service: &Service<impl Engine>, is_streamed: bool) -> Result<()> {
    let mut nobody = |_: Event<'_>| ();
    match is_streamed {
        true => service.ask(Prompt::text("Hello").with_stream(&mut nobody)),
        false => service.ask(Prompt::text("Hello")),
    }
}
