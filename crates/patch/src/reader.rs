//! Cuts the input into entries (a header, text and a diff) and makes a commit of each.

use std::io::Read;

use patchsift_commit::{Caps, Commit, advisory};

use crate::diff::{self, Diff};
use crate::error::{Cause, Error};
use crate::header::{self, Header, Kind};
use crate::lines::{Lines, lossy, starts_with_any};
use crate::{decode, limits, mail, message, mime};

type Sink<'a> = &'a mut dyn FnMut(Result<Commit, Error>);

pub fn read(text: impl Read, file_name: Option<&str>, each: Sink) {
    let mut lines = Lines::new(text);
    lines.skip_blank();
    let first = lines.peek(0).trim_ascii().to_ascii_lowercase();
    // A page that shows a diff has escaped its `<` and `&`, so reading on would misread it.
    if starts_with_any(&first, &["<!doctype html", "<html", "<head", "<?xml"]) {
        return each(Err(Cause::Html.into()));
    } else if first.contains(&0) {
        return each(Err(Cause::Binary.into()));
    } else if first.contains(&b'\r') && lines.ends_before(1) {
        return each(Err(Cause::CarriageReturns.into()));
    }
    let if_nothing = if lines.current().is_none() { Cause::Empty } else { Cause::NoDiff };
    let mut found = false;
    let mut sink = |result| {
        found = true;
        each(result);
    };
    Reader::new(lines, file_name, &mut sink, 0).run(Header::default());
    if !found {
        each(Err(if_nothing.into()));
    }
}

struct Reader<'a> {
    lines: Lines<'a>,
    file_name: Option<&'a str>,
    each: Sink<'a>,
    /// How many MIME mails enclose these lines.
    depth: usize,
    is_oneline: bool,
    /// References from text above the next header.
    carried: String,
}

/// What follows a header.
struct Body {
    text: Vec<u8>,
    diff: Result<Diff, Error>,
}

impl<'a> Reader<'a> {
    fn new(mut lines: Lines<'a>, file_name: Option<&'a str>, each: Sink<'a>, depth: usize) -> Self {
        lines.skip_blank();
        let is_oneline = header::starts_oneline_log(&lines);
        Self { lines, file_name, each, depth, is_oneline, carried: String::new() }
    }

    /// Reads all entries. `outer` stands in if the first has no header. Returns the bytes
    /// taken, and `outer` with the text added if no diff followed it.
    fn run(mut self, outer: Header) -> (u64, Option<Header>) {
        let (mut outer, mut unused, mut spent) = (Some(outer), None, 0);
        while self.lines.current().is_some() {
            spent += self.lines.spent();
            self.lines.start_commit();
            let is_first = outer.is_some();
            let Some((mut header, text)) = self.take_header(outer.take()) else { continue };
            header.references += &std::mem::take(&mut self.carried);
            let body = self.take_body(&header, text);
            if self.lines.has_failed() {
                break;
            }
            match body.diff {
                _ if header.is_cover_letter => {}
                // Replies quote scraps of diffs.
                Err(_) if header.is_reply => {}
                Err(error) => (self.each)(Err(error)),
                Ok(diff) if !diff.is_empty() => self.emit(header, &body.text, diff),
                Ok(_) => {
                    self.carried = references_for_next(&header, &body.text);
                    if is_first {
                        message::absorb(&mut header, &body.text);
                        unused = Some(header);
                    }
                }
            }
        }
        spent += self.lines.spent();
        if let Some(error) = self.lines.into_failure() {
            (self.each)(Err(error));
        }
        (spent, unused)
    }

    fn kind_here(&self) -> Option<Kind> {
        if self.is_oneline && header::starts_with_hash(self.lines.peek(0)) {
            return Some(Kind::GitOneline);
        }
        Kind::at(&self.lines)
    }

    /// Takes a header, and any lines that only looked like one. A MIME mail is read whole.
    fn take_header(&mut self, outer: Option<Header>) -> Option<(Header, Vec<u8>)> {
        let kind = self.kind_here().unwrap_or_default();
        let lines = &mut self.lines;
        let commit = match kind {
            _ if outer.as_ref().is_some_and(|outer| outer.kind.is_mail()) => {
                return Some((outer?, Vec::new()));
            }
            Kind::GitLog => header::git_log(lines),
            Kind::GitOneline => header::git_oneline(lines),
            Kind::HgExport => header::hg_export(lines),
            Kind::HgLog => header::hg_log(lines),
            Kind::SvnLog => header::svn_log(lines),
            Kind::Prose if !mail::is_field(lines.peek(0)) => {
                return Some((outer.unwrap_or_default(), Vec::new()));
            }
            Kind::Prose | Kind::Mail | Kind::GitMail => return self.take_mail(kind, outer),
        };
        Some((Header { kind, commit, ..Header::default() }, Vec::new()))
    }

    fn take_mail(&mut self, kind: Kind, outer: Option<Header>) -> Option<(Header, Vec<u8>)> {
        let start = self.lines.number();
        let id = mail::take_separator(&mut self.lines);
        let raw = mail::take_fields(&mut self.lines);
        let Some(fields) = mail::parse_fields(&raw).filter(mail::is_mail) else {
            let mut header = outer.unwrap_or_default();
            header.commit.id = id.or(header.commit.id);
            return Some((header, raw));
        };
        let kind = if kind == Kind::Prose { Kind::Mail } else { kind };
        let commit = Commit { id, ..Commit::default() };
        let mut header = Header { kind, commit, ..Header::default() };
        mail::apply_fields(&fields, &mut header);
        header.references += &std::mem::take(&mut self.carried);
        if !mime::needs_decoding(&fields) {
            return Some((header, Vec::new()));
        }
        let parts = mime::take_parts(&fields, &raw, &mut self.lines);
        if !self.lines.has_failed()
            && let Err(cause) = parts.and_then(|parts| self.read_parts(header, parts, start))
        {
            (self.each)(Err(cause.at_line(start)));
        }
        None
    }

