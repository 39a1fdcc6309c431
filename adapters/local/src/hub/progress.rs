//! How far a download has come.

use std::io::{IsTerminal, Write};

/// One step of one file's download. See [`Hub::on_progress`](super::Hub::on_progress).
#[derive(Debug)]
pub struct Progress<'a> {
    pub(super) model: &'a str,
    pub(super) file: &'a str,
    /// What the previous step reported; `None` on the first.
    pub(super) before: Option<u64>,
    pub(super) done: u64,
    pub(super) total: Option<u64>,
}

impl Progress<'_> {
    /// The model's name.
    pub fn model(&self) -> &str {
        self.model
    }

    /// The file's name within the model.
    pub fn file(&self) -> &str {
        self.file
    }

    /// The bytes on disk, including those of an earlier attempt.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The file's size, if the hub gave it. The last step of a whole file always has it, and
    /// there it equals [`done`](Self::done).
    pub fn total(&self) -> Option<u64> {
        self.total
    }
}

/// Redraws one line on a terminal, and writes a line for each fifth to a log.
pub(super) fn to_stderr(progress: &Progress<'_>) {
    const MEGABYTE: u64 = 1_000_000;
    let size = progress.total.unwrap_or(progress.done);
    if size < 10 * MEGABYTE {
        return;
    }
    let mut stderr = std::io::stderr().lock();
    let terminal = stderr.is_terminal();
    let step = match progress.total {
        _ if terminal => MEGABYTE,
        Some(total) => total.div_ceil(5),
        None => 500 * MEGABYTE,
    };
    let finished = progress.total == Some(progress.done);
    if !finished && progress.before.map(|before| before / step) == Some(progress.done / step) {
        return;
    }
    let total = progress.total.map(|total| (total / MEGABYTE).to_string());
    // A closed standard error is no reason to stop the download.
    let _ = write!(
        stderr,
        "Downloading {}/{}: {} of {} MB{}",
        progress.model,
        progress.file,
        progress.done / MEGABYTE,
        total.as_deref().unwrap_or("?"),
        if terminal && !finished { '\r' } else { '\n' },
    );
}
