//! The program, as it is run.

use std::process::{Command, Output};

fn run(arguments: &[&str]) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_lost-and-found"));
    program.args(arguments).output().unwrap()
}

#[test]
fn wrong_options_are_explained() {
    for (arguments, reason) in [
        (&["--modle"][..], "there is no option --modle"),
        (&["--model"], "--model needs a value"),
        (&["--model", "nobody:nothing"], "nobody"),
    ] {
        let output = run(arguments);
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && error.contains(reason),
            "{error}"
        );
    }
}

/// The smallest model gets much wrong, so this checks only that every message is answered.
#[cfg(feature = "local")]
#[test]
#[ignore = "needs a model; run tests/live/run"]
fn the_demo_plays_on_a_real_model() {
    let output = run(&["--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct"]);
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8_lossy(&output.stdout);
    assert_eq!(text.matches("\n  Intent::").count(), 3, "{text}");
    assert_eq!(text.matches("\nClerk: ").count(), 3, "{text}");
}
