//! Stores scored commits, and makes findings of the likely ones.

use anyhow::Result;
use patchsift::output::{json_row, printable};
use patchsift::{Confidence, Finding};
use patchsift_commit::Commit;
use patchsift_git::ObjectId;
use rusqlite::{Connection, OptionalExtension, params};

use super::Store;

const MOST_SUBJECT_BYTES: usize = 300;

pub(crate) struct Scored {
    finding: Finding,
    patch_id: Option<i64>,
    /// Only a likely commit's.
    change: Option<Vec<u8>>,
}

impl Scored {
    pub fn new(mut finding: Finding, commit: &Commit) -> Result<Self> {
        if !finding.is_likely() {
            return Ok(Self { finding, patch_id: None, change: None });
        }
        finding.subject.truncate(finding.subject.floor_char_boundary(MOST_SUBJECT_BYTES));
        let change = zstd::encode_all(&*serde_json::to_vec(commit)?, 0)?;
        // Two changes that start alike may differ beyond a cap.
        let patch_id = patchsift_backport::patch_id(commit).filter(|_| !commit.is_truncated());
        Ok(Self { finding, patch_id: patch_id.map(u64::cast_signed), change: Some(change) })
    }
}

impl Store {
    /// Those of `commits` that this model has not scored.
    pub(crate) fn unscored(
        &self,
        repository: i64,
        commits: &[ObjectId],
        model: &str,
    ) -> Result<Vec<ObjectId>> {
        let _snapshot = self.connection.unchecked_transaction()?;
        let mut query = self.connection.prepare_cached(
            "SELECT 1 FROM commits WHERE repository = ? AND hash = ? AND scored_by = ?",
        )?;
        let mut unscored = Vec::new();
        for commit in commits {
            if !query.exists(params![repository, commit.to_string(), model])? {
                unscored.push(*commit);
            }
        }
        Ok(unscored)
    }

    /// Returns how many findings are new. Those that reach `notify` wait for the webhook.
    pub(crate) fn insert(
        &self,
        repository: i64,
        batch: &[Scored],
        [model_name, fingerprint]: [&str; 2],
        notify: Option<Confidence>,
    ) -> Result<usize> {
        self.write(|database| {
            let mut found = 0;
            for scored in batch {
                let Finding { commit, score, confidence, incomplete, .. } = &scored.finding;
                let own: Option<i64> = database
                    .prepare_cached("SELECT id FROM findings WHERE repository = ? AND hash = ?")?
                    .query_row(params![repository, commit], |row| row.get(0))
                    .optional()?;
                // A rebase or a cherry-pick is no news, unless it now says more.
                let original = database
                    .prepare_cached("SELECT min(id) FROM findings WHERE repository = ? AND patch_id = ? AND confidence >= ?")?
                    .query_row(params![repository, scored.patch_id, *confidence as u8], |row| row.get(0))?;
                let finding: Option<i64> = match own {
                    None if scored.change.is_none() || Option::is_some(&original) => original,
                    _ => {
                        found += usize::from(own.is_none());
                        let is_unsent = notify.is_some_and(|least| *confidence >= least);
                        Some(put_finding(database, repository, scored, model_name, is_unsent)?)
                    }
                };
                database
                    .prepare_cached(
                        "INSERT INTO commits VALUES (?1, ?2, ?3, ?4, ?5)
                         ON CONFLICT DO UPDATE SET score = ?3, scored_by = ?4, finding = ?5",
                    )?
                    .execute(params![repository, commit, score, (!incomplete).then_some(fingerprint), finding])?;
            }
            Ok(found)
        })
    }
}

/// A finding that is scored again keeps its verdict, and is not posted again.
fn put_finding(
    database: &Connection,
    repository: i64,
    Scored { finding, patch_id, change }: &Scored,
    model: &str,
    is_unsent: bool,
) -> rusqlite::Result<i64> {
    let values = params![
        repository,
        finding.commit,
        patch_id,
        finding.score,
        finding.confidence as u8,
        finding.date.unwrap_or(0),
        printable(&finding.subject),
        finding.weakness().map(|(family, _)| family.name),
        finding.url(),
        is_unsent,
    ];
    let id = database
        .prepare_cached(
            "INSERT INTO findings (repository, hash, patch_id, score, confidence, committed, subject, weakness, url, is_unsent)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET score = ?4, confidence = ?5, weakness = ?8 RETURNING id",
        )?
        .query_row(values, |row| row.get(0))?;
    let row = serde_json::to_string(&json_row(finding, model))
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    database
        .prepare_cached(
            "INSERT INTO details VALUES (?1, ?2, coalesce(?3, x''))
             ON CONFLICT DO UPDATE SET row = ?2, change = coalesce(?3, change)",
        )?
        .execute(params![id, row, change])?;
    Ok(id)
}
