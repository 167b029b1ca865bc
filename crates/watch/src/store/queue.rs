//! Reads findings: a page of the queue, one in full, or counts by month.

use anyhow::Result;
use patchsift::Confidence;
use patchsift_commit::Commit;
use rusqlite::types::Value;
use rusqlite::{Params, params_from_iter};
use serde::{Deserialize, Serialize};

use super::{Decision, Store, timestamp};

const DEFAULT_LIMIT: u8 = 50;
const CONFIDENCES: [Confidence; 3] = [Confidence::Low, Confidence::Medium, Confidence::High];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    repository: Option<i64>,
    /// The least; by default medium.
    confidence: Option<Confidence>,
    state: State,
    /// In the subject, the note or the weakness, or at the start of the hash.
    pub text: String,
    order: Order,
    after: Option<Cursor>,
    limit: Option<std::num::NonZeroU8>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    #[default]
    Any,
    Open,
    Fix,
    Other,
    Unsure,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    #[default]
    Score,
    Date,
}

/// The sort key and id of a page's last finding, so that a deep page costs no more than the first.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Cursor(f64, i64);

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parts = text
            .split_once('_')
            .and_then(|(key, id)| Some(Self(key.parse().ok()?, id.parse().ok()?)));
        parts.filter(|cursor| cursor.0.is_finite()).ok_or("give the `next` of the page before")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub id: i64,
    pub repository: String,
    pub commit: String,
    /// Fit to print.
    pub subject: String,
    pub score: f64,
    pub confidence: &'static str,
    pub weakness: Option<String>,
    pub url: Option<String>,
    pub date: String,
    pub found: String,
    pub gone: bool,
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(skip)]
    committed: i64,
}

#[derive(Serialize)]
pub struct Page {
    pub findings: Vec<Item>,
    pub next: Option<String>,
}

pub struct Detail {
    pub item: Item,
    /// As a row of `scan --format jsonl`.
    pub row: serde_json::Value,
    pub commit: Commit,
    /// The hashes of other commits with the same change.
    pub copies: Vec<String>,
}

#[derive(Serialize)]
pub struct Month {
    /// YYYY-MM, of the commits.
    pub month: String,
    pub findings: i64,
    pub high: i64,
}

impl Filter {
    /// SQL over `findings f`, and its values. A `+` keeps SQLite on the index that gives the order.
    fn conditions(&self) -> (String, Vec<Value>) {
        let mut sql = String::from("+repository IN (SELECT id FROM repositories WHERE is_watched");
        let mut values = Vec::new();
        if let Some(repository) = self.repository {
            sql += " AND id = ?";
            values.push(repository.into());
        }
        // A verdict keeps a finding in view, whatever a later model thinks of it.
        sql += match self.confidence {
            None => ") AND (confidence > 0 OR verdict IS NOT NULL)",
            Some(Confidence::Low) => ")",
            Some(Confidence::Medium) => ") AND confidence > 0",
            Some(Confidence::High) => ") AND confidence > 1",
        };
        sql += match self.state {
            State::Any => "",
            State::Open => " AND verdict IS NULL",
            State::Fix => " AND verdict = 'fix'",
            State::Other => " AND verdict = 'other'",
            State::Unsure => " AND verdict = 'unsure'",
        };
        let text = self.text.trim();
        if !text.is_empty() {
            // Reading the table in its own order is far quicker than in an index's.
            sql += r" AND +f.id IN (SELECT id FROM findings WHERE subject LIKE ? ESCAPE '\' OR note LIKE ? ESCAPE '\'
                OR hash LIKE ? ESCAPE '\' OR weakness = ?)";
            let plain = text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
            values.extend(
                [format!("%{plain}%"), format!("%{plain}%"), format!("{plain}%"), text.into()]
                    .map(Value::from),
            );
        }
        (sql, values)
    }
}

