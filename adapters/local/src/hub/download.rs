//! Brings one file to disk. It takes its real name only once it is known to be whole.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bespeak::{Error, Result};
use ring::digest::{self, SHA256};

use super::Progress;
use super::remote::{Description, Remote, header};
use crate::error::unwritable;

/// Connections that may break without getting any further before the download fails.
const MAX_STALLS: u32 = 3;

pub(super) struct Download<'a> {
    remote: &'a Remote<'a>,
    expected: &'a Description,
    partial: PathBuf,
    reported: Option<u64>,
}

enum Transfer {
    Whole,
    Broken(String),
}

impl<'a> Download<'a> {
    pub(super) fn new(remote: &'a Remote<'a>, expected: &'a Description, folder: &Path) -> Self {
        // Named after the content, so that a changed file never continues an old one.
        let identity = format!("{} {:?}", remote.file, expected.etag);
        let name = hex(digest::digest(&SHA256, identity.as_bytes()));
        Self {
            remote,
            expected,
            partial: folder.join(format!("{name}.incomplete")),
            reported: None,
        }
    }

    pub(super) fn save_as(mut self, path: &Path) -> Result<()> {
        let mut options = File::options();
        let file = options.create(true).read(true).write(true).truncate(false);
        let mut file = file.open(&self.partial).map_err(|e| self.disk(e))?;

        let (mut furthest, mut stalls) = (0, 0);
        while let Transfer::Broken(cause) = self.transfer(&mut file)? {
            let length = file.stream_position().map_err(|e| self.disk(e))?;
            stalls += u32::from(length <= furthest);
            furthest = furthest.max(length);
            if stalls == MAX_STALLS {
                return Err(self.remote.failed(cause));
            }
        }

        let size = file.stream_position().map_err(|e| self.disk(e))?;
        if !self.is_intact(&mut file, size).map_err(|e| self.disk(e))? {
            drop(file);
            fs::remove_file(&self.partial).map_err(|e| self.disk(e))?;
            return Err(self.remote.failed("it does not match its size or checksum"));
        }
        file.sync_all().map_err(|e| self.disk(e))?;
        drop(file);
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::rename(&self.partial, path))
            .map_err(|error| unwritable(path, error))?;
        self.report(size, Some(size));
        Ok(())
    }

    /// Fetches as much as one connection gives, continuing what is on disk where that is safe.
    fn transfer(&mut self, file: &mut File) -> Result<Transfer> {
        let Description { size, etag, .. } = self.expected;
        let on_disk = file.metadata().map_err(|e| self.disk(e))?.len();
        let resumable = etag.is_some() && size.is_some_and(|size| on_disk < size);
        let response = self.remote.get(if resumable { on_disk } else { 0 })?;

        let mut done = 0;
        if response.status() == 206 {
            let range = header(&response, "content-range").unwrap_or_default();
            if !range.starts_with(&format!("bytes {on_disk}-")) {
                return Err(self
                    .remote
                    .failed("it sent another part than was asked for"));
            }
            done = on_disk;
        }
        let framing = ["content-length", "transfer-encoding"];
        if size.is_none() && !framing.iter().any(|name| header(&response, name).is_some()) {
            let cause = "it gives no length, so a whole file cannot be told from a part";
            return Err(self.remote.failed(cause));
        }
        file.set_len(done).map_err(|e| self.disk(e))?;
        file.seek(SeekFrom::Start(done)).map_err(|e| self.disk(e))?;

        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 18];
        while size.is_none_or(|size| done <= size) {
            if *size != Some(done) {
                self.report(done, *size);
            }
            let count = match body.read(&mut buffer) {
                Ok(0) if size.is_some_and(|size| done < size) => {
                    return Ok(Transfer::Broken("the connection closed early".into()));
                }
                Ok(0) => break,
                Ok(count) => count,
                Err(error) => return Ok(Transfer::Broken(error.to_string())),
            };
            file.write_all(&buffer[..count]).map_err(|e| self.disk(e))?;
            done += count as u64;
        }
        Ok(Transfer::Whole)
    }

    fn is_intact(&self, file: &mut File, size: u64) -> io::Result<bool> {
        if self.expected.size.is_some_and(|expected| expected != size) {
            return Ok(false);
        }
        let Some(expected) = &self.expected.sha256 else {
            return Ok(true);
        };
        file.rewind()?;
        let mut hash = digest::Context::new(&SHA256);
        let mut buffer = vec![0; 1 << 18];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(hex(hash.finish()) == *expected),
                count => hash.update(&buffer[..count]),
            }
        }
    }

    fn report(&mut self, done: u64, total: Option<u64>) {
        (self.remote.hub.on_progress)(&Progress {
            model: self.remote.model,
            file: self.remote.file,
            before: self.reported.replace(done),
            done,
            total,
        });
    }

    fn disk(&self, error: io::Error) -> Error {
        unwritable(&self.partial, error)
    }
}

fn hex(digest: digest::Digest) -> String {
    let bytes = digest.as_ref().iter();
    bytes.map(|byte| format!("{byte:02x}")).collect()
}
