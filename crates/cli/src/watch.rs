//! `patchsift watch`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use patchsift::output::{write_csv, write_json};
use patchsift::{Day, counted, registry};
use patchsift_model::write_atomically;
use patchsift_watch::{Source, Store, Watcher, Webhook, feed};

use crate::progress::Bar;
use crate::{Exit, Level, SummaryFormat, print};

#[derive(clap::Args)]
pub struct Database {
    /// The SQLite database [default: patchsift/watch.db in your data folder]
    #[arg(long, global = true, env = "PATCHSIFT_DB", value_name = "FILE")]
    db: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Watch every branch of these repositories
    Add {
        /// A git URL, which is fetched, or a folder, which is read as it is
        #[arg(required = true, value_name = "REPOSITORY")]
        repositories: Vec<String>,
        /// Leave out commits from before this day
        #[arg(long, value_name = "DAY")]
        since: Option<Day>,
    },
    /// Stop watching; verdicts are kept, and adding it again goes on from where it was
    Remove {
        #[arg(required = true, value_name = "REPOSITORY")]
        repositories: Vec<String>,
    },
    /// Show each repository's counts, last update and last error
    List {
        #[arg(long, value_enum, default_value_t = SummaryFormat::Table)]
        format: SummaryFormat,
    },
    /// Update each repository, and score the commits that are new
    #[command(
        after_help = "Exit status: 0 all is up to date; 2 wrong usage, or the database failed; \
        3 a repository, the feed or the webhook failed."
    )]
    Run(Run),
    /// Print the verdicts as a label list, for `train --adapt` and `dataset --labels`
    Verdicts,
}

#[derive(clap::Args)]
struct Run {
    /// Run again at this interval, such as 15m or 2h, until stopped
    #[arg(long, value_name = "TIME", value_parser = duration)]
    every: Option<Duration>,
    /// Give up on a remote after this long
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = duration)]
    timeout: Duration,
    /// With another model than last time, every commit is scored again
    #[arg(long, default_value = registry::DEFAULT, env = "PATCHSIFT_MODEL", value_name = "NAME|PATH")]
    model: String,
    /// Write the newest findings to this Atom file
    #[arg(long, value_name = "FILE")]
    feed: Option<PathBuf>,
    /// Post new findings here, as JSON that Slack accepts
    #[arg(long, env = "PATCHSIFT_WEBHOOK", hide_env_values = true, value_name = "URL")]
    webhook: Option<String>,
    /// The least confidence that is posted
    #[arg(long, value_enum, default_value = "medium", value_name = "LEVEL", ignore_case = true)]
    notify: Level,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<jiff::SignedDuration>().ok().filter(|time| time.is_positive());
    parsed.map(|time| time.unsigned_abs()).ok_or("give a time such as 30s, 15m or 24h")
}

impl Database {
    fn path(&self) -> Result<PathBuf> {
        self.db.clone().or_else(Store::default_path).context("there is no data folder: give --db")
    }

    pub fn open_or_create(&self) -> Result<Store> {
        Store::open(&self.path()?)
    }

    /// A mistyped path must not pass for a database with nothing new.
    fn open(&self) -> Result<Store> {
        let path = self.path()?;
        ensure!(
            path.exists(),
            "there is no database at {}: start one with `patchsift watch add`",
            path.display()
        );
        Store::open(&path)
    }
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        match self.action {
            Action::Add { repositories, since } => {
                let sources = repositories.iter().map(|given| Source::checked(given));
                let sources: Vec<Source> = sources.collect::<Result<_>>()?;
                let store = self.database.open_or_create()?;
                for source in sources {
                    store.add(&source, since)?;
                    let how = if source.is_url() {
                        ""
                    } else {
                        " as it is; add a URL to have it fetched"
                    };
                    print::remark(format_args!("Watching {}{how}.", source.name));
                }
            }
            Action::Remove { repositories } => {
                let store = self.database.open()?;
                repositories.iter().try_for_each(|given| store.remove(&Source::of(given).name))?;
            }
            Action::List { format } => list(&self.database.open()?, format)?,
            Action::Verdicts => {
                let rows = self.database.open()?.labels()?;
                print::results(|out| write_csv(out, Store::LABEL_COLUMNS, rows))?;
            }
            Action::Run(run) => return run.repeat(&self.database.open()?),
        }
        Ok(Exit::EverythingRead)
    }
}

fn list(store: &Store, format: SummaryFormat) -> Result<()> {
    let repositories = store.repositories()?;
    let header = ["repository", "commits", "findings", "open", "updated", "error"];
    let rows = repositories.iter().map(|one| {
        vec![
            one.name.clone(),
            one.commits.to_string(),
            one.findings.to_string(),
            one.open.to_string(),
            one.updated.clone().unwrap_or("never".into()),
            one.error.clone().unwrap_or_default(),
        ]
    });
    let rows: Vec<_> = [header.map(String::from).to_vec()].into_iter().chain(rows).collect();
    print::results(|out| match format {
        SummaryFormat::Table => print::table(out, &rows),
        SummaryFormat::Jsonl => repositories.iter().try_for_each(|one| write_json(out, one)),
    })
}

impl Run {
    fn repeat(&self, store: &Store) -> Result<Exit> {
        let webhook = self.webhook.as_deref().map(Webhook::new).transpose()?;
        let _lock = store.lock_for_run()?;
        let mut outcome = self.once(store, webhook.as_ref())?;
        let mut started = Instant::now();
        while let Some(interval) = self.every {
            std::thread::sleep(interval.saturating_sub(started.elapsed()));
            started = Instant::now();
            // A full disk may be freed, and a model's file replaced, before the next round.
            match self.once(store, webhook.as_ref()) {
                Ok(exit) => outcome = exit,
                Err(error) => print::error(format_args!("{error:#}")),
            }
        }
        Ok(outcome)
    }

    fn once(&self, store: &Store, webhook: Option<&Webhook>) -> Result<Exit> {
        let watcher = Watcher::new(&self.model, self.timeout, webhook.map(|_| self.notify.into()))?;
        let round = watcher.run(store, &Bar::new())?;
        ensure!(
            round.repositories > 0 || self.every.is_some(),
            "nothing is watched: use `patchsift watch add`"
        );
        let written =
            self.feed.as_ref().map(|path| write_atomically(path, feed(store)?.as_bytes()));
        let posted = webhook.map(|webhook| webhook.deliver(store));
        let failures = written.into_iter().chain(posted).filter_map(Result::err);
        let problems: Vec<String> =
            round.problems.into_iter().chain(failures.map(|error| format!("{error:#}"))).collect();
        problems.iter().for_each(print::error);
        print::remark(format_args!(
            "Up to date: {} of {} watched. Scored {}; {}.",
            round.up_to_date,
            round.repositories,
            counted(round.scored, "commit"),
            counted(round.found, "new finding"),
        ));
        Ok(if problems.is_empty() { Exit::EverythingRead } else { Exit::Partial })
    }
}