    /// An attachment with no header of its own takes the mail's, with its message.
    fn read_parts(
        &mut self,
        mut mail: Header,
        parts: Vec<mime::Part>,
        start: u64,
    ) -> Result<(), Cause> {
        if self.depth >= limits::MAIL_DEPTH {
            return Err(Cause::GiantMail);
        }
        // Parts come as UTF-8.
        mail.charset = None;
        for part in parts {
            let outer = if part.is_body {
                mail.clone()
            } else {
                let (commit, references) = (mail.commit.clone(), mail.references.clone());
                Header { commit, references, ..Header::default() }
            };
            // An attachment's name matters only as evidence.
            let name =
                part.file_name.as_deref().filter(|name| advisory::ids(name).next().is_some());
            let mut found = false;
            let mut each = |result: Result<Commit, Error>| {
                found = true;
                // Lines of a decoded part are not lines of the input.
                (self.each)(result.map_err(|error| error.at_line(start)));
            };
            let lines = Lines::new(decode::text(&part.bytes[..]).map_err(|_| Cause::BadMail)?);
            let reader = Reader::new(lines, name.or(self.file_name), &mut each, self.depth + 1);
            let (spent, unused) = reader.run(outer);
            if part.is_damaged && !found {
                return Err(Cause::BadMail);
            } else if !self.lines.spend(spent) {
                break;
            } else if let Some(header) = unused.filter(|_| part.is_body) {
                mail = header;
                // Every later part copies it.
                Caps::SCAN.apply(&mut mail.commit);
                mail.references
                    .truncate(mail.references.floor_char_boundary(Caps::SCAN.message_bytes));
            }
        }
        Ok(())
    }

    /// Takes everything up to the next header. `text` is the part that is already taken.
    fn take_body(&mut self, header: &Header, mut text: Vec<u8>) -> Body {
        let mut diff = Diff::default();
        let mut stray_hunk = None;
        self.lines.record();
        while self.lines.current().is_some() && !diff::starts(&self.lines) {
            // The message of a patch may quote any header.
            let is_quoted = header.kind.is_mail()
                && !(header.is_cover_letter || header.is_reply || mail::is_separator(&self.lines));
            if !is_quoted && self.kind_here().is_some() {
                break;
            }
            stray_hunk = stray_hunk.or(diff.pass_over(&mut self.lines).err());
        }
        let above = self.lines.recorded().to_vec();
        let (above, diff) = if diff::starts(&self.lines) {
            self.take_diff(header.kind, above, diff)
        } else if let Some(error) = stray_hunk {
            (above, Err(error))
        } else if header.is_patch_mail && self.depth == 0 && message::promises_diff(&above) {
            (above, Err(self.lines.error(Cause::OnlyDiffstat)))
        } else {
            (above, Ok(diff))
        };
        self.lines.stop_recording();
        text.extend(above);
        Body { text, diff }
    }

    /// In a mail, a diff that comes before the diffstat is quoted by the message. That is known
    /// only on reaching the diffstat, so until then the lines are recorded as text too.
    fn take_diff(
        &mut self,
        kind: Kind,
        mut text: Vec<u8>,
        diff: Diff,
    ) -> (Vec<u8>, Result<Diff, Error>) {
        if !kind.is_mail() || message::promises_diff(&text) {
            self.lines.stop_recording();
        }
        let mut result = Ok(diff);
        while self.lines.current().is_some() {
            let may_be_quoted = self.lines.is_recording();
            let starts = diff::starts(&self.lines);
            if starts && may_be_quoted && message::ends_with_diffstat(self.lines.recorded()) {
                (text, result) = (self.lines.stop_recording(), Ok(Diff::default()));
            } else if !starts
                && let Some(next) = self.kind_here()
                && (next.is_mail() || !may_be_quoted || kind != Kind::GitMail)
            {
                break;
            } else if kind == Kind::Prose && self.lines.peek(0).starts_with(b"Description:") {
                // The next of several joined DEP-3 patches.
                break;
            }
            let step = match &mut result {
                Ok(diff) if starts => diff.take_file(&mut self.lines),
                Ok(diff) => diff.pass_over(&mut self.lines),
                Err(_) => {
                    self.lines.advance();
                    continue;
                }
            };
            result = step.and(result);
        }
        (text, result)
    }

    fn emit(&mut self, mut header: Header, text: &[u8], diff: Diff) {
        message::absorb(&mut header, text);
        let mut commit = header.commit;
        message::append(&mut commit.message, &header.references);
        commit.message = commit.message.trim().into();
        commit.file_name = self.file_name.map(str::to_owned);
        diff.move_into(&mut commit);
        Caps::SCAN.apply(&mut commit);
        (self.each)(Ok(commit));
    }
}

/// Packagers put their references above upstream's header, bare or in a header of their own.
fn references_for_next(header: &Header, text: &[u8]) -> String {
    let text = lossy(text);
    let is_signed = text.lines().any(|line| line.trim_end() == "--");
    if header.kind == Kind::Prose || header.kind == Kind::GitMail && !is_signed {
        message::references(text.lines())
    } else {
        String::new()
    }
}