impl Store {
    pub fn page(&self, filter: &Filter) -> Result<Page> {
        let (mut sql, mut values) = filter.conditions();
        let key = match filter.order {
            Order::Score => "score",
            Order::Date => "committed",
        };
        if let Some(Cursor(last_key, last_id)) = filter.after {
            sql += &format!(" AND ({key}, f.id) < (?, ?)");
            values.extend([Value::from(last_key), last_id.into()]);
        }
        let limit = usize::from(filter.limit.map_or(DEFAULT_LIMIT, u8::from));
        sql += &format!(" ORDER BY {key} DESC, f.id DESC LIMIT {}", limit + 1);
        let mut findings = self.items(&sql, params_from_iter(values))?;
        let next = (findings.len() > limit).then(|| {
            let last = &findings[limit - 1];
            match filter.order {
                Order::Score => format!("{}_{}", last.score, last.id),
                Order::Date => format!("{}_{}", last.committed, last.id),
            }
        });
        findings.truncate(limit);
        Ok(Page { findings, next })
    }

    /// Oldest first. A month with no finding is left out.
    pub fn months(&self, filter: &Filter) -> Result<Vec<Month>> {
        let (sql, values) = filter.conditions();
        // By day first, since naming a month is slow.
        let query = format!(
            "SELECT strftime('%Y-%m', day * 86400, 'unixepoch') AS month, sum(findings), sum(high) FROM (
                SELECT committed / 86400 AS day, count(*) AS findings, sum(confidence > 1) AS high
                FROM findings f WHERE {sql} GROUP BY day
            ) WHERE month IS NOT NULL GROUP BY month ORDER BY month"
        );
        self.rows(&query, params_from_iter(values), |row| {
            Ok(Month { month: row.get(0)?, findings: row.get(1)?, high: row.get(2)? })
        })
    }

    pub fn detail(&self, id: i64) -> Result<Option<Detail>> {
        let details = self.rows("SELECT row, change FROM details WHERE finding = ?", [id], |row| {
            <(String, Vec<u8>)>::try_from(row)
        });
        let Some((item, (row, change))) = self.items("f.id = ?", [id])?.pop().zip(details?.pop())
        else {
            return Ok(None);
        };
        let query = "SELECT hash FROM commits WHERE finding = ? AND hash != ? LIMIT 100";
        Ok(Some(Detail {
            copies: self.rows(query, (id, &item.commit), |row| row.get(0))?,
            row: serde_json::from_str(&row)?,
            commit: serde_json::from_slice(&zstd::decode_all(&*change)?)?,
            item,
        }))
    }

    /// The last found first.
    pub(crate) fn newest(&self, most: u16) -> Result<Vec<Item>> {
        self.items("is_watched ORDER BY f.id DESC LIMIT ?", [most])
    }

    /// What the webhook has yet to accept, the first found first.
    pub(crate) fn unsent(&self, most: u16) -> Result<Vec<Item>> {
        self.items("is_unsent AND is_watched ORDER BY f.id LIMIT ?", [most])
    }

    pub(crate) fn mark_sent(&self, items: &[Item]) -> Result<()> {
        self.write(|database| {
            let mut mark =
                database.prepare_cached("UPDATE findings SET is_unsent = 0 WHERE id = ?")?;
            items.iter().try_for_each(|item| mark.execute([item.id]).map(drop))
        })
    }

    fn items(&self, conditions: &str, values: impl Params) -> Result<Vec<Item>> {
        let query = format!(
            "SELECT f.id, name, hash, subject, score, confidence, weakness, url, committed, found, is_gone, verdict, note
             FROM findings f CROSS JOIN repositories r ON r.id = repository WHERE {conditions}"
        );
        self.rows(&query, values, |row| {
            let (
                id,
                repository,
                commit,
                subject,
                score,
                level,
                weakness,
                url,
                committed,
                found,
                gone,
                verdict,
                note,
            ) = row.try_into()?;
            Ok(Item {
                id,
                repository,
                commit,
                subject,
                score,
                weakness,
                url,
                gone,
                committed,
                confidence: CONFIDENCES[usize::from(u8::min(level, 2))].name(),
                date: timestamp(committed),
                found: timestamp(found),
                decision: Decision::read(verdict, note),
            })
        })
    }
}
