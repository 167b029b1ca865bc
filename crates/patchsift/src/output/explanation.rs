//! One commit in full, as the model saw it.

use std::io::{self, Write};

use console::Style;
use patchsift_commit::{Commit, Content, FileChange, LineKind};

use super::{Terminal, printable};
use crate::{Day, Finding};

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
    let fields = [
        ("commit", finding.commit.clone()),
        ("author", finding.author.clone()),
        ("date", finding.date.and_then(Day::of).map(|day| day.to_string())),
        ("score", Some(score)),
        ("note", (!remarks.is_empty()).then(|| remarks.join("; "))),
    ];
    for (name, value) in fields {
        if let Some(value) = value {
            writeln!(out, "{name:7} {}", printable(&value))?;
        }
    }
    writeln!(out)?;
    for line in commit.message.lines() {
        writeln!(out, "    {}", printable(line))?;
    }
    commit.files.iter().try_for_each(|file| write_file(out, file, terminal))
}

fn write_file(out: &mut impl Write, file: &FileChange, terminal: Terminal) -> io::Result<()> {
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
            format!("@@ -{} +{} @@ {}", hunk.old_start, hunk.new_start, printable(&hunk.heading));
        writeln!(out, "{}", terminal.paint(Style::new().cyan(), header.trim_end()))?;
        for line in hunk.lines() {
            let style = match line.kind {
                LineKind::Added => Style::new().green(),
                LineKind::Removed => Style::new().red(),
                LineKind::Context => Style::new(),
            };
            writeln!(
                out,
                "{}",
                terminal.paint(style, &format!("{}{}", line.kind.marker(), printable(line.text)))
            )?;
        }
    }
    Ok(())
}
