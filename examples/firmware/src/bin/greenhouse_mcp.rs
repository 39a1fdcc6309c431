//! The greenhouse's toolbox as an MCP server, with one message a line on the UART. Here the model is
//! the client's, so the firmware needs no HTTP and no provider.

#![no_std]
#![no_main]

#[expect(dead_code, reason = "only the toolbox is served")]
#[path = "greenhouse/service.rs"]
mod service;

use core::cell::RefCell;

use bespeak::Result;
use bespeak_mcp::server::{Request, Server};
use board::Uart;
use embedded_io::{Read, Write};

use service::Greenhouse;

/// A UART has no end, so the bridge sends this when its client has left.
const END_OF_TRANSMISSION: u8 = 4;

fn run() -> Result<()> {
    let mut uart = Uart::enable();
    let greenhouse = RefCell::new(Greenhouse {
        celsius: 31.0,
        vent_cm: 0.0,
        readings: 0,
    });
    let server = Server::new("greenhouse", "1.0.0", &greenhouse).with_json_only();

    let (mut line, mut buffer) = ([0; 1024], [0; 512]);
    while let Some(line) = read_line(&mut uart, &mut line) {
        server.handle_in(&mut buffer, Request::line(line), &mut |bytes: &[u8]| {
            let Ok(()) = uart.write_all(bytes);
            Ok(())
        })?;

        // Between messages, the state that the tools change is the main loop's.
        let mut greenhouse = greenhouse.borrow_mut();
        greenhouse.celsius = 31.0 - greenhouse.vent_cm / 10.0;
    }
    Ok(())
}

/// A line that is too long loses its end, and the server then answers that it is not JSON.
fn read_line<'a>(uart: &mut Uart, line: &'a mut [u8]) -> Option<&'a [u8]> {
    let mut len = 0;
    loop {
        let mut byte = [0];
        let Ok(_) = uart.read(&mut byte);
        match (byte, line.get_mut(len)) {
            ([END_OF_TRANSMISSION], _) => return None,
            ([b'\n'], _) => return line.get(..len),
            ([byte], Some(slot)) => (*slot, len) = (byte, len + 1),
            (_, None) => {}
        }
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    board::finish(run())
}
