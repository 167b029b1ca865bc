//! Decodes the parts of a MIME mail.

use mail_parser::{Message, MessageParser, MimeHeaders};

use crate::error::Cause;
use crate::header::Kind;
use crate::lines::Lines;
use crate::{limits, mail};

pub struct Part {
    pub bytes: Vec<u8>,
    pub file_name: Option<String>,
    /// Plain text that is no attachment.
    pub is_body: bool,
    /// Its transfer encoding is broken, so `bytes` are as they came.
    pub is_damaged: bool,
}

/// Whether the body cannot be read as it stands.
pub fn needs_decoding(fields: &Message) -> bool {
    let encoding = fields.content_transfer_encoding().unwrap_or_default();
    boundary(fields).is_some()
        || ["base64", "quoted-printable"].iter().any(|name| encoding.eq_ignore_ascii_case(name))
}

/// Takes the body of the mail whose header was `raw`, and decodes its parts, less HTML.
pub fn take_parts(fields: &Message, raw: &[u8], lines: &mut Lines) -> Result<Vec<Part>, Cause> {
    let (mut raw, mut is_whole) = (raw.to_vec(), true);
    let mut closing = boundary(fields).map(|boundary| format!("--{boundary}--"));
    while let Some(line) = lines.current() {
        // An attached `git format-patch` file opens with a `From ` line of its own.
        if mail::is_separator(lines)
            && (closing.is_none() || mail::kind_of_separator(line) != Kind::GitMail)
        {
            break;
        }
        closing.take_if(|closing| line.starts_with(closing.as_bytes()));
        is_whole &= !lines.is_cut() && (raw.len() as u64) < limits::MAIL_BYTES;
        if is_whole {
            raw.extend_from_slice(line);
            raw.push(b'\n');
        }
        lines.advance();
    }
    if !is_whole {
        return Err(Cause::GiantMail);
    }
    let mut parts = Vec::new();
    collect_parts(&raw, 0, &mut parts)?;
    Ok(parts)
}

/// mail-parser follows nested mails to any depth, and dropping the result can overflow the stack.
/// So it is given only the leaves.
fn collect_parts(raw: &[u8], depth: usize, parts: &mut Vec<Part>) -> Result<(), Cause> {
    if depth > limits::MAIL_DEPTH || parts.len() >= limits::MAIL_PARTS {
        return Err(Cause::GiantMail);
    }
    let body_start = match raw {
        [b'\n', ..] => 1,
        _ => memchr::memmem::find(raw, b"\n\n").map_or(raw.len(), |end| end + 2),
    };
    let (fields, body) = raw.split_at(body_start);
    let verbatim =
        |is_body| Part { bytes: body.into(), file_name: None, is_body, is_damaged: false };
    let Some(fields) = mail::parse_fields(fields) else {
        parts.push(verbatim(true));
        return Ok(());
    };
    let kind = fields.content_type().map(|kind| (kind.ctype(), kind.subtype().unwrap_or_default()));
    if let Some(boundary) = boundary(&fields) {
        let sections = sections(body, boundary);
        if sections.is_empty() {
            parts.push(Part { is_damaged: true, ..verbatim(true) });
        }
        for section in sections {
            collect_parts(section, depth + 1, parts)?;
        }
    } else if matches!(kind, Some(("message" | "multipart", _))) {
        parts.push(verbatim(false));
    } else if kind != Some(("text", "html")) {
        let mail = MessageParser::default().parse(raw).ok_or(Cause::BadMail)?;
        let part = mail.parts.first().ok_or(Cause::BadMail)?;
        let file_name = part.attachment_name().map(str::to_owned);
        parts.push(Part {
            bytes: part.contents().into(),
            is_body: file_name.is_none() && matches!(kind, None | Some(("text", "plain"))),
            file_name,
            is_damaged: part.is_encoding_problem,
        });
    }
    Ok(())
}

fn boundary<'a>(fields: &'a Message) -> Option<&'a str> {
    fields.content_type().filter(|kind| kind.ctype() == "multipart")?.attribute("boundary")
}

/// What lies between the boundary lines, with one section more than the limit at most.
fn sections<'a>(body: &'a [u8], boundary: &str) -> Vec<&'a [u8]> {
    let (mut sections, mut start, mut at) = (Vec::new(), None, 0);
    for line in body.split_inclusive(|byte| *byte == b'\n') {
        let rest = line.strip_prefix(b"--").and_then(|rest| rest.strip_prefix(boundary.as_bytes()));
        if let Some(end @ (b"" | b"--")) = rest.map(<[u8]>::trim_ascii_end) {
            sections.extend(start.map(|start| &body[start..at]));
            start = end.is_empty().then_some(at + line.len());
        }
        if sections.len() > limits::MAIL_PARTS {
            break;
        }
        at += line.len();
    }
    sections.extend(start.map(|start| &body[start..]));
    sections
}
