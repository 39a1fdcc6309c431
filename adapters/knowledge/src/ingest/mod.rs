//! From files and texts to passages.

mod folder;
#[cfg(any(feature = "docx", feature = "html", feature = "pdf"))]
mod formats;
mod front_matter;
mod read;
mod spelling;
mod split;
mod sync;
mod tidy;

use std::path::Path;

use bespeak::Result;
pub use folder::Folder;
use front_matter::FrontMatter;
pub use read::{Contents, Readers};
pub(crate) use split::Splitter;
pub use sync::Synced;
use tidy::tidy;

use crate::Document;
use crate::document::Body;

/// The keys of what a file says of itself. They are apart from the program's own, which may guard
/// access, and are part of the stored format.
const TITLE: &str = "bespeak.title";
const FRONT_MATTER: &str = "bespeak.front_matter";

impl Document {
    /// Plain text, to be split between paragraphs or sentences where it can be.
    pub fn text(id: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(id.into(), Body::Text(tidy(text.as_ref())))
    }

    /// Markdown, to be split along its structure. Each passage opens with the headings above it.
    ///
    /// Front matter in YAML or TOML becomes metadata, with its `role` under the key
    /// `bespeak.front_matter.role`, and its `title` stands above the headings. It is a passage only
    /// if no text follows it.
    pub fn markdown(id: impl Into<String>, text: impl AsRef<str>) -> Self {
        let text = tidy(text.as_ref());
        let Some(front) = FrontMatter::of(&text) else {
            return Self::titled(id.into(), None, text);
        };
        let title = front.metadata.get("title").map(String::as_str);
        let document = match front.rest.trim() {
            "" => Self::titled(id.into(), None, text.clone()),
            _ => Self::titled(id.into(), title, front.rest.into()),
        };
        // Whole as well, since nested values and comments have no key.
        let document = document.with_metadata(FRONT_MATTER, front.block);
        let labels = front.metadata.into_iter();
        labels.fold(document, |document, (key, value)| {
            document.with_metadata(format!("{FRONT_MATTER}.{key}"), value)
        })
    }

    /// Pages of Markdown. No passage crosses from one to the next, and each is cited with the
    /// number of its page, so give a blank page its place too.
    pub fn from_pages(
        id: impl Into<String>,
        pages: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let pages = pages.into_iter().map(|page| tidy(page.as_ref()));
        Self::new(id.into(), Body::Pages(pages.collect()))
    }

    /// Reads a file as [`Readers::new`] does: by the ending of its name, or else as plain text in
    /// UTF-8 or UTF-16. Its id is `path`, with `/` between the parts and without a leading `./`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Readers::new().read(path)
    }

    fn titled(id: String, title: Option<&str>, text: String) -> Self {
        let title = title.map(tidy::one_line).filter(|title| !title.is_empty());
        let mut document = Self::new(
            id,
            Body::Markdown {
                title: title.clone(),
                text,
            },
        );
        if let Some(title) = title {
            document = document.with_metadata(TITLE, title);
        }
        document
    }
}
