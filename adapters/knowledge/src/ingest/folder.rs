use std::path::{Path, PathBuf};
use std::{fs, io};

use bespeak::{Error, Result};

use super::read::{Readers, unreadable};
use crate::{Document, Metadata, invalid};

/// The files in a folder and below it.
///
/// Names that start with a dot are ignored. Symbolic links are skipped, so that nothing from
/// outside the folder gets in.
///
/// ```no_run
/// use bespeak_knowledge::{Folder, Knowledge, Readers};
///
/// fn ingest(knowledge: &Knowledge) -> bespeak::Result<()> {
///     let folder = Folder::open_with("handbook", Readers::new())?;
///     let synced = knowledge.sync(&folder, |file| eprintln!("{}", file.display()))?;
///     synced.failed().iter().for_each(|(_, error)| eprintln!("{error}"));
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Folder {
    pub(super) root: PathBuf,
    pub(super) readers: Readers,
    pub(super) tenant: Option<String>,
    metadata: Metadata,
    listing: Listing,
}

/// What a folder held at one moment.
#[derive(Clone, Debug, Default)]
pub(super) struct Listing {
    pub(super) files: Vec<PathBuf>,
    pub(super) skipped: Vec<PathBuf>,
    /// The folders within it that could not be listed, each with the cause.
    pub(super) unlisted: Vec<(PathBuf, String)>,
}

impl Folder {
    /// Lists the files that end in `.md`, `.markdown`, `.txt` or `.text`, in any case. It is an
    /// error if there is none. For other formats, use [`open_with`](Self::open_with).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let folder = Self::open_with(path, Readers::for_text())?;
        if let Some(error) = folder.listing_errors().next() {
            return Err(error);
        }
        if folder.files().is_empty() {
            return Err(invalid(format_args!(
                "{} holds no .md, .markdown, .txt or .text file",
                folder.root.display()
            )));
        }
        Ok(folder)
    }

    /// Lists the files that `readers` has a reader for. There need not be any.
    pub fn open_with(path: impl AsRef<Path>, readers: Readers) -> Result<Self> {
        let root = path.as_ref().to_path_buf();
        Ok(Self {
            listing: Listing::of(&root, &readers)?,
            root,
            readers,
            tenant: None,
            metadata: Metadata::new(),
        })
    }

    /// Gives each of its documents [a tenant](Document::with_tenant).
    #[must_use]
    pub fn with_tenant(mut self, tenant: impl Into<String>) -> Self {
        self.tenant = Some(tenant.into());
        self
    }

    /// Gives each of its documents [a label](Document::with_metadata), whatever the file says.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// The files that have a reader, in order. Each path starts with the folder's.
    pub fn files(&self) -> &[PathBuf] {
        &self.listing.files
    }

    /// Other files and symbolic links, in order.
    pub fn skipped(&self) -> &[PathBuf] {
        &self.listing.skipped
    }

    /// Reads every file, and stops at one that cannot be read.
    pub fn read(&self) -> Result<Vec<Document>> {
        self.documents().collect()
    }

    /// Reads the files one by one. An error names its file, and the rest can still be read.
    pub fn documents(&self) -> impl Iterator<Item = Result<Document>> {
        let documents = self.files().iter().map(|path| self.read_file(path));
        self.listing_errors().map(Err).chain(documents)
    }

    pub(super) fn read_file(&self, path: &Path) -> Result<Document> {
        let mut document = self.readers.read(path)?;
        if let Some(tenant) = &self.tenant {
            document = document.with_tenant(tenant);
        }
        for (key, value) in &self.metadata {
            document = document.with_metadata(key, value);
        }
        Ok(document)
    }

    fn listing_errors(&self) -> impl Iterator<Item = Error> {
        let unlisted = self.listing.unlisted.iter();
        unlisted.map(|(path, cause)| unreadable(path, cause))
    }
}

impl Listing {
    pub(super) fn of(root: &Path, readers: &Readers) -> Result<Self> {
        let mut listing = Self::default();
        let mut pending = Vec::new();
        let listed = listing.add(root, readers, &mut pending);
        listed.map_err(|cause| unreadable(root, cause))?;
        while let Some(path) = pending.pop() {
            if let Err(cause) = listing.add(&path, readers, &mut pending) {
                listing.unlisted.push((path, cause.to_string()));
            }
        }
        listing.files.sort();
        listing.skipped.sort();
        Ok(listing)
    }

    fn add(
        &mut self,
        path: &Path,
        readers: &Readers,
        folders: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            if name.starts_with(b".") {
                continue;
            }
            // Word keeps such a file beside each document that is open.
            let is_lock = name.starts_with(b"~$") && name.ends_with(b".docx");
            let (kind, path) = (entry.file_type()?, entry.path());
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() && readers.has_reader_for(&path) && !is_lock {
                self.files.push(path);
            } else {
                self.skipped.push(path);
            }
        }
        Ok(())
    }
}
