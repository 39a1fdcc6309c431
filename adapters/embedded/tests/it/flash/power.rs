//! The power fails at every byte of every write and erase.

use bespeak::Result;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::chip::{Chip, Tear};
use super::{History, Small, open, said, say};

const IDS: [&str; 2] = ["a", "b"];

#[derive(Clone, Debug)]
enum Step {
    Say(usize, String),
    Clear(usize),
}

/// What each conversation would hold in flash without bounds.
type Ledger = [Vec<String>; 2];

impl Step {
    fn run<const R: usize, const W: usize, const E: usize>(
        &self,
        history: &History<Chip<R, W, E>>,
    ) -> Result<()> {
        match self {
            Self::Say(id, text) => say(history, IDS[*id], text),
            Self::Clear(id) => history.clear(IDS[*id]),
        }
    }

    fn applied_to(&self, ledger: &Ledger) -> Ledger {
        let mut ledger = ledger.clone();
        match self {
            Self::Say(id, text) => ledger[*id].push(text.clone()),
            Self::Clear(id) => ledger[*id].clear(),
        }
        ledger
    }
}

fn read<const R: usize, const W: usize, const E: usize>(chip: &Chip<R, W, E>) -> Ledger {
    let history = open(chip);
    IDS.map(|id| said(&history, id))
}

fn ends_with(whole: &Ledger, end: &Ledger) -> bool {
    whole
        .iter()
        .zip(end)
        .all(|(whole, end)| whole.ends_with(end))
}

/// Interrupts each of `steps` at each byte, going round the region more than once.
fn cut_everywhere<const R: usize, const W: usize, const E: usize>(
    chip: Chip<R, W, E>,
    steps: usize,
) {
    for number in 0..steps {
        let step = match number % 7 {
            5 => Step::Clear(1),
            // Some records span two or three pages.
            _ => Step::Say(
                number % 2,
                format!("{number}{}", "·".repeat(number * 37 % 130)),
            ),
        };
        let (start, before) = (chip.twin(), read(&chip));
        step.run(&open(&chip)).unwrap();
        let after = read(&chip);
        assert!(ends_with(&step.applied_to(&before), &after));

        // Without the step, flash must hold at least the turns that the step would have left alone.
        let mut spared = after.clone();
        match &step {
            Step::Say(id, text) => assert_eq!(spared[*id].pop().as_ref(), Some(text)),
            Step::Clear(id) => assert!(spared[*id].is_empty()),
        }
        let work = chip.cells().work - start.cells().work;
        for (byte, tear) in (0..work).flat_map(|byte| Tear::ALL.map(|tear| (byte, tear))) {
            let torn = start.twin();
            torn.cut_after(byte, tear);
            step.run(&open(&torn)).unwrap_err();

            let found = read(&torn);
            assert!(
                found == after || ends_with(&before, &found) && ends_with(&found, &spared),
                "step {number}, cut at byte {byte}, {tear:?}: {found:?}"
            );
            let next = Step::Say(0, "next".into());
            next.run(&open(&torn)).unwrap();
            let last = read(&torn);
            assert!(!last[0].is_empty() && ends_with(&next.applied_to(&found), &last));
        }
    }
    assert!(chip.cells().erasures[0] > 1, "the log went round");
}

#[test]
fn with_words_of_four_bytes() {
    cut_everywhere(Small::blank(1024), 10);
}

#[test]
fn with_single_bytes() {
    cut_everywhere(Chip::<1, 1, 256>::blank(768), 7);
}

#[test]
fn with_wide_words_and_several_erase_blocks_to_a_page() {
    cut_everywhere(Chip::<4, 32, 64>::blank(1024), 7);
}

#[test]
fn failing_again_and_again_costs_no_more_history() {
    let chip = Small::blank(2048);
    say(&open(&chip), "a", "precious").unwrap();
    for byte in 0..800 {
        chip.cut_after(byte, Tear::Scattered);
        say(&open(&chip), "b", &"x".repeat(600)).unwrap_err();
        assert_eq!(read(&chip), [vec!["precious"], vec![]]);
    }
}

#[test]
fn the_largest_words_work() {
    let chip = Chip::<16, 512, 512>::blank(3 * 4096);
    for number in 0..20 {
        say(&open(&chip), "a", &number.to_string()).unwrap();
    }
    assert!(read(&chip)[0].ends_with(&["17", "18", "19"].map(String::from)));
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => (0..2usize, "[a-z]{8,300}").prop_map(|(id, text)| Step::Say(id, text)),
        1 => (0..2usize).prop_map(Step::Clear),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    /// A failure is followed by a restart, or else it was a passing fault and the store goes on.
    #[test]
    fn any_series_of_failures_leaves_whole_turns_in_order(
        steps in prop::collection::vec((step(), 0..1500usize, 0..3usize, any::<bool>()), 40),
    ) {
        let chip = Small::blank(1280);
        let mut history = open(&chip);
        let mut ledger = Ledger::default();
        for (step, byte, tear, restarts) in steps {
            chip.cut_after(byte, Tear::ALL[tear]);
            let is_done = step.run(&history).is_ok();
            chip.cancel_cut();
            if restarts {
                history = open(&chip);
            }
            let found = IDS.map(|id| said(&history, id));
            let with_step = step.applied_to(&ledger);
            if is_done || restarts && !ends_with(&ledger, &found) {
                prop_assert!(ends_with(&with_step, &found));
                prop_assert!(!matches!(step, Step::Say(id, _) if found[id].is_empty()));
            } else {
                prop_assert!(ends_with(&ledger, &found));
            }
            ledger = found;
            if !is_done && !restarts {
                // Settles whether a write that reported failure is in flash after all.
                say(&history, "c", "").unwrap();
            }
        }
    }
}
