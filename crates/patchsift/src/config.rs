//! `patchsift.toml`: what a team has settled, so that a rerun shows only what is new.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use patchsift_backport::citation::MIN_HASH_DIGITS;
use serde::Deserialize;

use crate::Input;
use crate::dataset::read_text;

const DEFAULT_FILE: &str = "patchsift.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub path: Vec<String>,
    pub exclude: Vec<String>,
    pub tag_pattern: Option<String>,
    pub extra_terms: Vec<String>,
    pub ignored_terms: Vec<String>,
    #[serde(rename = "decision")]
    pub decisions: Vec<Decision>,
    /// A default file that was not read, because it lies in what is being scanned.
    #[serde(skip)]
    pub passed_over: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// A hash, perhaps cut short.
    pub commit: String,
    pub reason: String,
}

impl Config {
    /// Reads `named`, or else the current folder's file if it has one.
    /// Whoever can commit to a scanned input must not be able to hide its fixes, so no file in one is read.
    pub fn load(named: Option<&Path>, scanned: &[Input]) -> Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let cannot_read = || format!("cannot read {}", path.display());
        // Where the name lies counts as well as where a link leads.
        let folder = std::path::absolute(path)?
            .with_file_name("")
            .canonicalize()
            .with_context(cannot_read)?;
        let target = path.canonicalize().with_context(cannot_read)?;
        let is_scanned = |root: PathBuf| folder.starts_with(&root) || target.starts_with(&root);
        if scanned.iter().filter_map(Input::root).any(is_scanned) {
            if named.is_some() {
                bail!(
                    "{} lies in what is being scanned, so it is not trusted: keep it in a folder of your own",
                    path.display()
                );
            }
            return Ok(Self { passed_over: Some(path.into()), ..Self::default() });
        }
        Self::parse(&read_text(path)?).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        // A garbled term or path would silently match nothing.
        if let Some(line) = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER))
        {
            bail!("line {} is not UTF-8: save the file as UTF-8", line + 1);
        }
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            anyhow::anyhow!("line {line}: {}", error.message())
        })?;
        for Decision { commit, .. } in &mut config.decisions {
            *commit = commit.trim().to_ascii_lowercase();
            ensure!(
                commit.len() >= MIN_HASH_DIGITS
                    && commit.bytes().all(|byte| byte.is_ascii_hexdigit()),
                "the decision on `{commit}` needs a hash of at least {MIN_HASH_DIGITS} hex digits"
            );
        }
        Ok(config)
    }

    pub(crate) fn decision_on(&self, commit: &str) -> Option<&Decision> {
        self.decisions.iter().find(|decision| commit.starts_with(&decision.commit))
    }
}
