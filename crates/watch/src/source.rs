//! A repository as the user names it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use patchsift_git::{Repository, remote};

/// It has no `Debug` or `Serialize`, so that the address cannot reach a log by accident.
pub struct Source {
    /// With no credentials: the only form that is ever shown.
    pub name: String,
    pub(crate) address: String,
}

impl Source {
    /// A folder is named by its full path.
    pub fn of(given: &str) -> Self {
        let path = Path::new(given).canonicalize().or_else(|_| std::path::absolute(given));
        let address = match path {
            Ok(path) if !remote::is_url(given) => path.display().to_string(),
            _ => given.into(),
        };
        Self { name: remote::without_credentials(&address).trim_end_matches('/').into(), address }
    }

    /// A remote may be down for now, so only a folder is checked.
    pub fn checked(given: &str) -> Result<Self> {
        let source = Self::of(given);
        if !source.is_url() {
            let path = Path::new(&source.address);
            ensure!(
                Repository::is_at(path),
                "{}: give a git URL, or a repository's own folder",
                source.name
            );
            Repository::discover(path).context(source.name.clone())?;
        }
        Ok(source)
    }

    pub fn is_url(&self) -> bool {
        remote::is_url(&self.address)
    }
}
