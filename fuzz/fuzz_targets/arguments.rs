//! A tool call's arguments. Valid JSON reaches the tool as serde_json reads it, and no argument
//! ends the turn.

#![no_main]

use bespeak::testing::call_tool;
use bespeak_fuzz::{Everything, has_shape};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize, Serialize)]
struct Arguments {
    a: u8,
    b: Option<String>,
    d: Option<Everything>,
}

#[bespeak::tool]
fn echo(a: u8, b: Option<&str>, d: Option<Everything>) -> Arguments {
    Arguments {
        a,
        b: b.map(String::from),
        d,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let execution = call_tool(&EchoTool, "echo", text).unwrap();
    let (Ok(theirs), Ok(written)) = (
        serde_json::from_str::<Arguments>(text),
        serde_json::from_str::<Value>(text),
    ) else {
        return;
    };
    let theirs = serde_json::to_value(theirs).unwrap();
    let has_no_repeats = text.matches(':').count() == written.to_string().matches(':').count();
    if has_no_repeats && has_shape(&written, &theirs, 24) {
        assert!(execution.succeeded(), "{}", execution.result());
        let ours: Arguments = serde_json::from_str(execution.result()).unwrap();
        assert_eq!(serde_json::to_value(ours).unwrap(), theirs);
    }
});
