//! Counts handshakes, and times how long any task keeps the others waiting. A product leaves this out.

use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use bespeak_embedded::AsyncLink;
use bespeak_providers::transport::Url;
use cortex_m_semihosting::hprintln;
use embassy_time::{Instant, Timer};

pub static HANDSHAKES: AtomicU32 = AtomicU32::new(0);
pub static LONGEST_HANDSHAKE_STALL_MS: AtomicU32 = AtomicU32::new(0);
pub static LONGEST_OTHER_STALL_MS: AtomicU32 = AtomicU32::new(0);

static IS_SHAKING_HANDS: AtomicBool = AtomicBool::new(false);
static LAST_LAP_MS: AtomicU32 = AtomicU32::new(0);

#[embassy_executor::task]
pub async fn watch() -> ! {
    loop {
        Timer::after_millis(1).await;
        lap();
    }
}

/// Takes all the time since the last lap as one stall.
pub fn lap() {
    let now = Instant::now().as_millis() as u32;
    let longest = match IS_SHAKING_HANDS.load(Relaxed) {
        true => &LONGEST_HANDSHAKE_STALL_MS,
        false => &LONGEST_OTHER_STALL_MS,
    };
    longest.fetch_max(now - LAST_LAP_MS.swap(now, Relaxed), Relaxed);
}

/// A link that tells the meter when it connects. It prints why it could not, which terse errors would drop.
pub struct Metered<L>(pub L);

impl<L: AsyncLink> AsyncLink for Metered<L> {
    type Stream<'a>
        = L::Stream<'a>
    where
        Self: 'a;

    type Error = L::Error;

    async fn open(&mut self, url: Url<'_>) -> Result<L::Stream<'_>, L::Error> {
        HANDSHAKES.fetch_add(1, Relaxed);
        lap();
        IS_SHAKING_HANDS.store(true, Relaxed);
        let stream = self.0.open(url).await;
        lap();
        IS_SHAKING_HANDS.store(false, Relaxed);
        stream.inspect_err(|error| hprintln!("refused {}: {}", url.authority(), error))
    }

    fn resume(&mut self) -> Option<L::Stream<'_>> {
        self.0.resume()
    }

    fn close(&mut self) {
        self.0.close();
    }

    fn is_encrypted(&self) -> bool {
        self.0.is_encrypted()
    }
}
