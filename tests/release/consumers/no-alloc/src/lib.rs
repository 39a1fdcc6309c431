//! A device with no allocator, which reaches its model over a serial line.

#![no_std]

use core::cell::RefCell;

use bespeak::memory::{FixedStore, Memory};
use bespeak::{Describe, Result, Stack, service, tools};
use bespeak_embedded::{Http, Wire};
use bespeak_providers::{ChatModel, Provider};
use embedded_io::{Read, Write};

#[derive(serde::Deserialize, Describe)]
pub struct Report {
    pub note: heapless::String<16>,
}

#[service]
#[system("You work a lamp.")]
trait Butler {
    fn obey(&self, #[memory_id] who: u8, order: &str) -> Result<Report>;
}

pub struct Lamp {
    pub level: f32,
}

#[tools]
impl Lamp {
    /// Set the brightness.
    #[tool]
    fn dim(&mut self, level: f32) {
        self.level = level;
    }
}

pub fn obey(line: impl Read + Write, lamp: &RefCell<Lamp>, order: &str) -> Result<Report> {
    let provider = Provider::openai_basic("http://gateway/v1");
    let history = FixedStore::<512>::new();
    ButlerService::builder(ChatModel::new(Http::new(Wire::new(line)), provider, "any"))
        .tools(lamp)
        .memory(Memory::inline(&history))
        .json_only()
        .buffer(Stack::<2048>)
        .build_inline()?
        .obey(1, order)
}

#[cfg(test)]
mod tests {
    use core::convert::Infallible;
    use core::fmt::Write as _;

    use super::*;

    /// Drops what is written, and gives prepared bytes one at a time.
    struct Line<'a>(&'a [u8]);

    impl embedded_io::ErrorType for Line<'_> {
        type Error = Infallible;
    }

    impl Read for Line<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
            let len = buffer.len().min(1);
            self.0.read(&mut buffer[..len])
        }
    }

    impl Write for Line<'_> {
        fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
            Ok(bytes.len())
        }

        fn flush(&mut self) -> Result<(), Infallible> {
            Ok(())
        }
    }

    #[test]
    fn dims_the_lamp() -> Result<()> {
        let mut bytes = heapless::String::<512>::new();
        for body in [
            r#"{"choices":[{"message":{"tool_calls":[{"function":{"name":"dim","arguments":"{\"level\":0.5}"}}]}}]}"#,
            r#"{"choices":[{"message":{"content":"{\"note\":\"Dimmed.\"}"}}]}"#,
        ] {
            let len = body.len();
            write!(
                bytes,
                "HTTP/1.1 200 OK\r\ncontent-length: {len}\r\n\r\n{body}"
            )
            .unwrap();
        }
        let lamp = RefCell::new(Lamp { level: 1.0 });
        assert_eq!(
            obey(Line(bytes.as_bytes()), &lamp, "Dim it")?.note,
            "Dimmed."
        );
        assert_eq!(lamp.borrow().level, 0.5);
        Ok(())
    }
}
