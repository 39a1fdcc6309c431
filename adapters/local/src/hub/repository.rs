//! One model's folder in the cache.
//!
//! ```text
//! models--owner--name/
//!   refs/<revision>              the commit that a branch or tag stood for
//!   snapshots/<commit>/<file>    whole files, and nothing else
//!   .no_exist/<commit>/<file>    files that the model lacks
//!   blobs/                       locks and unfinished downloads
//! ```

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bespeak::Result;

use super::Hub;
use super::download::Download;
use super::remote::Remote;
use crate::error::{unusable, unwritable};

#[derive(Clone, Debug)]
pub(crate) struct Repository {
    hub: Hub,
    name: String,
}

enum Cached {
    File(PathBuf),
    Absent,
    Unknown,
}

impl Repository {
    pub(super) fn new(hub: Hub, name: &str) -> Self {
        let name = name.to_owned();
        Self { hub, name }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.hub.offline
    }

    pub(crate) fn file(&self, file: &str) -> Result<Option<PathBuf>> {
        let folder = self.folder()?;
        let _lock = match self.cached(&folder, file) {
            Cached::File(path) => return Ok(Some(path)),
            Cached::Absent => return Ok(None),
            // Other tools do not record every file that a model lacks.
            Cached::Unknown if self.hub.offline => return Ok(None),
            Cached::Unknown => lock(&folder).map_err(|error| unwritable(&folder, error))?,
        };
        // Whoever held the lock may have fetched this very file.
        match self.cached(&folder, file) {
            Cached::File(path) => Ok(Some(path)),
            Cached::Absent => Ok(None),
            Cached::Unknown => self.fetch(&folder, file),
        }
    }

    fn fetch(&self, folder: &Path, file: &str) -> Result<Option<PathBuf>> {
        let (id, revision) = self.id_and_revision();
        let known = self.commit(folder);
        let mut remote = Remote::new(&self.hub, id, revision, file);
        let mut found = remote.describe()?;
        // When the branch has moved on, stay with the commit that the other files came from.
        if let (Some(known), Some(now)) = (&known, &found.commit)
            && known != now
            && known != revision
        {
            remote = Remote::new(&self.hub, id, known, file);
            found = remote.describe()?;
            if !found.exists && found.commit.is_none() {
                return Err(remote.failed(format_args!(
                    "it no longer has the commit {known}; delete {} to start afresh",
                    folder.display()
                )));
            }
        }

        if !found.exists {
            let commit = known.as_ref().ok_or_else(|| remote.no_such_model())?;
            // Hugging Face's tools believe this mark for good, and a proxy or a lapsed token can cause
            // a 404 too. The hub's own names the commit, unless it is a mirror that names none.
            let is_certain = match &found.commit {
                Some(named) => named == commit,
                None => !is_commit(commit),
            };
            if is_certain {
                write(&folder.join(".no_exist").join(commit).join(file), "")?;
            }
            return Ok(None);
        }
        let commit = known.as_ref().or(found.commit.as_ref());
        let commit = commit.map_or(revision, String::as_str);
        let path = folder.join("snapshots").join(commit).join(file);
        Download::new(&remote, &found, &folder.join("blobs")).save_as(&path)?;
        if commit != revision && self.commit(folder).is_none() {
            write(&folder.join("refs").join(revision), commit)?;
        }
        Ok(Some(path))
    }

    fn cached(&self, folder: &Path, file: &str) -> Cached {
        let Some(commit) = self.commit(folder) else {
            return Cached::Unknown;
        };
        let path = |kind| folder.join(kind).join(&commit).join(file);
        if path("snapshots").is_file() {
            Cached::File(path("snapshots"))
        } else if path(".no_exist").is_file() {
            Cached::Absent
        } else {
            Cached::Unknown
        }
    }

    /// The snapshot that holds this revision. It has the revision's own name if that is a
    /// commit, or if the hub names no commits.
    fn commit(&self, folder: &Path) -> Option<String> {
        let (_, revision) = self.id_and_revision();
        let recorded = fs::read_to_string(folder.join("refs").join(revision)).unwrap_or_default();
        [recorded.trim(), revision]
            .into_iter()
            .find(|name| is_plain(name) && folder.join("snapshots").join(name).is_dir())
            .map(str::to_owned)
    }

    fn folder(&self) -> Result<PathBuf> {
        let (id, revision) = self.id_and_revision();
        if id.split('/').count() > 2 || !id.split('/').chain([revision]).all(is_plain) {
            return Err(unusable(format_args!(
                "`{}` is neither a folder nor a model name such as `owner/name` or `owner/name@revision`",
                self.name
            )));
        }
        let cache = self.hub.cache.as_ref();
        let cache = cache.ok_or_else(|| unusable("there is no home folder; set HF_HOME"))?;
        Ok(cache.join(format!("models--{}", id.replace('/', "--"))))
    }

    fn id_and_revision(&self) -> (&str, &str) {
        self.name.split_once('@').unwrap_or((&self.name, "main"))
    }
}

/// Whether `name` is safe as one segment of both a path and a URL.
pub(super) fn is_plain(name: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(plain)
}

fn is_commit(name: &str) -> bool {
    name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Waits for other threads and processes that are downloading this model.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder.join("blobs"))?;
    let file = File::create(folder.join("blobs/bespeak.lock"))?;
    file.lock()?;
    Ok(file)
}

fn write(path: &Path, text: &str) -> Result<()> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, text))
        .map_err(|error| unwritable(path, error))
}
