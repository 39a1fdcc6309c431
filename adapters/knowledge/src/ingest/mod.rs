//! From files and texts to passages.

mod decode;
mod folder;
mod split;

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::{fs, io};

use bespeak::{Error, Result};
pub use folder::Folder;
pub(crate) use split::Splitter;

use crate::document::Body;
use crate::{Document, invalid};

impl Document {
    /// Plain text, to be split between paragraphs or sentences where it can be.
    pub fn text(id: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(id.into(), Body::Text(decode::tidy(text.as_ref())))
    }

    /// Markdown, to be split along its structure. Each passage opens with the headings above it.
    pub fn markdown(id: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(id.into(), Body::Markdown(decode::tidy(text.as_ref())))
    }

    /// Reads a file in UTF-8 or UTF-16: as Markdown if its name ends in `.md` or `.markdown`, and
    /// else as plain text. Its id is `path`, with `/` between the parts and without a leading `./`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| unreadable(path, cause))?;
        let text = decode::decode(bytes).map_err(|fault| {
            let path = path.display();
            invalid(format_args!("{path} {fault}; save it as UTF-8 text"))
        })?;
        if has_extension(path, MARKDOWN) {
            Ok(Self::markdown(id_of(path), text))
        } else {
            Ok(Self::text(id_of(path), text))
        }
    }
}

const MARKDOWN: &[&str] = &["md", "markdown"];
const PLAIN_TEXT: &[&str] = &["txt", "text"];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|e| extension.eq_ignore_ascii_case(e))
}

/// The same for `docs/a.md`, `./docs/a.md` and `docs//a.md`, so that each replaces the others.
fn id_of(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let path: PathBuf = parts.collect();
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    invalid(format_args!("cannot read {}: {cause}", path.display()))
}
