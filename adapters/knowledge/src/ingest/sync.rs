//! Making an index hold what a folder holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bespeak::{Error, ErrorKind, Result};

use super::folder::{Folder, Listing};
use super::read::{id_of, plain, unreadable};
use crate::filter::check_tenant;
use crate::index::Stored;
use crate::knowledge::{Split, not_added};
use crate::{Key, Knowledge, invalid};

/// An id is text, in which all bytes that are not UTF-8 look alike.
const SAME_ID: &str = "its name is not UTF-8, and gives the same id as another file's; rename it";

impl Knowledge {
    /// Brings the index up to date with what is in `folder` now. It embeds only the passages that
    /// changed, and removes the documents of files that are gone. `report` is told each file's path
    /// before it is read.
    ///
    /// A document that was stored under another spelling of its path, such as an absolute one, moves
    /// to this folder's spelling.
    ///
    /// A file that cannot be read is listed in [`Synced::failed`], and its old document stays. If the
    /// embedder or the index fails, so does the sync, and the next one goes on from there.
    pub fn sync(&self, folder: &Folder, mut report: impl FnMut(&Path)) -> Result<Synced> {
        let tenant = folder.tenant.as_deref();
        tenant.map_or(Ok(()), check_tenant).map_err(invalid)?;
        let listing = Listing::of(&folder.root, &folder.readers)?;
        let mut synced = Synced::default();
        for (path, cause) in &listing.unlisted {
            synced.failed.push((path.clone(), unreadable(path, cause)));
        }

        for path in &listing.skipped {
            if let Some(feature) = folder.readers.missing_feature(path) {
                let advice = format!(
                    "it was not read: that takes the feature `{feature}`, and \
                     `Folder::open_with(path, Readers::new())`"
                );
                synced.warnings.push((path.clone(), advice));
            }
        }

        // First, so that what was deleted is no longer found even if the embedder is down.
        let known = folder.documents_among(self.list(tenant.unwrap_or_default())?);
        let present: HashSet<_> = listing.files.iter().map(|path| id_of(path)).collect();
        for (id, keys) in &known {
            let is_unlisted = |(folder, _): &(PathBuf, _)| Path::new(id).starts_with(plain(folder));
            if !present.contains(id) && !listing.unlisted.iter().any(is_unlisted) {
                self.remove_each(keys, &mut synced)?;
            }
        }

        let mut ids = HashSet::new();
        for path in listing.files {
            bespeak::cancel::check()?;
            report(&path);
            let id = id_of(&path);
            let copies = known.get(&id).into_iter().flatten();
            let copies: Vec<_> = copies.filter(|key| key.id() != id).cloned().collect();
            let mut warn = |text: &str| synced.warnings.push((path.clone(), text.into()));
            let outcome = match ids.insert(id) {
                true => self.update(folder, &path, copies.first(), &mut warn),
                false => Err(unreadable(&path, SAME_ID)),
            };
            // Only now, so that a failure leaves the file's old document.
            if outcome.is_ok() {
                self.remove_each(&copies, &mut synced)?;
            }
            match outcome {
                Ok(true) => synced.stored.push(path),
                Ok(false) => synced.unchanged.push(path),
                Err(error) if is_the_files_fault(&error) => synced.failed.push((path, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(synced)
    }

    fn remove_each(&self, keys: &[Key], synced: &mut Synced) -> Result<()> {
        for key in keys {
            if self.remove(key.clone())? {
                synced.removed.push(key.id().into());
            }
        }
        Ok(())
    }

    /// Stores a file's document unless the index has it just so, and tells whether it did. `copy` is
    /// its document under another spelling, whose vectors serve as well.
    fn update(
        &self,
        folder: &Folder,
        path: &Path,
        copy: Option<&Key>,
        warn: &mut dyn FnMut(&str),
    ) -> Result<bool> {
        // Whatever id a reader gave it, the next sync must find it by its path.
        let document = &folder.read_file(path)?.with_id(id_of(path));
        document.warnings().iter().for_each(|text| warn(text));
        let (key, split) = (document.checked_key()?, self.split(document)?);
        if split.passages.is_empty() {
            warn("it holds no text");
            return self.remove(key);
        }
        let previous = match (self.reusable(&key)?, copy) {
            (Some(stored), _) if is_same(&stored, &split) => return Ok(false),
            (None, Some(copy)) => self.reusable(copy)?,
            (stored, _) => stored,
        };
        let outcome = self.store(&key, &split, previous.as_ref(), &mut |_| {});
        outcome.map_err(|cause| not_added(document, cause))?;
        Ok(true)
    }

    /// Another embedder's vectors are of no use, and storing will say that the index has them.
    fn reusable(&self, key: &Key) -> Result<Option<Stored>> {
        let embedder = self.0.embedder.as_ref().map_or("", |e| e.name());
        let stored = self.0.index.stored(key)?;
        Ok(stored.filter(|stored| stored.fingerprint.embedder() == embedder))
    }
}

fn is_same(stored: &Stored, split: &Split<'_>) -> bool {
    let texts = stored.passages.iter().map(|(text, _)| text);
    stored.metadata == *split.metadata && split.passages.iter().eq(texts)
}

fn is_the_files_fault(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::ContextTooLong
    )
}

/// What [`Knowledge::sync`] did, file by file.
#[derive(Debug, Default)]
#[must_use = "some files may have failed"]
pub struct Synced {
    stored: Vec<PathBuf>,
    unchanged: Vec<PathBuf>,
    removed: Vec<PathBuf>,
    failed: Vec<(PathBuf, Error)>,
    warnings: Vec<(PathBuf, String)>,
}

impl Synced {
    /// The files that were new or had changed.
    pub fn stored(&self) -> &[PathBuf] {
        &self.stored
    }

    /// The files that the index already had as they are.
    pub fn unchanged(&self) -> &[PathBuf] {
        &self.unchanged
    }

    /// The ids whose documents were removed: of files that are gone, and other spellings of files
    /// that are there.
    pub fn removed(&self) -> &[PathBuf] {
        &self.removed
    }

    /// The files and folders that could not be read, each with an error that names it.
    pub fn failed(&self) -> &[(PathBuf, Error)] {
        &self.failed
    }

    /// The files that are blank, lack a reader that a feature has, or were read in part, each with
    /// [what is missing](crate::Document::warnings).
    pub fn warnings(&self) -> &[(PathBuf, String)] {
        &self.warnings
    }
}
