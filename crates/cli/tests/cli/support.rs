//! A scratch folder in which git and patchsift run, cut off from the user's settings.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/patches");
pub const FIX: &str = "Check the length to prevent an overflow";
pub const UNCHECKED: &str =
    "int copy(char *to, char *from, int len)\n{\n\tmemcpy(to, from, len);\n\treturn 0;\n}\n";
pub const CHECKED: &str = "int copy(char *to, char *from, int len)\n{\n\tif (len < 0 || len > MAX_LEN)\n\t\treturn -1;\n\tmemcpy(to, from, len);\n\treturn 0;\n}\n";

pub struct Sandbox {
    folder: tempfile::TempDir,
    /// Each commit is made a day after the last, from 2024-01-01.
    days: Cell<u32>,
}

/// Killed, with no chance to tidy up, when it is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), days: Cell::new(0) }
    }

    /// With a repository `repo` of three commits, tagged v1 to v3. The second is a fix.
    pub fn with_history() -> Self {
        let sandbox = Self::new();
        sandbox.git("init -q -b main repo");
        sandbox.add_history();
        sandbox
    }

    pub fn add_history(&self) {
        self.commit("Start", &[("src/copy.c", UNCHECKED), ("README", "Helo\n")]);
        self.git("-C repo tag v1");
        self.commit(FIX, &[("src/copy.c", CHECKED)]);
        self.git("-C repo tag -a -m v2 v2");
        self.commit("Spell hello", &[("README", "Hello\n")]);
        self.git("-C repo tag v3");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn url(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Commits a fix that differs from every other number's.
    pub fn commit_fix(&self, number: usize) -> String {
        let name = format!("src/copy{number}.c");
        self.commit(format!("Add part {number}"), &[(&name, "int unused;\n")]);
        self.commit(
            format!("{FIX} (CVE-2099-{number:04})"),
            &[(&name, &CHECKED.replace("MAX_LEN", &format!("MAX_{number}")))],
        )
    }

    /// Commits these files and any other change in `repo`, and returns the hash.
    pub fn commit(&self, message: impl AsRef<[u8]>, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(name, content)| self.write(&format!("repo/{name}"), content));
        self.write("message", message);
        self.git("-C repo add -A");
        self.git("-C repo commit -q --allow-empty --allow-empty-message -F ../message");
        self.days.set(self.days.get() + 1);
        self.git("-C repo rev-parse HEAD").trim().into()
    }

    pub fn git(&self, words: &str) -> String {
        let run = self.run(Path::new("git"), &words.split(' ').collect::<Vec<_>>(), b"");
        assert_eq!(run.status, 0, "git {words}: {}", run.err);
        run.out
    }

    /// Older versions of git do not.
    pub fn has_reftables(&self) -> bool {
        self.git("help --config").contains("init.defaultRefFormat")
    }

    pub fn patchsift(&self, words: &str) -> Run {
        self.patchsift_with(&words.split(' ').collect::<Vec<_>>(), b"")
    }

    pub fn patchsift_with(&self, words: &[&str], input: &[u8]) -> Run {
        self.run(Path::new(env!("CARGO_BIN_EXE_patchsift")), words, input)
    }

    /// Every finding, as JSON.
    pub fn scan(&self, words: &str) -> Run {
        self.patchsift(&format!("scan --all --format jsonl {words}"))
    }

    /// Starts patchsift, and leaves it running.
    pub fn spawn(&self, words: &str) -> Running {
        let mut command = self.command(
            Path::new(env!("CARGO_BIN_EXE_patchsift")),
            &words.split(' ').collect::<Vec<_>>(),
        );
        Running(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    pub fn command(&self, program: &Path, words: &[&str]) -> Command {
        let date = format!("{} +0000", 1_704_110_400 + self.days.get() * 86_400);
        let mut command = Command::new(program);
        command
            .args(words)
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path("home")).env("GIT_CONFIG_NOSYSTEM", "1");
        for who in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{who}_NAME"), "bot[bot]")
                .env(format!("GIT_{who}_EMAIL"), "bot@example.org");
            command.env(format!("GIT_{who}_DATE"), &date);
        }
        command
    }

    fn run(&self, program: &Path, words: &[&str], input: &[u8]) -> Run {
        let mut child = self
            .command(program, words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            status: output.status.code().unwrap(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.err.contains(words), "no `{words}` in: {}", self.err);
        self
    }

    /// Exit 2, no results, and these words in the error.
    #[track_caller]
    pub fn fails(self, words: &str) -> Self {
        assert_eq!(self.out, "");
        self.exits(2).says(words)
    }

    pub fn rows(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One key of every row, sorted.
    pub fn column(&self, key: &str) -> Vec<String> {
        let mut cells: Vec<String> =
            self.rows().iter().map(|row| row[key].as_str().unwrap().into()).collect();
        cells.sort();
        cells
    }

    #[track_caller]
    pub fn row(&self, subject: &str) -> Value {
        self.rows()
            .into_iter()
            .find(|row| row["subject"] == subject)
            .unwrap_or_else(|| panic!("no `{subject}` in {}", self.out))
    }
}
