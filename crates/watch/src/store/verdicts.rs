//! What people have decided about findings.

use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fix,
    Other,
    Unsure,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    pub verdict: Option<Verdict>,
    pub note: String,
}

impl Verdict {
    const ALL: [Self; 3] = [Self::Fix, Self::Other, Self::Unsure];

    fn name(self) -> &'static str {
        ["fix", "other", "unsure"][self as usize]
    }
}

impl Decision {
    pub(super) fn read(verdict: Option<String>, note: String) -> Self {
        Self {
            verdict: Verdict::ALL
                .into_iter()
                .find(|known| Some(known.name()) == verdict.as_deref()),
            note,
        }
    }
}

impl Store {
    pub const LABEL_COLUMNS: [&str; 5] = ["repo", "sha", "label", "subject", "note"];

    /// Changes what is given, and returns the decision before and after. `None` if there is no such finding.
    pub fn decide(
        &self,
        finding: i64,
        verdict: Option<Option<Verdict>>,
        note: Option<String>,
    ) -> Result<Option<[Decision; 2]>> {
        self.write(|database| {
            let query = "SELECT verdict, note FROM findings WHERE id = ?";
            let before = database
                .query_row(query, [finding], |row| Ok(Decision::read(row.get(0)?, row.get(1)?)));
            let Some(before) = before.optional()? else { return Ok(None) };
            let after = Decision {
                verdict: verdict.unwrap_or(before.verdict),
                note: note.unwrap_or_else(|| before.note.clone()),
            };
            database.execute(
                "UPDATE findings SET verdict = ?, note = ? WHERE id = ?",
                params![after.verdict.map(Verdict::name), after.note, finding],
            )?;
            Ok(Some([before, after]))
        })
    }

    /// Every verdict, in [`LABEL_COLUMNS`](Self::LABEL_COLUMNS). Training skips an unsure one.
    pub fn labels(&self) -> Result<Vec<[String; 5]>> {
        let query = "SELECT name, hash, replace(verdict, 'unsure', 'skip'), subject, note
            FROM findings f JOIN repositories r ON r.id = repository WHERE verdict IS NOT NULL ORDER BY name, committed, f.id";
        self.rows(query, [], |row| Ok(<(_, _, _, _, _)>::try_from(row)?.into()))
    }
}
