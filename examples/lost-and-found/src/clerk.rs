//! Everything that the model is asked.

use bespeak::memory::Flow;
use bespeak::{Outcome, Result, service};

use crate::report::{Details, Intent};

#[service]
#[system(file = "prompts/clerk.txt")]
pub trait Clerk {
    #[system(file = "prompts/intent.txt")]
    #[examples(INTENTS)]
    #[no_tools]
    fn intent(&self, message: &str) -> Result<Intent>;

    #[system(file = "prompts/details.txt")]
    #[examples(worked_details())]
    #[no_tools]
    fn details(&self, message: &str) -> Result<Details>;

    #[user(file = "prompts/reply.txt")]
    #[examples(REPLIES)]
    #[no_tools]
    fn reply(&self, message: &str, task: &str) -> Result<String>;

    #[user(file = "prompts/search.txt")]
    #[tools("search_shelf")]
    fn search(&self, message: &str, thing: &str) -> Result<Outcome<String>>;

    #[tools("read_history")]
    fn chat(&self, #[memory_id] flow: &Flow, message: &str) -> Result<Outcome<String>>;
}

const INTENTS: [(&str, Intent); 10] = [
    ("我捡到一把钥匙。", Intent::Found),
    ("你好！", Intent::Other),
    ("我的帽子不见了。", Intent::Lost),
    ("Somebody left this hat on the bus.", Intent::Found),
    ("I left my keys at the kiosk.", Intent::Lost),
    ("Hello, what time is it?", Intent::Other),
    (
        "Do you have a red wallet? I had it this morning.",
        Intent::Lost,
    ),
    ("This camera was under a chair.", Intent::Found),
    ("Sure, it's 030 1234567.", Intent::Other),
    (
        "My bag isn't there any more. Please phone 555-0100.",
        Intent::Lost,
    ),
];

// A small model tends to fill every field, so half of these name no place.
// An empty text stands for `None`.
const DETAILS: [(&str, [&str; 4]); 11] = [
    (
        "I left my red wallet at the kiosk, call 555-0100.",
        ["wallet", "red", "at the kiosk", "555-0100"],
    ),
    (
        "I don't know where my green hat is.",
        ["hat", "green", "", ""],
    ),
    (
        "This camera was under a chair.",
        ["camera", "", "under a chair", ""],
    ),
    ("我的手套不见了。", ["手套", "", "", ""]),
    ("Sure, it's 030 1234567.", ["", "", "", "030 1234567"]),
    (
        "Somebody dropped this belt a while ago, please take it.",
        ["belt", "", "", ""],
    ),
    (
        "Perdi a minha mala azul no autocarro.",
        ["mala", "azul", "no autocarro", ""],
    ),
    (
        "ive been hunting for my blak notbook all day",
        ["notbook", "blak", "", ""],
    ),
    ("我在门口捡到一把黑色钥匙。", ["钥匙", "黑色", "在门口", ""]),
    ("The footbridge.", ["", "", "the footbridge", ""]),
    (
        "My keys are gone and I'm late for school.",
        ["keys", "", "", ""],
    ),
];

fn worked_details() -> [(&'static str, Details); DETAILS.len()] {
    DETAILS.map(|(message, fields)| {
        let [item, colour, place, phone] =
            fields.map(|text| (!text.is_empty()).then(|| text.into()));
        let details = Details {
            item,
            colour,
            place,
            phone,
        };
        (message, details)
    })
}

// These are all in English: after one in Chinese, a small model answers everybody in Chinese.
const REPLIES: [((&str, &str), &str); 3] = [
    (
        ("My keys are gone.", "Ask for their phone number."),
        "I'm sorry about your keys. What is your phone number?",
    ),
    (
        (
            "This hat was on the bus.",
            "Thank them. The hat is registered as number 12.",
        ),
        "Thank you! The hat is registered as number 12.",
    ),
    (
        ("I picked up a bag.", "Ask where they found it."),
        "That is kind of you. Where did you find the bag?",
    ),
];
