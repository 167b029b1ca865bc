//! The input as lines, without line ends or colour, with a few lines of lookahead.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use crate::error::{Cause, Error};
use crate::limits;

/// How many lines `peek` sees, the current one included.
pub const WINDOW: usize = 8;

#[derive(Default)]
struct Line {
    text: Vec<u8>,
    /// Its length in the input; zero past the end.
    bytes: u64,
    terminated: bool,
}

pub struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    /// A ring, indexed by line number.
    window: [Line; WINDOW],
    number: u64,
    /// Bytes taken since `start_commit`.
    spent: u64,
    coloured: bool,
    ended: bool,
    failure: Option<Error>,
    tape: Vec<u8>,
    recording: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: impl Read + 'a) -> Self {
        let mut lines = Self {
            input: BufReader::with_capacity(32 << 10, Box::new(input)),
            window: Default::default(),
            number: 1,
            spent: 0,
            coloured: false,
            ended: false,
            failure: None,
            tape: Vec::new(),
            recording: false,
        };
        (1..=WINDOW as u64).for_each(|number| lines.load(number));
        lines
    }

    /// The current line, or `None` at the end.
    pub fn current(&self) -> Option<&[u8]> {
        Some(self.line(0)).filter(|line| line.bytes > 0).map(|line| &line.text[..])
    }

    /// The line that is `ahead` of the current one; empty past the end.
    pub fn peek(&self, ahead: usize) -> &[u8] {
        &self.line(ahead).text
    }

    pub fn ends_before(&self, ahead: usize) -> bool {
        self.line(ahead).bytes == 0
    }

    /// The lines in sight, up to the first empty one.
    pub fn paragraph(&self) -> impl Iterator<Item = &[u8]> {
        (0..WINDOW).map(|ahead| self.peek(ahead)).take_while(|line| !line.is_empty())
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn is_terminated(&self) -> bool {
        self.line(0).terminated
    }

    /// Whether the current line was too long to keep whole.
    pub fn is_cut(&self) -> bool {
        self.line(0).bytes > limits::LINE_BYTES
    }

    pub fn advance(&mut self) {
        let line = &self.window[slot(self.number)];
        if line.bytes == 0 {
            return;
        }
        if self.recording {
            self.tape.extend_from_slice(&line.text);
            self.tape.push(b'\n');
            self.recording = self.tape.len() < limits::TEXT_BYTES;
        }
        self.load(self.number + WINDOW as u64);
        self.number += 1;
    }

    pub fn skip_blank(&mut self) {
        while self.current().is_some_and(|line| line.trim_ascii().is_empty()) {
            self.advance();
        }
    }

    /// Passes the lines that are `wanted`, and returns them up to the limit on text.
    pub fn take_while(&mut self, mut wanted: impl FnMut(&Self) -> bool) -> Vec<u8> {
        self.record();
        while self.current().is_some() && wanted(self) {
            self.advance();
        }
        self.stop_recording()
    }

    /// From here, copies the lines that are passed, whoever passes them, up to the limit on text.
    pub fn record(&mut self) {
        self.tape.clear();
        self.recording = true;
    }

    pub fn is_recording(&self) -> bool {
        self.recording
    }

    pub fn recorded(&self) -> &[u8] {
        &self.tape
    }

    pub fn stop_recording(&mut self) -> Vec<u8> {
        self.recording = false;
        std::mem::take(&mut self.tape)
    }

    pub fn start_commit(&mut self) {
        self.spent = 0;
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Counts `bytes` against the limit on one commit, and returns whether it still holds.
    pub fn spend(&mut self, bytes: u64) -> bool {
        self.spent += bytes;
        if self.spent > limits::COMMIT_BYTES {
            self.fail(Cause::GiantCommit.at_line(self.number));
        }
        self.spent <= limits::COMMIT_BYTES
    }

    /// Whether the lines have run out before the input did.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some() && self.current().is_none()
    }

    pub fn into_failure(self) -> Option<Error> {
        self.failure
    }

    pub fn error(&self, cause: Cause) -> Error {
        cause.at_line(self.number)
    }

    fn fail(&mut self, error: Error) {
        self.ended = true;
        self.failure.get_or_insert(error);
    }

    fn line(&self, ahead: usize) -> &Line {
        debug_assert!(ahead < WINDOW);
        &self.window[slot(self.number + ahead as u64)]
    }

    fn load(&mut self, number: u64) {
        let line = &mut self.window[slot(number)];
        line.text.clear();
        line.bytes = 0;
        if self.ended {
            return;
        }
        if let Err(error) = line.read(&mut self.input) {
            *line = Line::default();
            return self.fail(Cause::from(error).at_line(number));
        }
        // No line of a plain diff starts with an escape, though its content may hold some.
        self.coloured |= line.text.starts_with(b"\x1b[");
        if self.coloured {
            remove_colour(&mut line.text);
        }
        while line.text.pop_if(|end| matches!(end, b'\n' | b'\r')).is_some() {}
        // `git log -z` puts a NUL before each commit, and an mbox escapes an attached patch's start.
        if line.text.starts_with(b"\0commit ") || number == 1 && line.text.starts_with(b">From ") {
            line.text.remove(0);
        }
        let bytes = line.bytes;
        self.ended = bytes == 0;
        self.spend(bytes);
    }
}

impl Line {
    fn read(&mut self, input: &mut impl BufRead) -> io::Result<()> {
        self.bytes = input.take(limits::LINE_BYTES).read_until(b'\n', &mut self.text)? as u64;
        self.terminated = self.text.ends_with(b"\n");
        if !self.terminated && self.bytes == limits::LINE_BYTES {
            self.bytes += input.take(limits::COMMIT_BYTES).skip_until(b'\n')? as u64;
        }
        Ok(())
    }
}

fn slot(number: u64) -> usize {
    (number % WINDOW as u64) as usize
}

fn remove_colour(text: &mut Vec<u8>) {
    let (mut from, mut to) = (0, 0);
    while from < text.len() {
        if let [0x1b, b'[', rest @ ..] = &text[from..] {
            let digits = rest.iter().take_while(|b| matches!(b, b'0'..=b';')).count();
            if matches!(rest.get(digits), Some(b'm' | b'K')) {
                from += digits + 3;
                continue;
            }
        }
        text[to] = text[from];
        (from, to) = (from + 1, to + 1);
    }
    text.truncate(to);
}

pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

pub fn starts_with_any(line: impl AsRef<[u8]>, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.as_ref().starts_with(start.as_bytes()))
}
