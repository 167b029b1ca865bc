//! Runs the user's own `git`.

use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::Error;

pub(crate) fn git() -> Command {
    let mut command = Command::new("git");
    // Set when patchsift runs inside a hook, and then about another repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// What the command printed. With a time-out nobody is watching, so git may not ask for a password.
pub(crate) fn run(
    command: &mut Command,
    purpose: &str,
    timeout: Option<Duration>,
) -> Result<String, Error> {
    let output = match timeout {
        None => command.output().map(Some),
        Some(timeout) => {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(command, 0);
            // Ends a stalled transfer even if patchsift is killed, and so cannot.
            let stall = (2 * timeout.as_secs() + 1).to_string();
            command.env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env("GIT_HTTP_LOW_SPEED_TIME", stall);
            command.env("GIT_TERMINAL_PROMPT", "0").spawn().and_then(|child| wait(child, timeout))
        }
    };
    let output = output.map_err(|error| {
        Error::GitCommand(format!("cannot run git to {purpose} ({error}): install git"))
    })?;
    let output = output.ok_or(Error::TimedOut(timeout.unwrap_or_default()))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        return Err(Error::GitCommand(format!(
            "git could not {purpose} ({cause}): check the address and your access"
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// `None` if it took too long. It is then killed, with the helpers that it started.
fn wait(child: Child, timeout: Duration) -> std::io::Result<Option<Output>> {
    #[cfg(unix)]
    let kill = {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(&child);
        move || _ = kill_process_group(group, Signal::KILL)
    };
    #[cfg(not(unix))]
    let kill = {
        let id = child.id().to_string();
        move || _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output()
    };
    let (sender, outcome) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    outcome.recv_timeout(timeout).inspect_err(|_| kill()).ok().transpose()
}
