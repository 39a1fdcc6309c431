//! Embassy's clock, which counts SysTick's interrupts.

use core::cell::RefCell;
use core::task::Waker;

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use embassy_time_driver::{Driver, TICK_HZ};
use embassy_time_queue_utils::Queue;

const PROCESSOR_HZ: u64 = 25_000_000;

struct Clock(Mutex<RefCell<(u64, Queue)>>);

embassy_time_driver::time_driver_impl!(
    static CLOCK: Clock = Clock(Mutex::new(RefCell::new((0, Queue::new()))))
);

impl Clock {
    fn with<T>(&self, work: impl FnOnce(&mut u64, &mut Queue) -> T) -> T {
        interrupt::free(|section| {
            let (now, timers) = &mut *self.0.borrow(section).borrow_mut();
            work(now, timers)
        })
    }
}

impl Driver for Clock {
    fn now(&self) -> u64 {
        self.with(|now, _| *now)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        self.with(|_, timers| timers.schedule_wake(at, waker));
    }
}

pub fn start_clock(mut timer: SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload((PROCESSOR_HZ / TICK_HZ - 1) as u32);
    timer.enable_interrupt();
    timer.enable_counter();
}

#[cortex_m_rt::exception]
fn SysTick() {
    CLOCK.with(|now, timers| {
        *now += 1;
        timers.next_expiration(*now);
    });
}
