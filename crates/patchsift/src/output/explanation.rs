//! One commit in full, as the model saw it.

use std::io::{self, Write};

use console::Style;
use patchsift_commit::{Commit, Content, FileChange, LineKind};

use super::{Terminal, printable};
use crate::evidence::word_pieces;
use crate::{Evidence, Finding};

pub fn write_explanation(
    out: &mut impl Write,
    commit: &Commit,
    finding: &Finding,
    model: &str,
    terminal: Terminal,
) -> io::Result<()> {
    let score =
        format!("{:.3} ({} confidence, by {model})", finding.score, finding.confidence.name());
    let remarks = finding.remarks();
    let evidence = &finding.evidence;
    let words: Vec<String> =
        evidence.words.iter().map(|word| format!("{} ({:+.2})", word.text, word.weight)).collect();
    let fields = [
        ("commit", finding.commit.clone()),
        ("author", finding.author.clone()),
        ("date", super::day(finding)),
        ("score", Some(score)),
        ("words", (!words.is_empty()).then(|| words.join(", "))),
        ("note", (!remarks.is_empty()).then(|| remarks.join("; "))),
    ];
    for (name, value) in fields {
        if let Some(value) = value {
            writeln!(out, "{name:7} {}", printable(&value))?;
        }
    }
    writeln!(out)?;
    for line in commit.message.lines() {
        let marked = word_pieces(line).map(|piece| {
            let style =
                if evidence.has_word(piece) { Style::new().reverse() } else { Style::new() };
            terminal.paint(style, &printable(piece))
        });
        writeln!(out, "    {}", marked.collect::<String>())?;
    }
    commit.files.iter().try_for_each(|file| write_file(out, file, evidence, terminal))
}

fn write_file(
    out: &mut impl Write,
    file: &FileChange,
    evidence: &Evidence,
    terminal: Terminal,
) -> io::Result<()> {
    let origin = file.old_path.as_ref().map(|old| format!("{old} => ")).unwrap_or_default();
    let remark = match file.content {
        Content::Text if file.truncated => " (truncated)",
        Content::Text => "",
        Content::Binary => " (binary)",
        Content::Submodule => " (submodule)",
        Content::Missing => " (not in the clone)",
        Content::Unread => " (not read)",
    };
    writeln!(
        out,
        "\n{}{remark}",
        terminal.paint(Style::new().bold(), &printable(&(origin + &file.path)))
    )?;
    for hunk in &file.hunks {
        let header =
            format!("  @@ -{} +{} @@ {}", hunk.old_start, hunk.new_start, printable(&hunk.heading));
        writeln!(out, "{}", terminal.paint(Style::new().cyan(), header.trim_end()))?;
        for line in hunk.lines() {
            let style = match line.kind {
                LineKind::Added => Style::new().green(),
                LineKind::Removed => Style::new().red(),
                LineKind::Context => Style::new(),
            };
            let (gutter, style) = if evidence.has_line(&file.path, line) {
                ('>', style.bold())
            } else {
                (' ', style)
            };
            let text = format!("{gutter} {}{}", line.kind.marker(), printable(line.text));
            writeln!(out, "{}", terminal.paint(style, &text))?;
        }
    }
    Ok(())
}
