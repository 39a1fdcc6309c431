//! Flash that an earlier release wrote must open in every later one. Never change an image: add one.

use bespeak::message::{Message, ToolCall};
use crc::{CRC_32_ISO_HDLC, Crc};
use insta::assert_snapshot;

use super::chip::Tear;
use super::{Small, open, open_error, said, say};

const VERSION_1: &[u8] = include_bytes!("../../fixtures/flash-v1.bin");

fn tool_turn() -> [Message; 4] {
    let call = ToolCall::new("call_1", "set_vent", r#"{"percent":37.5}"#);
    [
        Message::user("It is 31 °C."),
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, "37.5"),
        Message::assistant("The vent is open."),
    ]
}

/// A log that has gone round, with a cleared conversation, a record across pages, and a torn end.
fn write_image() -> Vec<u8> {
    let chip = Small::blank(1024);
    let history = open(&chip);
    for number in 0..14 {
        say(&history, "count", &number.to_string()).unwrap();
    }
    say(&history, "cleared", "forget this").unwrap();
    history.seed("greenhouse", &tool_turn()).unwrap();
    history.clear("cleared").unwrap();
    chip.cut_after(30, Tear::InOrder);
    say(&history, "count", "torn").unwrap_err();
    chip.cells().bytes.clone()
}

#[test]
fn version_1_opens_and_takes_more_turns() {
    let chip = Small::holding(VERSION_1.into());
    let history = open(&chip);
    assert_eq!(history.messages("greenhouse").unwrap(), tool_turn());
    assert_eq!(said(&history, "cleared"), [""; 0]);
    assert_snapshot!(said(&history, "count").join(" "), @"8 9 10 11 12 13");

    say(&history, "count", "14").unwrap();
    assert!(said(&open(&chip), "count").ends_with(&["13", "14"].map(String::from)));
}

#[test]
fn this_release_writes_version_1() {
    assert!(write_image() == VERSION_1);
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    let mut image = VERSION_1.to_vec();
    image[4] = 2;
    mend_first_header(&mut image);
    let chip = Small::holding(image);
    assert_snapshot!(
        open_error(&chip, chip.whole()),
        @"Store: the flash holds history of format version 2, which needs a newer bespeak"
    );
    assert_eq!(chip.cells().work, 0);
}

#[test]
fn a_header_that_misplaces_its_first_record_loses_no_later_turn() {
    let chip = Small::blank(1024);
    say(&open(&chip), "a", "old").unwrap();
    let mut image = chip.cells().bytes.clone();
    image[28..36].copy_from_slice(&[0, 0, 0, 0, 4, 0, 0, 0]);
    mend_first_header(&mut image);
    let chip = Small::holding(image);
    say(&open(&chip), "a", "new").unwrap();
    assert_eq!(said(&open(&chip), "a"), ["old", "new"]);
}

fn mend_first_header(image: &mut [u8]) {
    let crc = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&image[..36]);
    image[36..40].copy_from_slice(&crc.to_le_bytes());
}
