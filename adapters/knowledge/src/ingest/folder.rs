use std::path::{Path, PathBuf};
use std::{fs, io};

use bespeak::Result;

use super::{MARKDOWN, PLAIN_TEXT, has_extension, unreadable};
use crate::{Document, invalid};

/// The text and Markdown files in a folder and below it.
///
/// ```no_run
/// use bespeak_knowledge::{Folder, Knowledge};
///
/// fn ingest(knowledge: &Knowledge) -> bespeak::Result<()> {
///     let documents = Folder::open("handbook")?.read()?;
///     knowledge.add_all(&documents, |at| eprintln!("{} of {}", at.done(), at.total()))
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Folder {
    files: Vec<PathBuf>,
    skipped: Vec<PathBuf>,
}

impl Folder {
    /// Lists the files that end in `.md`, `.markdown`, `.txt` or `.text`, in any case. It is an
    /// error if there is none.
    ///
    /// Names that start with a dot are ignored. Symbolic links are skipped, so that nothing from
    /// outside the folder gets in.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let root = path.as_ref();
        let mut folder = Self {
            files: Vec::new(),
            skipped: Vec::new(),
        };
        let mut pending = vec![root.to_path_buf()];
        while let Some(path) = pending.pop() {
            let listed = folder.list(&path, &mut pending);
            listed.map_err(|cause| unreadable(&path, cause))?;
        }
        if folder.files.is_empty() {
            return Err(invalid(format_args!(
                "{} holds no .md, .markdown, .txt or .text file",
                root.display()
            )));
        }
        folder.files.sort();
        folder.skipped.sort();
        Ok(folder)
    }

    fn list(&mut self, path: &Path, folders: &mut Vec<PathBuf>) -> io::Result<()> {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            let (kind, path) = (entry.file_type()?, entry.path());
            let is_text = has_extension(&path, MARKDOWN) || has_extension(&path, PLAIN_TEXT);
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() && is_text {
                self.files.push(path);
            } else {
                self.skipped.push(path);
            }
        }
        Ok(())
    }

    /// The text and Markdown files, in order. Each path starts with the folder's.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Other files and symbolic links, in order.
    pub fn skipped(&self) -> &[PathBuf] {
        &self.skipped
    }

    /// [Reads](Document::read) every file, and stops at one that cannot be read.
    pub fn read(&self) -> Result<Vec<Document>> {
        self.files.iter().map(Document::read).collect()
    }
}
