//! The driver of a device, on the responses of real servers.

#[path = "../../../../adapters/embedded/examples/tls/socket.rs"]
mod socket;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bespeak::memory::Memory;
use bespeak::poll::PollBuffer;
use bespeak::{Event, Stack};
use bespeak_embedded::AsyncHttp;
use bespeak_providers::ChatModel;

use crate::chat::{Assistant, AssistantService, Atlas, BRIDGES, greedy};

pub(crate) fn calls_a_tool_when_polled(blocking: bespeak_ureq::ChatModel) {
    let mut bytes = [0; 2048];
    let http = AsyncHttp::new(socket::Tcp, &mut bytes);
    let buffer = PollBuffer::<Stack<2048>>::new();
    let model = ChatModel::new(http.transport(), blocking.provider().clone(), "smol");
    let builder = AssistantService::builder(model).parameters(greedy(60));
    let builder = builder.tools(Atlas).memory(Memory::in_process());
    let assistant = builder.buffer(&buffer).build_inline().unwrap();

    let (pieces, mut seen) = (std::cell::Cell::new(0), Vec::new());
    let mut listener = |event: Event<'_>| {
        pieces.set(pieces.get() + usize::from(matches!(event, Event::Text(_))));
    };
    let call = || assistant.look_up_aloud(0, BRIDGES, &mut listener);
    let mut call = pin!(http.call(&buffer, call));
    let outcome = loop {
        match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => break outcome.unwrap(),
            Poll::Pending => seen.push(pieces.get()),
        }
    };

    assert_eq!(outcome.tool_executions().len(), 1, "{outcome:?}");
    assert!(outcome.value().contains("731"), "{outcome:?}");
    seen.dedup();
    assert!(seen.len() > 2, "the text came all at once: {seen:?}");
}
