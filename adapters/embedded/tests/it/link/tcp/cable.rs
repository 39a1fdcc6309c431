//! Ethernet in memory, for both network stacks.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::Context;

use embassy_net::driver::{self, Driver};
use smoltcp::phy::{self, Device};
use smoltcp::time::Instant;

const LONGEST_FRAME: usize = 1514;

type Frames = Rc<RefCell<VecDeque<Vec<u8>>>>;

/// One end of the cable.
#[derive(Default)]
pub(super) struct Plug {
    incoming: Frames,
    outgoing: Frames,
}

pub(super) struct Received(Vec<u8>);

pub(super) struct Sender(Frames);

impl Plug {
    pub(super) fn other_end(&self) -> Self {
        Self {
            incoming: self.outgoing.clone(),
            outgoing: self.incoming.clone(),
        }
    }

    pub(super) fn next_frame(&self) -> Option<(Received, Sender)> {
        let frame = self.incoming.borrow_mut().pop_front()?;
        Some((Received(frame), Sender(self.outgoing.clone())))
    }
}

impl Device for Plug {
    type RxToken<'a> = Received;
    type TxToken<'a> = Sender;

    fn receive(&mut self, _: Instant) -> Option<(Received, Sender)> {
        self.next_frame()
    }

    fn transmit(&mut self, _: Instant) -> Option<Sender> {
        Some(Sender(self.outgoing.clone()))
    }

    fn capabilities(&self) -> phy::DeviceCapabilities {
        let mut capabilities = phy::DeviceCapabilities::default();
        capabilities.max_transmission_unit = LONGEST_FRAME;
        capabilities
    }
}

impl Driver for Plug {
    type RxToken<'a> = Received;
    type TxToken<'a> = Sender;

    fn receive(&mut self, _: &mut Context<'_>) -> Option<(Received, Sender)> {
        self.next_frame()
    }

    fn transmit(&mut self, _: &mut Context<'_>) -> Option<Sender> {
        Some(Sender(self.outgoing.clone()))
    }

    fn link_state(&mut self, _: &mut Context<'_>) -> driver::LinkState {
        driver::LinkState::Up
    }

    fn capabilities(&self) -> driver::Capabilities {
        let mut capabilities = driver::Capabilities::default();
        capabilities.max_transmission_unit = LONGEST_FRAME;
        capabilities
    }

    fn hardware_address(&self) -> driver::HardwareAddress {
        driver::HardwareAddress::Ethernet([2, 0, 0, 0, 0, super::BOARD.octets()[3]])
    }
}

impl phy::RxToken for Received {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl driver::RxToken for Received {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(mut self, read: F) -> R {
        read(&mut self.0)
    }
}

impl phy::TxToken for Sender {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        let mut frame = vec![0; len];
        let result = fill(&mut frame);
        self.0.borrow_mut().push_back(frame);
        result
    }
}

impl driver::TxToken for Sender {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        phy::TxToken::consume(self, len, fill)
    }
}
