//! Chooses commits by the paths that they touch.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::FileChange;

/// Patterns are files, folders or globs from the project's root. As in git, `*` also matches `/`.
#[derive(Clone, Debug, Default)]
pub struct PathFilter {
    include: GlobSet,
    exclude: GlobSet,
}

impl PathFilter {
    pub fn is_empty(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    /// With nothing to `include`, every path is.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, globset::Error> {
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    /// Whether a commit that changes `files`, under the project's `folder`, is wanted.
    /// Patterns are then relative to `folder`, which is empty or ends with `/`.
    pub fn accepts<'a>(
        &self,
        folder: &str,
        files: impl IntoIterator<Item = &'a FileChange>,
    ) -> bool {
        if folder.is_empty() && self.is_empty() {
            return true;
        }
        files
            .into_iter()
            .flat_map(|file| std::iter::once(&file.path).chain(&file.old_path))
            .filter_map(|path| path.strip_prefix(folder))
            .any(|path| {
                (self.include.is_empty() || self.include.is_match(path))
                    && !self.exclude.is_match(path)
            })
    }
}

fn compile(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = match pattern.trim_start_matches("./").trim_matches('/') {
            "" | "." => "*",
            trimmed => trimmed,
        };
        for glob in [pattern, &format!("{pattern}/*")] {
            set.add(GlobBuilder::new(glob).build()?);
        }
    }
    set.build()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status;

    #[test]
    fn folders_and_globs_include_and_exclude() {
        let filter =
            PathFilter::new(&["./lib/".into(), "*.h".into()], &["lib/tls".into()]).unwrap();
        let accepts = |folder, path: &str| {
            filter.accepts(folder, [&FileChange::new(path.into(), Status::Added)])
        };
        assert!(
            accepts("", "lib/a/b.c") && accepts("", "include/x.h") && accepts("v/", "v/lib/a.c")
        );
        assert!(
            !accepts("", "library/a.c") && !accepts("", "lib/tls/a.c") && !accepts("v/", "lib/a.c")
        );
    }
}
