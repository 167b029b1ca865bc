//! The SQLite database. Every change is one transaction, so a kill or a full disk leaves it whole.

mod queue;
mod repositories;
mod scores;
mod verdicts;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, Params, Row, TransactionBehavior};

pub use queue::{Detail, Filter, Item, Month, Page};
pub use repositories::Summary;
pub(crate) use repositories::Watched;
pub(crate) use scores::Scored;
pub use verdicts::{Decision, Verdict};

/// The schema's version is the number of these that have run. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("1.sql")];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"sift");
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    pub fn default_path() -> Option<PathBuf> {
        Some(dirs::data_local_dir()?.join("patchsift/watch.db"))
    }

    /// Creates the database if need be, and brings its schema up to date.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            // SQLite gives some relative names, such as `:memory:`, a meaning of their own.
            let path = std::path::absolute(path)?;
            if !path.exists() {
                fs::create_dir_all(path.with_file_name(""))?;
                // It holds credentials, and findings that are not public yet.
                let mut options = File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
                options.create(true).append(true).open(&path)?;
            }
            let mut connection = Connection::open(&path)?;
            connection.busy_timeout(PATIENCE)?;
            migrate(&mut connection)?;
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
                 PRAGMA cache_size = -32000",
            )?;
            anyhow::Ok(Self { connection, path: path.canonicalize()? })
        };
        open().with_context(|| format!("cannot use the database {}", path.display()))
    }

    /// Another connection, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(&self.path)
    }

    /// Held until it is dropped. Two runs at once would post findings twice.
    pub fn lock_for_run(&self) -> Result<File> {
        let path = self.path.with_added_extension("lock");
        let lock =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another `watch run` is using {}", self.path.display())
            }
            outcome => Ok(outcome.map(|()| lock)?),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.rows("SELECT id FROM repositories LIMIT 1", [], |_| Ok(())).map(drop)
    }

    fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .connection
            .prepare_cached(query)?
            .query_map(values, read)?
            .collect::<Result<_, _>>()?)
    }

    fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let write = || {
            // Only a transaction that starts as a writer waits for its turn.
            let transaction = rusqlite::Transaction::new_unchecked(
                &self.connection,
                TransactionBehavior::Immediate,
            )?;
            let outcome = change(&transaction)?;
            transaction.commit().map(|()| outcome)
        };
        write().map_err(|error| anyhow::anyhow!("cannot write to {}: {error}", self.path.display()))
    }
}

fn migrate(connection: &mut Connection) -> Result<()> {
    let version_of = |connection: &Connection| {
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        let (owner, version, tables): (i32, u16, u32) =
            connection.query_row(query, [], |row| row.try_into())?;
        ensure!(
            owner == APPLICATION_ID || (owner, version, tables) == (0, 0, 0),
            "it belongs to another program"
        );
        ensure!(
            usize::from(version) <= MIGRATIONS.len(),
            "it has schema {version}, and this release reads up to {}: upgrade patchsift",
            MIGRATIONS.len()
        );
        Ok(usize::from(version))
    };
    if version_of(connection)? < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got there first.
        for migration in &MIGRATIONS[version_of(&transaction)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u16)?;
        transaction.commit()?;
    }
    Ok(())
}

/// RFC 3339, in UTC.
fn timestamp(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}
