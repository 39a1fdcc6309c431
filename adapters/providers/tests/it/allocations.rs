use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bespeak::Result;
use bespeak::message::{Media, MediaKind, Message};
use bespeak::model::Chat;
use bespeak_providers::transport::{Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};

use crate::support::{events, local};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

/// Counts new blocks. The growth of one, which is the reply's buffer here, is not counted.
struct Counting;

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Watched(String);

impl Transport for Watched {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let before = ALLOCATIONS.get();
        assert!(exchange.headers().count() > 1 && exchange.body_len()? > 0);
        exchange.receive(&Head::new(200), &mut self.0.as_bytes())?;
        assert_eq!(ALLOCATIONS.get(), before);
        Ok(())
    }
}

#[test]
fn no_format_allocates() {
    let cases = [
        (
            Provider::openai(),
            r#"{"choices":[{"delta":{"content":"\n"}}]}"#,
            "[DONE]",
        ),
        (
            Provider::openai_responses(),
            r#"{"delta":"\n","type":"response.output_text.delta"}"#,
            r#"{"type":"response.completed"}"#,
        ),
        (
            Provider::anthropic(),
            r#"{"delta":{"text":"\n"}}"#,
            r#"{"type":"message_stop"}"#,
        ),
        (
            Provider::gemini(),
            r#"{"candidates":[{"content":{"parts":[{"text":"\n"}]}}]}"#,
            r#"{"candidates":[{"finishReason":"STOP"}]}"#,
        ),
        (
            Provider::ollama(),
            r#"{"message":{"content":"\n"}}"#,
            r#"{"done":true}"#,
        ),
    ];
    let messages =
        [Message::user("Hi").with_media(Media::bytes(MediaKind::Image, "image/png", b"png"))];
    for (provider, chunk, end) in cases {
        let body = events(chunk).repeat(500) + &events(end);
        let provider = local(provider).with_body_field("x", "1");
        let reply = Chat::new(&messages).send(&ChatModel::new(Watched(body), provider, "toy"));
        assert_eq!(reply.unwrap().message().text(), "\n".repeat(500));
    }
}
