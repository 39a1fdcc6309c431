//! Measurements, for `cargo bench`.

use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bespeak_knowledge::{Document, Filter, Knowledge};
use fastrand::Rng;

use crate::knowledge::FnEmbedder;
use crate::{Place, exchange};

/// The time since some fixed moment.
pub type Clock = fn() -> Duration;

/// The clock for work that a server does.
pub fn wall_time() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// The clock for work in this thread, which other programs do not disturb.
pub fn cpu_time() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}

/// Times loading the default window at 1,000 and at 100,000 stored messages.
///
/// So many durable appends would take minutes. Instead `repeat` copies the one turn that a place
/// holds, which is of the conversation `ada`, until it holds the given number.
///
/// # Panics
///
/// If the larger takes more than twice as long.
pub fn window<P: Place>(repeat: impl Fn(&P, u32)) {
    let turn = exchange(&"I left a red umbrella on the 8:15 to the harbour. ".repeat(4));
    let places = [P::create(), P::create()];
    let memories = places.each_ref().map(P::memory);
    for ((place, memory), messages) in places.iter().zip(&memories).zip([1_000, 100_000]) {
        memory.seed("ada", &turn).unwrap();
        repeat(place, messages / 2);
        assert_eq!(memory.all_messages("ada").unwrap().len(), messages as usize);
    }
    let [small, large] = medians(2_001, wall_time, |size, _| {
        assert_eq!(memories[size].messages("ada").unwrap().len(), 20);
    });
    let growth = large.div_duration_f64(small);
    println!("window of 20: {small:.0?} at 1,000 messages, {large:.0?} at 100,000 ({growth:.2}x)");
    assert!(growth <= 2.0, "the window grows with the conversation");
}

/// Vectors of 384 numbers, which depend on the text and mean nothing.
pub const NOISE: FnEmbedder = FnEmbedder("noise", |text| {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    let mut random = Rng::with_seed(hasher.finish());
    (0..384).map(|_| random.f32() - 0.5).collect()
});

/// `count` of 50,000 words, as unevenly as in a language, and without the `skipped` commonest.
pub fn words(random: &mut Rng, count: usize, skipped: u16) -> String {
    let first = f64::from(skipped) + 1.0;
    let mut rank = || first * (50_000.0 / first).powf(random.f64());
    (0..count).map(|_| format!("w{} ", rank() as u32)).collect()
}

/// Adds 10,000 passages of 80 words to the first, and 100,000 to the second.
pub fn fill(bases: &[Knowledge; 2]) {
    let mut random = Rng::with_seed(1);
    for (knowledge, passages) in bases.iter().zip([10_000, 100_000]) {
        let started = Instant::now();
        for id in 0..passages / 50 {
            let texts = (0..50).map(|_| words(&mut random, 80, 0));
            knowledge
                .add(&Document::from_passages(id.to_string(), texts))
                .unwrap();
        }
        println!("adding {passages} passages: {:.1?}", started.elapsed());
    }
}

/// Times the same questions on both knowledge bases of [`fill`].
pub fn search(
    label: &str,
    bases: &[Knowledge; 2],
    clock: Clock,
    question: impl Fn(&mut Rng) -> String,
) {
    let [small, large] = medians(51, clock, |size, round| {
        let question = question(&mut Rng::with_seed(round as u64 + 2));
        assert!(
            !bases[size]
                .search(&question, &Filter::new())
                .unwrap()
                .is_empty()
        );
    });
    let growth = large.div_duration_f64(small);
    println!("{label}: {small:.1?} at 10,000 passages, {large:.1?} at 100,000 ({growth:.1}x)");
}

/// The median times of `run(0, round)` and `run(1, round)`. They take turns, so noise meets both.
fn medians(rounds: usize, clock: Clock, mut run: impl FnMut(usize, usize)) -> [Duration; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for (case, times) in times.iter_mut().enumerate() {
            let started = clock();
            run(case, round);
            times.push(clock() - started);
        }
    }
    times.map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}
