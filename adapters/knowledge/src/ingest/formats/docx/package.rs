//! The archive, and the XML in it.

use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::ingest::formats::Budget;
use crate::ingest::read::Fault;

/// How the older container of Office starts. Word still uses it for a file with a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

/// Word nests a few dozen elements. The limit keeps what is held for open ones small.
const MOST_DEPTH: usize = 1000;

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    budget: &'a Budget,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8], budget: &'a Budget) -> Result<Self, Fault> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err(Fault::EncryptedOrOld);
        }
        let archive = ZipArchive::new(Cursor::new(bytes));
        let archive = archive.map_err(|_| Fault::damaged("it is not a whole zip archive"))?;
        Ok(Self { archive, budget })
    }

    /// The name of the part that holds the text, which is not the same in all files.
    pub(super) fn main_part(&mut self) -> Result<String, Fault> {
        let mut name = String::from("word/document.xml");
        walk(&self.optional_part("_rels/.rels")?, |node| {
            if let Node::Open("Relationship", element) = node
                && let (Some(kind), Some(target)) = (element.get("Type"), element.get("Target"))
                && kind.ends_with("/officeDocument")
            {
                name = target;
            }
            Ok(())
        })?;
        Ok(name)
    }

    pub(super) fn part(&mut self, name: &str) -> Result<String, Fault> {
        match self.optional_part(name)? {
            xml if xml.is_empty() => Err(Fault::damaged(format_args!("it has no {name}"))),
            xml => Ok(xml),
        }
    }

    /// Empty if there is no such part.
    pub(super) fn optional_part(&mut self, name: &str) -> Result<String, Fault> {
        let name = name.trim_start_matches('/');
        let damaged = |cause: &dyn ToString| {
            Fault::damaged(format_args!(
                "{name} cannot be unpacked ({})",
                cause.to_string()
            ))
        };
        let part = match self.archive.by_name(name) {
            Ok(part) => part,
            Err(ZipError::FileNotFound) => return Ok(String::new()),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                return Err(Fault::Encrypted);
            }
            Err(cause) => return Err(damaged(&cause)),
        };
        if part.size() > self.budget.left() as u64 {
            return Err(Budget::SPENT);
        }
        // The size that an archive states can be a lie.
        let mut bytes = Vec::new();
        let mut part = part.take((self.budget.left() as u64).saturating_add(1));
        let unpacked = part.read_to_end(&mut bytes);
        self.budget.spend(bytes.len())?;
        unpacked.map_err(|cause| damaged(&cause))?;
        match UTF_8.decode(&bytes) {
            (xml, _, false) => Ok(xml.into()),
            _ => Err(damaged(&"it is not Unicode text")),
        }
    }
}

/// A step through XML. Names have no prefix, since strict and transitional files bind different ones.
pub(super) enum Node<'a> {
    Open(&'a str, Element<'a>),
    Close(&'a str),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(&'a BytesStart<'a>);

impl Element<'_> {
    pub(super) fn get(self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let mut attributes = attributes.with_checks(false).map_while(Result::ok);
        let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?;
        Some(quick_xml::escape::unescape(&found.value).ok()?.into())
    }

    /// The attribute that most elements keep their one value in.
    pub(super) fn value(self) -> Option<String> {
        self.get("val")
    }

    pub(super) fn number(self) -> Option<usize> {
        self.value()?.parse().ok()
    }
}

pub(super) fn walk(
    xml: &str,
    mut visit: impl FnMut(Node<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let malformed = |cause| Fault::damaged(format_args!("its XML is not well formed ({cause})"));
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0usize;
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(_) if depth == MOST_DEPTH => {
                let cause = format_args!("its XML is nested more than {MOST_DEPTH} deep");
                return Err(Fault::damaged(cause));
            }
            Event::Start(element) => {
                depth += 1;
                visit(Node::Open(element.local_name().as_ref(), Element(&element)))?;
            }
            Event::End(element) => {
                depth -= 1;
                visit(Node::Close(element.local_name().as_ref()))?;
            }
            Event::Text(text) => visit(Node::Text(&text))?,
            Event::CData(text) => visit(Node::Text(&text))?,
            Event::GeneralRef(name) => {
                let mut buffer = [0; 4];
                let text = match name.resolve_char_ref().map_err(malformed)? {
                    Some(character) => Some(&*character.encode_utf8(&mut buffer)),
                    None => resolve_predefined_entity(&name),
                };
                let unknown = || Fault::damaged("its XML uses an entity of its own");
                visit(Node::Text(text.ok_or_else(unknown)?))?;
            }
            Event::Eof if depth > 0 => return Err(Fault::damaged("its XML is cut off")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
