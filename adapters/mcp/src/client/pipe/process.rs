//! A server that is a child process: what it inherits, its standard error, and its end.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::prelude::rust_2024::*;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Streams;
use super::group::Group;
use crate::client::settings::Settings;
use crate::lines::{Line, read_line};
use crate::lock;

/// What programs need to find their files and speak the user's language. None of it is a secret.
#[cfg(not(windows))]
const INHERITED: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER";
#[cfg(windows)]
const INHERITED: &str = "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT \
    PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE";

/// How long a server has to exit after its input closes, and again after it is asked to.
const GRACE: Duration = Duration::from_secs(1);
const ERROR_LINES: usize = 8;
const ERROR_LINE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(in crate::client) struct Program {
    pub(in crate::client) path: OsString,
    pub(in crate::client) args: Vec<OsString>,
    pub(in crate::client) env: Vec<(OsString, OsString)>,
    pub(in crate::client) folder: Option<PathBuf>,
}

impl Program {
    /// The system reports a missing program and a missing folder alike.
    pub(super) fn explain(&self, error: &io::Error) -> String {
        match &self.folder {
            Some(folder) if !folder.is_dir() => format!("there is no folder {}", folder.display()),
            _ if error.kind() == io::ErrorKind::NotFound => {
                format!("there is no program `{}`", self.path.display())
            }
            _ => error.to_string(),
        }
    }

    fn command(&self) -> Command {
        let inherited = INHERITED
            .split(' ')
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(&self.path);
        command
            .args(&self.args)
            .env_clear()
            .envs(inherited)
            .envs(self.env.iter().cloned());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

pub(super) struct Process {
    child: Mutex<Child>,
    group: Option<Group>,
    errors: Arc<Mutex<VecDeque<String>>>,
    error_reader: Option<JoinHandle<()>>,
    deserves_grace: AtomicBool,
}

impl Process {
    pub(super) fn spawn(
        program: &Program,
        settings: &Arc<Settings>,
    ) -> io::Result<(Self, Streams)> {
        let mut command = program.command();
        let group = Group::start_for(&mut command);
        let mut child = command.spawn()?;
        let streams = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut process = Self {
            child: Mutex::new(child),
            group,
            errors: Arc::default(),
            error_reader: None,
            deserves_grace: AtomicBool::new(true),
        };
        let (Some(stdin), Some(stdout), Some(stderr)) = streams else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (errors, settings) = (process.errors.clone(), settings.clone());
        let reader = thread::Builder::new().name("mcp stderr".into());
        process.error_reader = Some(reader.spawn(move || drain(stderr, &errors, &settings))?);
        Ok((process, (Box::new(stdout), Box::new(stdin))))
    }

    pub(super) fn exit_status(&self, patience: Duration) -> Option<ExitStatus> {
        poll(patience, || lock(&self.child).try_wait().ok().flatten())
    }

    /// The last lines of standard error. Those of a server that has exited are waited for.
    pub(super) fn last_errors(&self, patience: Duration) -> Option<String> {
        if let (Some(reader), Some(_)) = (&self.error_reader, self.exit_status(Duration::ZERO)) {
            poll(patience, || reader.is_finished().then_some(()));
        }
        let mut errors = lock(&self.errors);
        (!errors.is_empty()).then(|| errors.make_contiguous().join("\n"))
    }

    pub(super) fn give_up(&self) {
        self.deserves_grace.store(false, Relaxed);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let is_lingering = self.deserves_grace.load(Relaxed) && self.exit_status(GRACE).is_none();
        if let Some(group) = self.group.as_mut().filter(|_| is_lingering) {
            group.signal("TERM");
            self.exit_status(GRACE);
        }
        self.group = None;
        let mut child = lock(&self.child);
        // Both fail only if the child is gone already.
        let _ = child.kill();
        let _ = child.wait();
    }
}

/// Reads all of standard error, since a server blocks once that pipe is full.
fn drain(stderr: impl Read, errors: &Mutex<VecDeque<String>>, settings: &Settings) {
    let mut stderr = BufReader::new(stderr);
    while let Ok(Line::Whole(line) | Line::TooLong(line)) = read_line(&mut stderr, ERROR_LINE_BYTES)
    {
        let line = String::from_utf8_lossy(&line);
        if line.trim().is_empty() {
            continue;
        }
        settings.log(&line);
        let excerpt = settings.excerpt(&line);
        let mut errors = lock(errors);
        if errors.len() == ERROR_LINES {
            errors.pop_front();
        }
        errors.push_back(excerpt);
    }
}

fn poll<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < patience => thread::sleep(Duration::from_millis(2)),
            outcome => return outcome,
        }
    }
}
