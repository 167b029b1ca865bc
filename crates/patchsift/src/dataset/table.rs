//! Reads a CSV file as people save it: any usual separator, header case, title rows and blank rows.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
const MAX_TITLE_ROWS: usize = 20;

/// A column's name, then the other names that it goes by.
pub(super) type Column = &'static [&'static str];

pub(super) struct Row<'a> {
    header: &'a [String],
    cells: &'a StringRecord,
}

/// A text file's content. A byte order mark names its encoding, which is otherwise UTF-8.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Parses each row under the header that has the `required` columns. Errors name the line.
pub(super) fn read<T>(
    path: &Path,
    required: &[Column],
    mut parse: impl FnMut(Row) -> Result<T>,
) -> Result<Vec<T>> {
    let text = read_text(path)?;
    let Some((header, records)) =
        SEPARATORS.iter().find_map(|separator| from_header(&text, *separator, required))
    else {
        let names: Vec<&str> = required.iter().map(|column| column[0]).collect();
        bail!("{} needs a header row with the columns {}", path.display(), names.join(", "));
    };
    let mut rows = Vec::new();
    for cells in records {
        let cells = cells?;
        let is_header_again = cells.iter().map(normalised).eq(header.iter().cloned());
        if cells.iter().all(|cell| cell.trim().is_empty()) || is_header_again {
            continue;
        }
        let line = cells.position().map_or(0, csv::Position::line);
        let row = Row { header: &header, cells: &cells };
        let parsed = row.check_width().and_then(|()| parse(row));
        rows.push(parsed.with_context(|| format!("{}, line {line}", path.display()))?);
    }
    ensure!(!rows.is_empty(), "{} has a header but no rows", path.display());
    Ok(rows)
}

pub(super) fn has_header(text: &str, required: &[Column]) -> bool {
    SEPARATORS.iter().any(|separator| from_header(text, *separator, required).is_some())
}

type Records<'a> = csv::StringRecordsIntoIter<&'a [u8]>;

fn from_header<'a>(
    text: &'a str,
    separator: u8,
    required: &[Column],
) -> Option<(Vec<String>, Records<'a>)> {
    let mut builder = csv::ReaderBuilder::new();
    let mut records = builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records();
    let names = |cells: StringRecord| cells.iter().map(normalised).collect::<Vec<_>>();
    let is_header =
        |names: &Vec<String>| required.iter().all(|column| position(names, column).is_some());
    let header = records.by_ref().take(MAX_TITLE_ROWS).flatten().map(names).find(is_header)?;
    Some((header, records))
}

fn normalised(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

fn position(header: &[String], column: Column) -> Option<usize> {
    column.iter().find_map(|name| header.iter().position(|found| found == name))
}

impl<'a> Row<'a> {
    /// As written. `None` if the file has no such column or the row stops short of it.
    pub fn raw(&self, column: Column) -> Option<&'a str> {
        self.cells.get(position(self.header, column)?)
    }

    /// Trimmed, and `None` if empty.
    pub fn get(&self, column: Column) -> Option<&'a str> {
        self.raw(column).map(str::trim).filter(|cell| !cell.is_empty())
    }

    pub fn optional<T: FromStr<Err: std::fmt::Display>>(
        &self,
        column: Column,
    ) -> Result<Option<T>> {
        self.get(column)
            .map(|cell| cell.parse().map_err(|error| anyhow!("`{}`: {error}", column[0])))
            .transpose()
    }

    pub fn required<T: FromStr<Err: std::fmt::Display>>(&self, column: Column) -> Result<T> {
        self.optional(column)?.with_context(|| format!("`{}` is empty", column[0]))
    }

    fn check_width(&self) -> Result<()> {
        let has_extra =
            self.cells.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty());
        ensure!(
            !has_extra,
            "the row has more cells than the header: put quotes around a cell that holds the separator"
        );
        Ok(())
    }
}
