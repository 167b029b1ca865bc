//! The list of watched repositories, and how far each has been scored.

use anyhow::{Result, ensure};
use patchsift::Day;
use patchsift_git::ObjectId;
use rusqlite::params;
use serde::Serialize;

use super::{Store, timestamp};
use crate::Source;

pub(crate) struct Watched {
    pub id: i64,
    pub source: Source,
    pub since: Option<i64>,
    /// Sorted. All their ancestors have been scored by `scored_by`.
    pub tips: Vec<ObjectId>,
    pub scored_by: Option<String>,
}

#[derive(Serialize)]
pub struct Summary {
    pub id: i64,
    pub name: String,
    pub commits: i64,
    pub findings: i64,
    /// Findings with no verdict.
    pub open: i64,
    /// Findings that the webhook has yet to accept.
    pub unsent: i64,
    /// When it was last up to date.
    pub updated: Option<String>,
    /// Why the latest run left it behind.
    pub error: Option<String>,
}

impl Store {
    /// Adding one again changes its credentials and its first day.
    pub fn add(&self, source: &Source, since: Option<Day>) -> Result<()> {
        let since =
            since.map(|day| Day::span(Some(day), None)).transpose()?.map(|span| *span.start());
        self.write(|database| {
            database.execute(
                "INSERT INTO repositories (name, address, since) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET address = ?2, since = ?3, is_watched = 1,
                     scored_by = iif(since IS ?3, scored_by, NULL)",
                params![source.name, source.address, since],
            )
        })
        .map(drop)
    }

    /// Its findings and verdicts stay, and its credentials go.
    pub fn remove(&self, name: &str) -> Result<()> {
        let removed = self.write(|database| {
            database.execute("UPDATE repositories SET is_watched = 0, address = name WHERE name = ? AND is_watched", [name])
        })?;
        ensure!(removed == 1, "{name} is not watched: see `patchsift watch list`");
        Ok(())
    }

    pub fn repositories(&self) -> Result<Vec<Summary>> {
        let query = "SELECT id, name, commits, updated, error,
                (SELECT count(*) FROM findings WHERE repository = r.id AND confidence > 0),
                (SELECT count(*) FROM findings WHERE repository = r.id AND confidence > 0 AND verdict IS NULL),
                coalesce(unsent, 0)
            FROM repositories r LEFT JOIN (
                SELECT repository, count(*) AS unsent FROM findings INDEXED BY unsent WHERE is_unsent GROUP BY 1
            ) ON repository = id
            WHERE is_watched ORDER BY name";
        self.rows(query, [], |row| {
            let (id, name, commits, updated, error, findings, open, unsent) = row.try_into()?;
            let updated = Option::map(updated, timestamp);
            Ok(Summary { id, name, commits, findings, open, unsent, updated, error })
        })
    }

    pub(crate) fn watched(&self) -> Result<Vec<Watched>> {
        let query =
            "SELECT id, name, address, since, tips, scored_by FROM repositories WHERE is_watched";
        self.rows(query, [], |row| {
            let (id, name, address, since, tips, scored_by): (_, _, _, _, String, _) =
                row.try_into()?;
            let tips = tips.split(' ').filter_map(|tip| tip.parse().ok()).collect();
            Ok(Watched { id, source: Source { name, address }, since, tips, scored_by })
        })
    }

    /// Records that every ancestor of `tips` is scored, and which commits left or came back.
    pub(crate) fn advance(
        &self,
        repository: i64,
        tips: &[ObjectId],
        scored_by: &str,
        [gone, back]: [&[ObjectId]; 2],
    ) -> Result<()> {
        let tips: Vec<String> = tips.iter().map(ToString::to_string).collect();
        self.write(|database| {
            let mut mark = database.prepare_cached(
                "UPDATE findings SET is_gone = ?3 WHERE repository = ?1 AND hash = ?2 AND is_gone != ?3",
            )?;
            for (commits, is_gone) in [(gone, true), (back, false)] {
                for commit in commits {
                    mark.execute(params![repository, commit.to_string(), is_gone])?;
                }
            }
            database.execute(
                "UPDATE repositories SET tips = ?, scored_by = ? WHERE id = ?",
                params![tips.join(" "), scored_by, repository],
            )
        })
        .map(drop)
    }

    /// Each repository with what went wrong, if anything did.
    pub(crate) fn record_outcomes(&self, outcomes: &[(i64, Option<String>)]) -> Result<()> {
        self.write(|database| {
            let mut record = database.prepare_cached(
                "UPDATE repositories SET error = ?2, updated = iif(?2 IS NULL, unixepoch(), updated) WHERE id = ?1",
            )?;
            outcomes.iter().try_for_each(|(id, error)| record.execute(params![id, error]).map(drop))
        })
    }
}
