//! Where a mail starts, and what its header says.

use encoding_rs::Encoding;
use mail_parser::{Message, MessageParser, MimeHeaders};

use crate::header::{self, Header, Kind};
use crate::lines::{Lines, lossy, starts_with_any};
use crate::{date, diff, message, subject};

/// An mbox's `From ` line. mboxo and `git format-patch` do not escape look-alikes in the body, so
/// it must hold a time or a hash, and a header must follow.
pub fn is_separator(lines: &Lines) -> bool {
    let is_time = |w: &[u8]| matches!(w, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':']);
    lines.peek(0).strip_prefix(b"From ").is_some_and(|rest| {
        (rest.windows(5).any(is_time) || header::starts_with_hash(rest)) && is_field(lines.peek(1))
    })
}

pub fn kind_of_separator(line: &[u8]) -> Kind {
    let from_git = header::starts_with_hash(&line[b"From ".len()..]);
    if from_git { Kind::GitMail } else { Kind::Mail }
}

/// A header with no `From ` line, as where mails are joined or text comes first.
pub fn is_header(lines: &Lines) -> bool {
    let has = |name: &[u8]| lines.paragraph().any(|line| line.starts_with(name));
    let line = lines.peek(0);
    starts_with_any(line, &["Return-Path: <", "Received: from ", "Received: by "])
        || starts_with_any(line, &["From: ", "Date: ", "Subject: "])
            && has(b"From: ")
            && has(b"Subject: ")
}

/// `Name: value`, but not the `Index:` line of a diff.
pub fn is_field(line: &[u8]) -> bool {
    let name = line.iter().take_while(|b| b.is_ascii_alphanumeric() || b"-_.".contains(b)).count();
    name > 0 && line.get(name) == Some(&b':') && !line.starts_with(b"Index:")
}

/// Takes the `From ` line, if there is one, and returns the hash on it.
pub fn take_separator(lines: &mut Lines) -> Option<String> {
    let line = is_separator(lines).then(|| lossy(lines.peek(0)).into_owned())?;
    lines.advance();
    header::full_hash(&line["From ".len()..])
}

/// Takes `Name: value` lines with their continuations.
pub fn take_fields(lines: &mut Lines) -> Vec<u8> {
    lines.take_while(|lines| {
        let line = lines.peek(0);
        let continues = matches!(line, [b' ' | b'\t', ..]) && !line.trim_ascii().is_empty();
        (continues || is_field(line)) && !diff::starts(lines)
    })
}

pub fn parse_fields(fields: &[u8]) -> Option<Message<'_>> {
    MessageParser::default().parse_headers(fields)
}

/// Whether the fields are a mail's, and not DEP-3's or the first lines of a message.
pub fn is_mail(fields: &Message) -> bool {
    // DEP-3 allows `Subject` for `Description`, whose paragraphs are parted by a dot.
    let is_dep3 = fields.header_raw("Subject").is_some_and(|text| text.contains("\n .\n"));
    let has = |name| fields.header_raw(name).is_some();
    !is_dep3 && (has("Subject") && !has("Description") || has("Content-Type") || has("Message-ID"))
}

/// Sets whatever `fields` state, so that fields in a body can override those above it.
pub fn apply_fields(fields: &Message, header: &mut Header) {
    let commit = &mut header.commit;
    if let Some(text) = fields.subject() {
        let subject = subject::parse(text, header.kind == Kind::GitMail);
        commit.message = subject.text.into();
        header.is_patch_mail = subject.is_patch;
        header.is_cover_letter = subject.is_cover_letter && !subject.is_reply;
        header.is_reply = subject.is_reply;
    }
    commit.author = author(fields).or(commit.author.take());
    commit.authored = fields.header_raw("Date").and_then(date::parse).or(commit.authored);
    let charset = fields.content_type().and_then(|kind| kind.attribute("charset"));
    // The lines were split as bytes, so only a charset that extends ASCII can be right.
    let charset = charset.and_then(|label| Encoding::for_label(label.as_bytes()));
    header.charset = charset.filter(|charset| charset.is_ascii_compatible());
    for (name, value) in fields.headers_raw() {
        if message::is_reference_field(name) {
            header.references.extend([name, ": ", value.trim(), "\n"]);
        }
    }
}

fn author(fields: &Message) -> Option<String> {
    let Some(from) = fields.from().and_then(|from| from.first()) else {
        return fields.header_raw("Author").map(|author| author.trim().into());
    };
    match (from.name(), from.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address).map(str::to_owned),
    }
}
