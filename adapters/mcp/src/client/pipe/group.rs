//! A process group that ends with its owner, however the owner ends.
//!
//! Launchers such as `npx` start the real server as a grandchild, and `Drop` does not run when a
//! program is killed. So the server joins a group whose leader is a shell that reads a pipe from
//! us. When the pipe closes, the shell kills the group.

use std::io::Write;
use std::process::{Child, Command};

pub(super) struct Group {
    leader: Child,
}

impl Group {
    /// Makes `command` a member. Without a shell there is no group, and only the child is killed.
    #[cfg(unix)]
    pub(super) fn start_for(command: &mut Command) -> Option<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        const SCRIPT: &str = "trap '' HUP TERM
            while read -r signal; do kill -s $signal 0; done
            kill -s TERM 0; sleep 1; kill -s KILL 0";
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).process_group(0);
        shell.env_clear().env("PATH", "/usr/bin:/bin");
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let group = Self {
            leader: shell.spawn().ok()?,
        };
        command.process_group(group.leader.id().try_into().ok()?);
        Some(group)
    }

    #[cfg(not(unix))]
    pub(super) fn start_for(_: &mut Command) -> Option<Self> {
        None
    }

    pub(super) fn signal(&mut self, name: &str) {
        if let Some(orders) = &mut self.leader.stdin {
            // It fails only if the group has been killed by someone else.
            let _ = writeln!(orders, "{name}");
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal("KILL");
        let _ = self.leader.wait();
    }
}
