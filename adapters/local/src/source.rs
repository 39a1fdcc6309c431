//! Where a model's files come from.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use bespeak::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Hub;
use crate::error::{unreadable, unusable};
use crate::hub::Repository;

/// A model's files: a folder, or a repository on a [`Hub`].
///
/// A [`Path`] is always a folder. A string is a folder if one exists by that name or it is
/// written as a path (`./smol`), and else a name for [`Hub::from_env`].
#[derive(Clone, Debug)]
pub struct Source(Place);

#[derive(Clone, Debug)]
enum Place {
    Folder(PathBuf),
    Hub(Repository),
}

impl Source {
    pub(crate) fn on_hub(repository: Repository) -> Self {
        Self(Place::Hub(repository))
    }

    /// The path of a file, which is downloaded first if need be; `None` if the model has none.
    pub(crate) fn optional(&self, name: &str) -> Result<Option<PathBuf>> {
        // Some names come from the model's own files.
        let inside = |part| matches!(part, Component::Normal(_));
        if !Path::new(name).components().all(inside) {
            return Err(unusable(format_args!(
                "{self} refers to `{name}`, which lies outside it"
            )));
        }
        match &self.0 {
            Place::Hub(repository) => repository.file(name),
            Place::Folder(folder) if folder.is_dir() => {
                Ok(Some(folder.join(name)).filter(|path| path.exists()))
            }
            Place::Folder(_) => Err(unusable(format_args!("there is no folder {self}"))),
        }
    }

    pub(crate) fn file(&self, name: &str) -> Result<PathBuf> {
        self.optional(name)?.ok_or_else(|| self.lacks(name))
    }

    pub(crate) fn lacks(&self, what: &str) -> Error {
        match &self.0 {
            Place::Hub(repository) if repository.is_offline() => unusable(format_args!(
                "the hub is set to offline, and the cache of {self} has no {what}"
            )),
            _ => unusable(format_args!("{self} has no {what}")),
        }
    }

    pub(crate) fn optional_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.optional(name)?.map(|path| json(&path)).transpose()
    }

    /// Reads `config.json`, provided that it names one of `architectures`.
    pub(crate) fn config<T: DeserializeOwned>(
        &self,
        role: &str,
        architectures: &[&str],
    ) -> Result<T> {
        let path = self.file("config.json")?;
        let config: Value = json(&path)?;
        let architecture = config["model_type"].as_str().unwrap_or("unnamed");
        if !architectures.contains(&architecture) {
            return Err(unusable(format_args!(
                "cannot run {self} as {role}: its architecture is `{architecture}` (supported: {})",
                architectures.join(", ")
            )));
        }
        if !config["quantization_config"].is_null() {
            return Err(unusable(format_args!(
                "cannot run {self}: it is already quantised; use the original weights"
            )));
        }
        T::deserialize(config).map_err(|error| unreadable(&path, error))
    }
}

pub(crate) fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))
}

/// The model's name, or the folder's path.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Folder(folder) => folder.display().fmt(f),
            Place::Hub(repository) => f.write_str(repository.name()),
        }
    }
}

impl From<&str> for Source {
    fn from(name: &str) -> Self {
        let path = Path::new(name);
        if path.is_dir() || path.has_root() || name.starts_with('.') {
            path.into()
        } else {
            Hub::from_env().model(name)
        }
    }
}

impl From<&String> for Source {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

impl From<String> for Source {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<&Path> for Source {
    fn from(folder: &Path) -> Self {
        folder.to_owned().into()
    }
}

impl From<PathBuf> for Source {
    fn from(folder: PathBuf) -> Self {
        Self(Place::Folder(folder))
    }
}
