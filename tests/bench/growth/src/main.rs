//! `cargo run --release -p bespeak-growth [-- soak|tools|turns]`. It fails if growth is far from linear,
//! or memory is not flat.

mod cases;
mod meter;
mod previews;
mod soak;
mod templates;
mod tools;
mod turns;

use std::process::ExitCode;

use meter::measure;

const MB: usize = 1_000_000;

fn main() -> ExitCode {
    let passed = match std::env::args().nth(1).as_deref() {
        Some("soak") => soak::run(),
        Some("tools") => tools::run(),
        Some("turns") => turns::run(),
        _ => growth() & limits(),
    };
    if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn growth() -> bool {
    println!("| Input | CPU ms at 1 MB | at 10 MB | Peak MB at 1 MB | at 10 MB | Ends as |");
    println!("|---|--:|--:|--:|--:|---|");
    let mut is_linear = true;
    let all = [&cases::AWKWARD[..], &templates::CASES, &previews::CASES];
    for (name, prepare) in all.concat() {
        let [small, large] = [MB, 10 * MB].map(|size| measure(&prepare(size)));
        println!(
            "| {name} | {:.0} | {:.0} | {:.1} | {:.1} | {} |",
            small.millis, large.millis, small.megabytes, large.megabytes, large.outcome
        );
        // Quadratic growth would be a hundredfold. Buffers double, and small times are noisy.
        is_linear &= large.millis <= 30.0 * small.millis.max(2.0);
        is_linear &= large.megabytes <= 25.0 * small.megabytes.max(1.0);
    }
    is_linear
}

fn limits() -> bool {
    println!("\n| Past a limit | CPU ms | Peak MB | Ends as |\n|---|--:|--:|---|");
    let mut is_capped = true;
    for (name, prepare) in [&cases::ENDLESS[..], &templates::ENDLESS].concat() {
        let cost = measure(&prepare());
        println!(
            "| {name} | {:.0} | {:.1} | {} |",
            cost.millis, cost.megabytes, cost.outcome
        );
        is_capped &= cost.outcome != "Ok" && cost.megabytes < 200.0;
    }
    is_capped
}
