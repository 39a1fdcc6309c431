use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bespeak::{Result, cancel};
use bespeak_providers::transport::{Exchange, Transport};

use super::{Request, Secrets, file_error, format};
use crate::http::{Capture, Http, body_of};

pub(crate) struct Recorder {
    http: Http,
    path: PathBuf,
    /// Made for the first exchange, so that a run which fails before that keeps the old recording.
    file: Mutex<Option<File>>,
}

impl Recorder {
    pub(crate) fn new(http: Http, path: PathBuf) -> Result<Self> {
        match may_replace(&path) {
            Ok(true) => Ok(Self {
                http,
                path,
                file: Mutex::new(None),
            }),
            Ok(false) => Err(file_error(&path, "another kind of file is in its place")),
            Err(error) => Err(file_error(&path, error)),
        }
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(create(&self.path)?),
        };
        file.write_all(line.as_bytes())
    }
}

impl Transport for Recorder {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let (body, secrets) = (body_of(exchange)?, Secrets::of(exchange));
        let request = Request::new(exchange, &body, &secrets)?;
        let mut response = Capture::default();
        let result = self.http.post(exchange, &body, Some(&mut response));
        // Where a call was stopped is chance, and no part of what the server does.
        let was_stopped = result.is_err() && cancel::check().is_err();
        if !was_stopped && (response.status.is_some() || response.failure.is_some()) {
            secrets.hide_in(&mut response, result.is_err());
            let written = self.append(&format::emit(request, response));
            written.map_err(|error| file_error(&self.path, error))?;
        }
        result
    }
}

fn may_replace(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    match File::open(path) {
        Ok(file) => file.take(256).read_to_end(&mut start)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
        Err(error) => return Err(error),
    };
    let start = String::from_utf8_lossy(&start);
    let first_line = start.lines().next();
    Ok(first_line.is_none_or(|line| format::version(line).is_some()))
}

fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::create(path)?;
    file.write_all(format::FIRST_LINE.as_bytes())?;
    Ok(file)
}
