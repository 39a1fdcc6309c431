//! Measurements, for `cargo bench`.

use std::time::{Duration, Instant};

use crate::{Place, exchange};

/// Times loading the default window at 1,000 and at 100,000 stored messages.
///
/// # Panics
///
/// If the larger takes more than twice as long.
pub fn window<P: Place>() {
    let turn = exchange(&"I left a red umbrella on the 8:15 to the harbour. ".repeat(4));
    let places = [P::create(), P::create()];
    let memories = places.each_ref().map(P::memory);
    for (memory, messages) in memories.iter().zip([1_000, 100_000]) {
        let started = Instant::now();
        let turns = messages / 2;
        (0..turns).for_each(|_| memory.seed("ada", &turn).unwrap());
        println!(
            "append, up to {messages} messages: {:.0?} a turn",
            started.elapsed() / turns
        );
    }
    let [small, large] = medians(2_001, |size, _| {
        assert_eq!(memories[size].messages("ada").unwrap().len(), 20);
    });
    let growth = large.div_duration_f64(small);
    println!("window of 20: {small:.0?} at 1,000 messages, {large:.0?} at 100,000 ({growth:.2}x)");
    assert!(growth <= 2.0, "the window grows with the conversation");
}

/// The median times of `run(0, round)` and `run(1, round)`. They take turns, so noise meets both.
pub fn medians(rounds: usize, mut run: impl FnMut(usize, usize)) -> [Duration; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for (case, times) in times.iter_mut().enumerate() {
            let started = Instant::now();
            run(case, round);
            times.push(started.elapsed());
        }
    }
    times.map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}
