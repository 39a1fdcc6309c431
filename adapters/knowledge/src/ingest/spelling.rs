//! Which documents are a folder's, however its path was spelled when they were stored.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::folder::Folder;
use super::read::id_of;
use crate::Key;

impl Folder {
    /// Those of `keys` that lead to a file that this folder would list if it were there, by the id
    /// that the folder gives that file.
    pub(super) fn documents_among(&self, keys: Vec<Key>) -> BTreeMap<String, Vec<Key>> {
        let root = resolve(&self.root);
        let mut resolved = HashMap::new();
        let mut own_id = |id: &Path| {
            // No file has an id with `//` in it, as a URL does.
            if !self.readers.has_reader_for(id) || id.as_os_str() != id_of(id).as_str() {
                return None;
            }
            let (parent, name) = (id.parent()?, id.file_name()?);
            let entry = resolved.entry(parent.to_owned());
            let path = entry.or_insert_with(|| resolve(parent)).join(name);
            let below = path.strip_prefix(&root).ok()?;
            let is_listed = below.components().all(is_listed);
            is_listed.then(|| id_of(&self.root.join(below)))
        };
        let found: Vec<_> = keys
            .into_iter()
            .filter_map(|key| Some((own_id(Path::new(key.id()))?, key)))
            .collect();

        // A relative id may be a mere name, or come from another working directory. So it is taken
        // for another spelling only if an id that starts in the same way names a file.
        let files = found.iter().filter(|(id, key)| key.id() != id);
        let files = files.filter(|(_, key)| Path::new(key.id()).is_file());
        let proven: HashSet<_> = files.map(|(_, key)| first_folder(key)).collect();
        let mut documents = BTreeMap::<_, Vec<_>>::new();
        for (id, key) in &found {
            let is_absolute = Path::new(key.id()).is_absolute();
            if key.id() == id || is_absolute || proven.contains(first_folder(key)) {
                documents.entry(id.clone()).or_default().push(key.clone());
            }
        }
        documents
    }
}

/// Where `folder` leads, without links or `..`. A part of it that is gone stays as it is written.
fn resolve(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    let resolved = folder.ancestors().find_map(|ancestor| {
        let rest = folder.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.join(rest))
    });
    resolved.unwrap_or(folder)
}

fn is_listed(part: Component<'_>) -> bool {
    matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."))
}

fn first_folder(key: &Key) -> &str {
    key.id().split_once('/').map_or("", |(first, _)| first)
}
