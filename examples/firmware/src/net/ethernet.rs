//! The LAN9118 network card, as far as QEMU needs it to be driven.

use core::task::Context;

use embassy_net::driver::{Capabilities, Driver, HardwareAddress, LinkState, RxToken, TxToken};

use crate::devices::Register;

const RECEIVED_DATA: Register = Register(0x4020_0000);
const DATA_TO_SEND: Register = Register(0x4020_0020);
const RECEIVED_STATUS: Register = Register(0x4020_0040);
const SEND_CONFIG: Register = Register(0x4020_0070);
const RECEIVED_COUNTS: Register = Register(0x4020_007C);
const MAC_COMMAND: Register = Register(0x4020_00A4);
const MAC_DATA: Register = Register(0x4020_00A8);

const SEND_AND_DROP_STATUS: u32 = 0b110;
const WRITE_MAC_CONTROL: u32 = 0x8000_0001;
const SEND_AND_RECEIVE: u32 = 0b1100;
const WHOLE_FRAME: u32 = 0x3000;

/// What QEMU gives its first card.
const ADDRESS: [u8; 6] = [0x52, 0x54, 0, 0x12, 0x34, 0x56];
const LONGEST_FRAME: usize = 1514;
const CHECKSUM_LEN: usize = 4;

pub struct Ethernet(());

/// A frame of this length that waits in the card.
pub struct Received(usize);

pub struct Sender(());

impl Ethernet {
    pub fn enable() -> Self {
        SEND_CONFIG.set(SEND_AND_DROP_STATUS);
        MAC_DATA.set(SEND_AND_RECEIVE);
        MAC_COMMAND.set(WRITE_MAC_CONTROL);
        Self(())
    }
}

impl Driver for Ethernet {
    type RxToken<'a> = Received;
    type TxToken<'a> = Sender;

    fn receive(&mut self, context: &mut Context<'_>) -> Option<(Received, Sender)> {
        if RECEIVED_COUNTS.get() >> 16 & 0xFF == 0 {
            // In place of an interrupt, look again at the next tick.
            embassy_time_driver::schedule_wake(0, context.waker());
            return None;
        }
        let len = RECEIVED_STATUS.get() >> 16 & 0x3FFF;
        Some((Received(len as usize), Sender(())))
    }

    fn transmit(&mut self, _: &mut Context<'_>) -> Option<Sender> {
        Some(Sender(()))
    }

    fn link_state(&mut self, _: &mut Context<'_>) -> LinkState {
        LinkState::Up
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.max_transmission_unit = LONGEST_FRAME;
        capabilities
    }

    fn hardware_address(&self) -> HardwareAddress {
        HardwareAddress::Ethernet(ADDRESS)
    }
}

impl RxToken for Received {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, read: F) -> R {
        let mut words = [[0; 4]; (LONGEST_FRAME + CHECKSUM_LEN).div_ceil(4)];
        for word in &mut words[..self.0.div_ceil(4)] {
            *word = RECEIVED_DATA.get().to_le_bytes();
        }
        read(&mut words.as_flattened_mut()[..self.0 - CHECKSUM_LEN])
    }
}

impl TxToken for Sender {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        let mut words = [[0; 4]; LONGEST_FRAME.div_ceil(4)];
        let result = fill(&mut words.as_flattened_mut()[..len]);
        DATA_TO_SEND.set(WHOLE_FRAME | len as u32);
        DATA_TO_SEND.set(len as u32);
        for &word in &words[..len.div_ceil(4)] {
            DATA_TO_SEND.set(u32::from_le_bytes(word));
        }
        result
    }
}
