//! The numbers of lists and headings. They are not in the text, yet people ask for "clause 4.2".

use std::collections::HashMap;

use super::package::{Node, walk};
use crate::ingest::read::Fault;

const LEVELS: usize = 9;

/// A pattern is a few characters. A longer one would be repeated for each paragraph.
const MOST_PATTERN_BYTES: usize = 100;

#[derive(Default)]
pub(super) struct Numbering {
    /// Lists that share a definition count on from each other.
    definitions: HashMap<usize, [Level; LEVELS]>,
    lists: HashMap<usize, List>,
}

#[derive(Default)]
struct List {
    definition: usize,
    /// The levels that start anew when the list is first used, each with its number.
    restarts: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Level {
    /// Such as `%1.%2)`, where `%1` stands for the number of the first level.
    pattern: String,
    format: String,
    start: usize,
    /// The number of its latest paragraph.
    current: Option<usize>,
}

impl Numbering {
    pub(super) fn read(xml: &str) -> Result<Self, Fault> {
        let mut all = Self::default();
        let (mut definition, mut list, mut level) = (None, None, 0);
        walk(xml, |node| {
            let Node::Open(name, element) = node else {
                return Ok(());
            };
            let id = |name| element.get(name).and_then(|id| id.parse::<usize>().ok());
            match name {
                "abstractNum" => (definition, list) = (id("abstractNumId"), None),
                "num" => (definition, list) = (None, id("numId")),
                "lvl" | "lvlOverride" => level = id("ilvl").unwrap_or(0).min(LEVELS - 1),
                _ => {}
            }
            let Some(value) = element.value() else {
                return Ok(());
            };
            if let Some(id) = definition {
                all.definitions.entry(id).or_default()[level].set(name, value);
            } else if let (Some(id), Ok(number)) = (list, value.parse()) {
                let list = all.lists.entry(id).or_default();
                match name {
                    "abstractNumId" => list.definition = number,
                    "startOverride" => list.restarts.push((level, number)),
                    _ => {}
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// Counts a paragraph, and gives what stands before it: a number, or a dash for any bullet.
    pub(super) fn next(&mut self, list: usize, level: usize) -> Option<String> {
        let list = self.lists.get_mut(&list)?;
        let levels = self.definitions.get_mut(&list.definition)?;
        for (level, start) in list.restarts.drain(..) {
            (levels[level].start, levels[level].current) = (start, None);
        }
        let (own, deeper) = levels.get_mut(level..)?.split_first_mut()?;
        own.current = Some(own.current.map_or(own.start, |n| n.saturating_add(1)));
        deeper.iter_mut().for_each(|level| level.current = None);
        if own.format == "bullet" {
            return Some("-".into());
        }
        let mut marker = own.pattern.clone();
        for (place, level) in (1..).zip(levels.iter()) {
            marker = marker.replace(&format!("%{place}"), &level.number());
        }
        (!marker.trim().is_empty()).then_some(marker)
    }
}

impl Level {
    fn set(&mut self, name: &str, value: String) {
        match name {
            "start" => self.start = value.parse().unwrap_or(1),
            "numFmt" => self.format = value,
            "lvlText" if value.len() <= MOST_PATTERN_BYTES => self.pattern = value,
            _ => {}
        }
    }

    /// A format that is not known here, or a number too large for it, is written in digits.
    fn number(&self) -> String {
        let number = self.current.unwrap_or(self.start);
        match (self.format.as_str(), number) {
            ("none", _) => String::new(),
            ("lowerLetter", 1..=260) => letters(number),
            ("upperLetter", 1..=260) => letters(number).to_uppercase(),
            ("lowerRoman", 1..100) => roman(number),
            ("upperRoman", 1..100) => roman(number).to_uppercase(),
            _ => number.to_string(),
        }
    }
}

/// After `z`, Word goes on with `aa` and `bb`.
fn letters(number: usize) -> String {
    let letter = char::from(b'a' + ((number - 1) % 26) as u8);
    letter.to_string().repeat(number.div_ceil(26))
}

fn roman(number: usize) -> String {
    const TENS: [&str; 10] = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"];
    const ONES: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    [TENS[number / 10], ONES[number % 10]].concat()
}
