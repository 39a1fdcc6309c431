//! Making an index hold what a folder holds.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use bespeak::{Error, ErrorKind, Result};

use super::folder::{Folder, Listing};
use super::read::{id_of, plain, unreadable};
use crate::filter::check_tenant;
use crate::index::Stored;
use crate::knowledge::{Split, not_added};
use crate::{Knowledge, invalid};

impl Knowledge {
    /// Brings the index up to date with what is in `folder` now. It embeds only the passages that
    /// changed, and removes the documents of files that are gone. `report` is told each file's path
    /// before it is read.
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
        let present: HashSet<_> = listing.files.iter().map(|path| id_of(path)).collect();
        for key in self.list(tenant.unwrap_or_default())? {
            let path = Path::new(key.id());
            let is_unlisted = |(folder, _): &(PathBuf, _)| path.starts_with(plain(folder));
            if folder.could_hold(path)
                && !present.contains(key.id())
                && !listing.unlisted.iter().any(is_unlisted)
                && self.remove(key.clone())?
            {
                synced.removed.push(path.into());
            }
        }

        for path in listing.files {
            bespeak::cancel::check()?;
            report(&path);
            let mut warn = |text: &str| synced.warnings.push((path.clone(), text.into()));
            match self.update(folder, &path, &mut warn) {
                Ok(true) => synced.stored.push(path),
                Ok(false) => synced.unchanged.push(path),
                Err(error) if is_the_files_fault(&error) => synced.failed.push((path, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(synced)
    }

    /// Stores a file's document unless the index has it just so, and tells whether it did.
    fn update(&self, folder: &Folder, path: &Path, warn: &mut dyn FnMut(&str)) -> Result<bool> {
        // Whatever id a reader gave it, the next sync must find it by its path.
        let document = &folder.read_file(path)?.with_id(id_of(path));
        document.warnings().iter().for_each(|text| warn(text));
        let (key, split) = (document.checked_key()?, self.split(document)?);
        if split.passages.is_empty() {
            warn("it holds no text");
            return self.remove(key);
        }
        // Another embedder's vectors are of no use, and storing will say that the index has them.
        let embedder = self.0.embedder.as_ref().map_or("", |e| e.name());
        let stored = self.0.index.stored(&key)?;
        let stored = stored.filter(|stored| stored.fingerprint.embedder() == embedder);
        if stored
            .as_ref()
            .is_some_and(|stored| is_same(stored, &split))
        {
            return Ok(false);
        }
        let outcome = self.store(&key, &split, stored.as_ref(), &mut |_| {});
        outcome.map_err(|cause| not_added(document, cause))?;
        Ok(true)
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

impl Folder {
    /// Whether a document's id is the path of a file that this folder would list, if it were there.
    fn could_hold(&self, id: &Path) -> bool {
        let is_listed = |part: Component<'_>| match part {
            Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
            _ => false,
        };
        let below = id.strip_prefix(plain(&self.root));
        below.is_ok_and(|below| below.components().all(is_listed))
            && self.readers.has_reader_for(id)
            // No file has an id with `//` in it, as a URL does.
            && id.as_os_str() == id_of(id).as_str()
    }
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

    /// The files that are gone, and whose documents were removed.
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
