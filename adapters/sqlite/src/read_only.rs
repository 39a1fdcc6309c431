//! Reading a file in a folder that cannot be written to.
//!
//! SQLite reads a file in WAL mode only with a log and an index beside it, which it cannot create
//! there. They exist while any program has the file open. While they do not, the file is complete
//! by itself, and is read with no lock at all.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::failure::Failure;

const FLAGS: OpenFlags = OpenFlags::SQLITE_OPEN_READ_ONLY.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

/// Runs `work` on a new connection, since a writer may have come or gone since the last one.
pub(crate) fn connected<T>(
    path: &Path,
    work: impl FnOnce(&mut Connection) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut connection = Connection::open_with_flags(path, FLAGS)?;
    let probe = connection.query_one("PRAGMA schema_version", [], |_| Ok(()));
    if !probe
        .map_err(Failure::from)
        .is_err_and(|why| why.is_denied())
    {
        return work(&mut connection);
    }

    let version = || path.metadata().and_then(|file| file.modified()).ok();
    let before = version();
    // SQLite keeps its logs beside the file itself, not beside a link to it.
    let file = path.canonicalize().unwrap_or_else(|_| path.into());
    for suffix in ["-wal", "-journal"] {
        let mut log = file.clone().into_os_string();
        log.push(suffix);
        if Path::new(&log).metadata().is_ok_and(|log| log.len() > 0) {
            return Err(Failure::Contents(format!(
                "its latest changes are in the `{suffix}` file beside it, which cannot be read \
                 here; open it once in a writable folder"
            )));
        }
    }
    let flags = FLAGS | OpenFlags::SQLITE_OPEN_URI;
    let outcome = work(&mut Connection::open_with_flags(unlocked(path), flags)?);
    if version() != before {
        let problem = "another program changed the file while it was being read";
        return Err(Failure::Contents(problem.into()));
    }
    outcome
}

/// The URI that opens `path` without locks or a log.
fn unlocked(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable=1")
}
