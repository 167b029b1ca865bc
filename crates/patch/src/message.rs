//! Finds the commit message in the text above a diff.

use patchsift_commit::{Commit, advisory};

use crate::header::{Header, Kind};
use crate::lines::{lossy, starts_with_any};
use crate::{date, mail};

/// Adds to `header` what `text`, which lies between it and the diff, says.
pub fn absorb(header: &mut Header, text: &[u8]) {
    let text = match header.charset {
        Some(charset) => charset.decode_without_bom_handling(text).0,
        None => lossy(text),
    };
    let mut lines: Vec<&str> = text.lines().collect();
    while lines.pop_if(|line| announces_diff(line)).is_some() {}
    if header.kind == Kind::Mail {
        lines = below_inner_header(header, &lines).to_vec();
    }
    let is_unindented = header.commit.message.trim().is_empty()
        && lines
            .first()
            .is_some_and(|l| l.starts_with(char::is_alphabetic) && !l.starts_with("Notes"));
    let end = match header.kind {
        Kind::GitLog if !is_unindented => 0,
        Kind::GitOneline if lines.iter().any(|line| line.starts_with("Notes")) => 0,
        Kind::SvnLog => 0,
        kind => end_of_message(kind, &lines),
    };
    let (body, notes) = lines.split_at(end);
    let body = match header.kind {
        Kind::Prose => from_prose(body, &mut header.commit),
        Kind::Mail | Kind::GitMail => join(body.iter().map(|line| unescape_from(line))),
        _ => join(body.iter().copied()),
    };
    append(&mut header.commit.message, &body);
    header.references += &references(notes.iter().copied());
}

/// Adds `text` as a paragraph.
pub fn append(message: &mut String, text: &str) {
    let text = text.trim_start_matches('\n').trim_end();
    message.truncate(message.trim_end().len());
    if !text.is_empty() {
        message.extend([if message.is_empty() { "" } else { "\n\n" }, text]);
    }
}

/// The lines that name an advisory or an upstream commit. Indented ones are git's, not a packager's.
pub fn references<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    join(lines.filter(|line| {
        line.starts_with(|first: char| first.is_alphabetic() || "[(#".contains(first))
            && !starts_with_any(line, &["base-commit:", "prerequisite-"])
            && is_reference(line)
    }))
}

fn is_reference(line: &str) -> bool {
    line.split_once(':').is_some_and(|(name, _)| is_reference_field(name))
        || line.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 40)
        || advisory::ids(line).next().is_some()
}

pub fn is_reference_field(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches!(&name[..], "cve" | "origin" | "bug" | "upstream" | "applied-upstream")
        || starts_with_any(&name, &["bug-", "upstream-", "cve-", "git-commit"])
}

/// A line of a diffstat: a file's, the total, or a summary.
pub fn is_diffstat(line: &str) -> bool {
    let counts = line.rsplit_once(" | ").map(|(_, counts)| counts.trim_start());
    let is_file = counts.is_some_and(|counts| {
        counts.starts_with("Bin")
            || counts.starts_with(|c: char| c.is_ascii_digit())
                && counts.bytes().all(|byte| byte.is_ascii_digit() || b" +-!".contains(&byte))
    });
    line.starts_with(' ') && is_file || is_total(line) || is_summary(line)
}

fn is_total(line: &str) -> bool {
    let after_number = |rest: &str| {
        let words = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        words.len() < rest.len() && starts_with_any(words, &[" file changed", " files changed"])
    };
    line.strip_prefix(' ').is_some_and(after_number)
}

fn is_summary(line: &str) -> bool {
    starts_with_any(line, &[" create mode ", " delete mode ", " mode change "])
        || starts_with_any(line, &[" rename ", " copy ", " rewrite "]) && line.ends_with("%)")
}

/// Whether `text` ends with a diffstat and an empty line, as before git's own diff.
pub fn ends_with_diffstat(text: &[u8]) -> bool {
    text.strip_suffix(b"\n\n").is_some_and(|text| {
        let mut lines = text.rsplit(|byte| *byte == b'\n').map(lossy);
        lines.find(|line| !is_summary(line)).is_some_and(|line| is_total(&line))
    })
}

/// Whether `text` has a `---` line with a diffstat right below it.
pub fn promises_diff(text: &[u8]) -> bool {
    let text = lossy(text);
    text.lines().zip(text.lines().skip(1)).any(|(line, next)| line == "---" && is_diffstat(next))
}

