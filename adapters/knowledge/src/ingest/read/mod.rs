//! From a file to a document.

mod apart;
mod contents;
mod decode;
mod fault;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read as _};
use std::panic::AssertUnwindSafe;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
pub use contents::Contents;
pub(super) use decode::Named;
use encoding_rs::Encoding;
pub(super) use fault::Fault;

use crate::{Document, invalid};

type Read = Arc<dyn Fn(&Contents) -> Result<Document, Fault> + Send + Sync>;

/// Says how files are read, by the endings of their names.
///
/// ```no_run
/// use bespeak_knowledge::{Document, Folder, Readers};
///
/// let readers = Readers::new()
///     .with_encoding("handbook/1998", "windows-1252")?
///     .with_reader("rst", |file| Ok(Document::text(file.id(), file.text()?)));
/// let folder = Folder::open_with("handbook", readers)?;
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Readers {
    formats: BTreeMap<String, Format>,
    /// By the path of a file or a folder.
    encodings: BTreeMap<PathBuf, &'static Encoding>,
    limits: Limits,
}

enum Format {
    Text,
    Markdown,
    /// A reader's panic stays on its own thread, so it unwinds through nothing of the caller's.
    Other(AssertUnwindSafe<Read>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) max_bytes: usize,
    pub(crate) timeout: Duration,
}

impl Readers {
    /// Text (`.txt`, `.text`) and Markdown (`.md`, `.markdown`), and with the features of those
    /// names `html` (`.html`, `.htm`, `.xhtml`), `pdf` and `docx`.
    pub fn new() -> Self {
        let readers = Self::for_text();
        #[cfg(feature = "docx")]
        let readers = readers.with_format(&["docx"], Arc::new(super::formats::docx::read));
        #[cfg(feature = "html")]
        let readers = readers.with_format(
            &["htm", "html", "xhtml"],
            Arc::new(super::formats::html::read),
        );
        #[cfg(feature = "pdf")]
        let readers = readers.with_format(&["pdf"], Arc::new(super::formats::pdf::read));
        readers
    }

    pub(super) fn for_text() -> Self {
        let formats = [
            ("markdown", Format::Markdown),
            ("md", Format::Markdown),
            ("text", Format::Text),
            ("txt", Format::Text),
        ];
        Self {
            formats: formats.map(|(name, format)| (name.into(), format)).into(),
            encodings: BTreeMap::new(),
            limits: Limits {
                max_bytes: 256 << 20,
                timeout: Duration::from_secs(120),
            },
        }
    }

    /// Reads the files that end in `extension` with `read`, in place of any other reader. It runs on
    /// a thread of its own, so a panic or a timeout fails only that file.
    pub fn with_reader(
        self,
        extension: &str,
        read: impl Fn(&Contents) -> Result<Document> + Send + Sync + 'static,
    ) -> Self {
        self.with_format(&[extension], Arc::new(move |file| Ok(read(file)?)))
    }

    /// Names the encoding of the file `path`, or of all files below the folder `path`. Spell the path
    /// as you do when you read. The nearest name counts, and a byte order mark overrules it.
    ///
    /// It is a `Config` error unless `label` is one that browsers know, such as `gbk`, `shift_jis`
    /// or `windows-1252`.
    pub fn with_encoding(mut self, path: impl AsRef<Path>, label: &str) -> Result<Self> {
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            let message = format_args!(
                "{label:?} names no encoding; use a label such as gbk, shift_jis or windows-1252"
            );
            return Err(Error::new(ErrorKind::Config, message));
        };
        self.encodings.insert(plain(path.as_ref()), encoding);
        Ok(self)
    }

    /// The most that one file may hold, or unpack to. The default is 256 MiB.
    pub fn with_max_bytes(mut self, bytes: usize) -> Self {
        self.limits.max_bytes = bytes;
        self
    }

    /// How long a reader may work on one file. The default is two minutes.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.limits.timeout = timeout;
        self
    }

    /// Reads a file, as plain text if no reader has its ending. Every error names the file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Document> {
        let path = path.as_ref();
        let named = |fault| invalid(format_args!("{} {fault}", path.display()));
        let bytes = read_at_most(path, self.limits.max_bytes);
        let bytes = bytes.map_err(|cause| unreadable(path, cause))?;
        let contents = Contents {
            id: id_of(path),
            bytes: bytes.ok_or(Fault::TooLarge("its size")).map_err(named)?,
            encoding: self.encoding_of(path),
            limits: self.limits,
        };
        self.convert(&extension_of(path), contents).map_err(named)
    }

    pub(super) fn has_reader_for(&self, path: &Path) -> bool {
        self.formats.contains_key(&extension_of(path))
    }

    /// The feature that would bring a reader for this file, if there is no reader for it here.
    pub(super) fn missing_feature(&self, path: &Path) -> Option<&'static str> {
        let feature = match &*extension_of(path) {
            "docx" => "docx",
            "htm" | "html" | "xhtml" => "html",
            "pdf" => "pdf",
            _ => return None,
        };
        (!self.has_reader_for(path)).then_some(feature)
    }

    fn convert(&self, extension: &str, file: Contents) -> Result<Document, Fault> {
        match self.formats.get(extension) {
            Some(Format::Other(read)) => apart::read_apart(Arc::clone(read), file),
            Some(Format::Markdown) => Ok(Document::markdown(file.id(), file.decode(None)?)),
            Some(Format::Text) | None => match (file.decode(None), extension) {
                (Err(_), "docx") => Err(Fault::NeedsFeature("docx")),
                (Err(_), "pdf") => Err(Fault::NeedsFeature("pdf")),
                (text, _) => Ok(Document::text(file.id(), text?)),
            },
        }
    }

    fn with_format(mut self, extensions: &[&str], read: Read) -> Self {
        for extension in extensions {
            let extension = extension.trim_start_matches('.').to_ascii_lowercase();
            let format = Format::Other(AssertUnwindSafe(Arc::clone(&read)));
            self.formats.insert(extension, format);
        }
        self
    }

    fn encoding_of(&self, path: &Path) -> Option<Named> {
        let path = plain(path);
        if let Some(encoding) = self.encodings.get(&path) {
            return Some(Named::Certain(encoding));
        }
        let nearest = path.ancestors().find_map(|path| self.encodings.get(path));
        nearest.copied().map(Named::Likely)
    }
}

impl Default for Readers {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Readers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Readers")
            .field("extensions", &self.formats.keys())
            .field("encodings", &self.encodings)
            .field("limits", &self.limits)
            .finish()
    }
}

impl Clone for Format {
    fn clone(&self) -> Self {
        match self {
            Self::Text => Self::Text,
            Self::Markdown => Self::Markdown,
            Self::Other(read) => Self::Other(AssertUnwindSafe(Arc::clone(read))),
        }
    }
}

/// `None` if the file has more than `most` bytes.
fn read_at_most(path: &Path, most: usize) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > most as u64 {
        return Ok(None);
    }
    // A device or a file that is still growing gives more than its length says.
    let mut bytes = Vec::new();
    let mut file = file.take((most as u64).saturating_add(1));
    file.read_to_end(&mut bytes)?;
    Ok((bytes.len() <= most).then_some(bytes))
}

fn extension_of(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

/// The same for `docs/a.md`, `./docs/a.md` and `docs//a.md`.
pub(super) fn plain(path: &Path) -> PathBuf {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.collect()
}

pub(super) fn id_of(path: &Path) -> String {
    plain(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

pub(super) fn unreadable(path: &Path, cause: impl fmt::Display) -> Error {
    invalid(format_args!("cannot read {}: {cause}", path.display()))
}
