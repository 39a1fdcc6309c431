//! What a visitor tells the desk, and the report that grows from it.

use bespeak::Describe;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, Describe)]
pub enum Intent {
    /// The visitor is missing something, or asks whether it has turned up.
    Lost,
    /// The visitor brings somebody else's thing.
    Found,
    /// No lost or found thing is mentioned.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, Describe)]
pub struct Details {
    /// What the thing is
    pub item: Option<String>,
    /// Its colour
    pub colour: Option<String>,
    /// The room, vehicle or spot where it was
    pub place: Option<String>,
    /// The visitor's phone number
    pub phone: Option<String>,
}

impl Details {
    /// Keeps only what `message` really says. Models invent colours and phone numbers.
    pub fn typed_in(self, message: &str) -> Self {
        let text = message.to_lowercase();
        let typed = |words: Option<String>| {
            let words = words?.trim().to_lowercase();
            (!words.is_empty() && text.contains(&words)).then_some(words)
        };
        Self {
            item: typed(self.item),
            colour: typed(self.colour),
            place: typed(self.place),
            phone: self.phone.and_then(|phone| find_phone(&phone, message)),
        }
    }

    /// Such as "black umbrella".
    pub fn thing(&self) -> String {
        let words = [self.colour.as_deref(), self.item.as_deref()];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// The part of `message` that has the digits of `phone`, as the visitor wrote it.
fn find_phone(phone: &str, message: &str) -> Option<String> {
    let digits: Vec<char> = phone.chars().filter(|c| c.is_numeric()).collect();
    let starts = message
        .char_indices()
        .map(|(start, _)| message.split_at(start));
    starts
        .filter(|(before, _)| digits.len() >= 6 && !before.ends_with(char::is_numeric))
        .filter(|(_, text)| !text.starts_with([' ', '-', '.', '/', ')']))
        .find_map(|(_, text)| {
            let mut rest = text;
            for digit in &digits {
                let separators = [' ', '-', '.', '/', '(', ')', '+'];
                rest = rest.trim_start_matches(separators).strip_prefix(*digit)?;
            }
            let typed = &text[..text.len() - rest.len()];
            (!rest.starts_with(char::is_numeric)).then(|| typed.to_owned())
        })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// Given when it is first stored.
    pub number: Option<i64>,
    /// Whether the thing was lost, rather than found.
    pub lost: bool,
    pub details: Details,
}

impl Report {
    /// The report that a message continues or begins; `None` if it is only talk.
    pub fn after(open: Option<Self>, intent: Intent, new: Details) -> Option<Self> {
        if let Some(mut report) = open {
            let old = report.details;
            let other_thing = matches!((&old.item, &new.item), (Some(a), Some(b)) if a != b);
            if new != Details::default() && (!other_thing || intent == Intent::Other) {
                report.details = Details {
                    item: old.item.or(new.item),
                    colour: new.colour.or(old.colour),
                    place: new.place.or(old.place),
                    phone: new.phone.or(old.phone),
                };
                return Some(report);
            }
        }
        (intent != Intent::Other).then_some(Self {
            number: None,
            lost: intent == Intent::Lost,
            details: new,
        })
    }

    /// What the clerk has yet to ask.
    pub fn question(&self) -> Option<&'static str> {
        match (self.lost, &self.details) {
            (_, Details { item: None, .. }) => Some("Ask what the thing is."),
            (true, Details { phone: None, .. }) => Some("Ask for their phone number."),
            (false, Details { place: None, .. }) => Some("Ask where they found it."),
            _ => None,
        }
    }
}