/// What diff tools print before a file's `---` line.
fn announces_diff(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "diff ",
        "index ",
        "Index: ",
        "====",
        "=== ",
        "RCS file: ",
        "retrieving revision ",
        "Only in ",
        "IDEA additional info:",
        "Subsystem: com.intellij",
        "<+>",
    ];
    starts_with_any(line, STARTS)
}

/// The number of lines before the notes, diffstat or signature.
fn end_of_message(kind: Kind, lines: &[&str]) -> usize {
    let is_rule = |line: &&str| line.trim_end() == "---";
    let end = match kind {
        // A message may hold rules of its own, but git's comes last.
        Kind::GitMail => lines.iter().rposition(is_rule).filter(|rule| {
            let below = &lines[rule + 1..];
            below.iter().any(|line| is_diffstat(line) || line.starts_with("Notes"))
                || below.iter().all(|line| line.trim().is_empty())
        }),
        Kind::Mail => lines.iter().position(|line| is_rule(line) || *line == "-- "),
        Kind::Prose => lines.iter().position(is_rule),
        _ => None,
    };
    end.unwrap_or_else(|| {
        let is_text = |line: &&str| !(line.trim().is_empty() || is_diffstat(line) || is_rule(line));
        lines.iter().rposition(is_text).map_or(0, |last| last + 1)
    })
}

/// As for `git am`, a scissors line drops what is above it, and fields may open the body.
fn below_inner_header<'a, 'b>(header: &mut Header, mut lines: &'a [&'b str]) -> &'a [&'b str] {
    let is_scissors = |line: &&str| {
        line.contains("--")
            && (line.contains(">8") || line.contains("8<"))
            && line.bytes().all(|byte| b"- <>8".contains(&byte))
    };
    if let Some(scissors) = lines.iter().rposition(is_scissors) {
        lines = &lines[scissors + 1..];
    }
    lines = &lines[lines.iter().take_while(|line| line.trim().is_empty()).count()..];
    let is_field = |line: &str| starts_with_any(line, &["From: ", "Date: ", "Subject: "]);
    if !lines.first().is_some_and(|line| is_field(line)) {
        return lines;
    }
    let count =
        lines.iter().take_while(|line| is_field(line) || line.starts_with([' ', '\t'])).count();
    if let Some(fields) = mail::parse_fields(join(lines[..count].iter().copied()).as_bytes()) {
        mail::apply_fields(&fields, header);
    }
    &lines[count..]
}

/// Undoes an mbox's escaping of `From `.
fn unescape_from(line: &str) -> &str {
    line.strip_prefix('>')
        .filter(|l| l.trim_start_matches('>').starts_with("From "))
        .unwrap_or(line)
}

/// Reads free text, `#` comments and DEP-3 fields. The description comes first.
fn from_prose(lines: &[&str], commit: &mut Commit) -> String {
    let is_commented =
        lines.iter().find(|l| !l.trim().is_empty()).is_some_and(|l| l.starts_with('#'));
    let lines =
        lines.iter().filter_map(|line| if is_commented { uncomment(line) } else { Some(line) });
    let (mut description, mut rest, mut in_description) = (String::new(), String::new(), false);
    for line in lines {
        if in_description && line.starts_with([' ', '\t']) {
            description.extend([if line.trim() == "." { "" } else { &line[1..] }, "\n"]);
            continue;
        }
        let (name, value) = line.split_once(':').unwrap_or_default();
        let (name, value) = (name.to_ascii_lowercase(), value.trim());
        in_description = matches!(&name[..], "description" | "subject");
        match &name[..] {
            _ if in_description => {
                let synopsis = crate::subject::parse(value, false).text;
                description.extend([synopsis, "\n\n"]);
            }
            "author" | "from" => _ = commit.author.get_or_insert_with(|| value.into()),
            "date" => commit.authored = date::parse(value).or(commit.authored),
            "last-update" => commit.authored = commit.authored.or_else(|| date::parse(value)),
            "forwarded" if !is_reference(line) => {}
            _ => rest.extend([line, "\n"]),
        }
    }
    // A dot may follow the synopsis, which already ends its paragraph.
    let mut message = description.replacen("\n\n\n", "\n\n", 1);
    append(&mut message, &rest);
    message
}

/// `None` for the script lines of a dpatch file.
fn uncomment(line: &str) -> Option<&str> {
    if starts_with_any(line, &["#!", "@DPATCH@"]) {
        return None;
    }
    let text = line.trim_start_matches('#');
    let text = text.strip_prefix(" DP:").unwrap_or(text);
    Some(text.strip_prefix(' ').filter(|_| line.starts_with('#')).unwrap_or(text))
}

fn join<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}
