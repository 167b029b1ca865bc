//! Builds one [`Commit`] from a repository's objects.

use gix::ObjectId;
use gix::objs::{CommitRef, CommitRefIter};
use patchsift_commit::{Caps, Commit, Content, FileChange, LineCounts, PathFilter, Role};

use crate::objects::{Blob, Objects};
use crate::trees::Sides;
use crate::{Error, excerpts, lines, renames, trees};

#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// With a filter, only commits that touch its paths in the opened folder are read.
    pub filter: Option<&'a PathFilter>,
    pub with_source: bool,
}

/// Fastest when it is given neighbouring commits, newest first.
pub struct Reader<'a> {
    objects: Objects,
    subfolder: String,
    options: ReadOptions<'a>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(repo: gix::Repository, subfolder: String, options: ReadOptions<'a>) -> Self {
        Self { objects: Objects::new(repo.objects), subfolder, options }
    }

    /// The change from the first parent. `None` if the path filter rejects it.
    pub fn read(&mut self, id: ObjectId) -> Result<Option<Commit>, Error> {
        let bytes = self.objects.get(id)?;
        let header = CommitRef::from_bytes(&bytes, id.kind()).map_err(Error::damaged)?;
        let mut commit = described(id, &header);
        let trees::Changes { mut files, unlisted } = match self.changes(id, &header) {
            Err(Error::MissingObject(_)) => {
                commit.files_unknown = true;
                trees::Changes::default()
            }
            changes => changes?,
        };
        // The filter chooses commits and never hides files, so that it cannot change a score.
        if let Some(filter) = self.options.filter
            && unlisted == 0
            && !commit.files_unknown
            && !filter.accepts(&self.subfolder, files.iter().map(|(file, _)| file))
        {
            return Ok(None);
        }
        commit.unlisted_files = unlisted;
        renames::detect(&mut files, &mut self.objects)?;
        for (file, _) in files.iter_mut().filter(|(_, sides)| sides.old == sides.new) {
            (file.content, file.counts) = (Content::Text, Some(LineCounts::default()));
        }

        let mut outcome = Ok(());
        let mut excerpts_left = if self.options.with_source { excerpts::MAX_FILES } else { 0 };
        Caps::SCAN.fill(&mut commit, files, |file, sides| {
            if file.content == Content::Unread && outcome.is_ok() {
                outcome = self.load(file, sides, &mut excerpts_left);
            }
        });
        outcome.map(|()| Some(commit))
    }

    fn changes(&mut self, id: ObjectId, header: &CommitRef) -> Result<trees::Changes, Error> {
        let old = header.parents().next().map(|parent| self.tree_of(parent)).transpose()?;
        trees::changes(&mut self.objects, Sides { old, new: Some(header.tree()) }, id.kind())
    }

    fn tree_of(&mut self, commit: ObjectId) -> Result<ObjectId, Error> {
        CommitRefIter::from_bytes(&self.objects.get(commit)?, commit.kind())
            .tree_id()
            .map_err(Error::damaged)
    }

    fn load(
        &mut self,
        file: &mut FileChange,
        sides: Sides,
        excerpts_left: &mut usize,
    ) -> Result<(), Error> {
        // The newer version first: in a pack the older one is usually a delta against it.
        file.content = match (self.objects.blob(sides.new)?, self.objects.blob(sides.old)?) {
            (Blob::Missing, _) | (_, Blob::Missing) => Content::Missing,
            (Blob::TooLarge, _) | (_, Blob::TooLarge) => Content::Unread,
            (Blob::Present(new), Blob::Present(old))
                if lines::is_binary(&old) || lines::is_binary(&new) =>
            {
                Content::Binary
            }
            (Blob::Present(new), Blob::Present(old)) => {
                lines::compare(file, &old, &new, Caps::SCAN.lines_per_file);
                if file.role == Role::Code && *excerpts_left > 0 {
                    *excerpts_left -= 1;
                    file.excerpts = excerpts::around(&file.hunks, &old, &new);
                }
                Content::Text
            }
        };
        Ok(())
    }
}

/// Everything but the files. A malformed author or date is left out, as git shows such commits too.
fn described(id: ObjectId, header: &CommitRef) -> Commit {
    let named = header.encoding.and_then(|label| encoding_rs::Encoding::for_label(label));
    let text = |bytes: &[u8]| named.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.trim().to_owned();
    let author = header.author().ok();
    Commit {
        id: Some(id.to_string()),
        message: text(header.message),
        author: author.map(|author| format!("{} <{}>", text(author.name), text(author.email))),
        authored: author.map(|author| author.seconds()),
        committed: header.committer().ok().map(|committer| committer.seconds()),
        ..Commit::default()
    }
}
