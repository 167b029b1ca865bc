//! Builds one [`Commit`] from a repository's objects.

use gix::ObjectId;
use gix::objs::{CommitRef, CommitRefIter};
use patchsift_commit::{Caps, Commit, Content, FileChange, LineCounts, PathFilter, Role};

use crate::objects::{Blob, Bytes, Objects};
use crate::trees::Sides;
use crate::{Error, excerpts, lines, renames, trees};

#[derive(Clone, Copy, Default)]
pub struct ReadOptions {
    pub with_source: bool,
}

/// One changed file in full. The absent side of an added or deleted file is empty.
pub struct Versions {
    /// With no hunks.
    pub file: FileChange,
    /// Before and after. `None` if either is binary, too large or not in the clone.
    pub texts: Option<[Bytes; 2]>,
}

/// Fastest when it is given neighbouring commits, newest first.
pub struct Reader {
    objects: Objects,
    options: ReadOptions,
}

impl Reader {
    pub(crate) fn new(objects: Objects, options: ReadOptions) -> Self {
        Self { objects, options }
    }

    /// The change from the first parent.
    pub fn read(&mut self, id: ObjectId) -> Result<Commit, Error> {
        let (commit, files) = self.list(id)?;
        self.fill(commit, files)
    }

    /// `None`, with no blob opened, if it touches none of the filter's paths under `folder`.
    pub(crate) fn read_if(
        &mut self,
        id: ObjectId,
        filter: &PathFilter,
        folder: &str,
    ) -> Result<Option<Commit>, Error> {
        let (commit, files) = self.list(id)?;
        // The filter chooses commits and never hides files, so that it cannot change a score.
        let is_wanted = commit.unlisted_files > 0
            || commit.files_unknown
            || filter.accepts(folder, files.iter().map(|(file, _)| file));
        is_wanted.then(|| self.fill(commit, files)).transpose()
    }

    /// A commit with no files yet, and the files that it changes.
    fn list(&mut self, id: ObjectId) -> Result<(Commit, Vec<(FileChange, Sides)>), Error> {
        let bytes = self.objects.get(id)?;
        let header = CommitRef::from_bytes(&bytes, id.kind()).map_err(Error::damaged)?;
        let mut commit = described(id, &header);
        let trees::Changes { files, unlisted } = match self.changes(id, &header) {
            Err(Error::MissingObject(_)) => {
                commit.files_unknown = true;
                trees::Changes::default()
            }
            changes => changes?,
        };
        commit.unlisted_files = unlisted;
        Ok((commit, files))
    }

    fn fill(
        &mut self,
        mut commit: Commit,
        mut files: Vec<(FileChange, Sides)>,
    ) -> Result<Commit, Error> {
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
        outcome.map(|()| commit)
    }

    /// Every file that a commit changes, with no caps. `None` if there are more than `most`, or
    /// the clone cannot say which.
    pub fn versions(&mut self, id: ObjectId, most: usize) -> Result<Option<Vec<Versions>>, Error> {
        let bytes = self.objects.get(id)?;
        let header = CommitRef::from_bytes(&bytes, id.kind()).map_err(Error::damaged)?;
        let mut files = match self.changes(id, &header) {
            Ok(changes) if changes.unlisted == 0 && changes.files.len() <= most => changes.files,
            Ok(_) | Err(Error::MissingObject(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        renames::detect(&mut files, &mut self.objects)?;
        let with_texts = |(file, sides): (FileChange, Sides)| {
            let texts =
                if file.content == Content::Submodule { None } else { self.texts(sides)?.ok() };
            Ok(Versions { file, texts })
        };
        files.into_iter().map(with_texts).collect::<Result<_, _>>().map(Some)
    }

    /// The path and blob of every file in a commit. Submodules are left out.
    pub fn files(&mut self, id: ObjectId) -> Result<Vec<(String, ObjectId)>, Error> {
        let roots = Sides { old: None, new: Some(self.tree_of(id)?) };
        let listing = trees::changes(&mut self.objects, roots, id.kind())?;
        if listing.unlisted > 0 {
            return Err(Error::TooManyFiles);
        }
        let files =
            listing.files.into_iter().filter(|(file, _)| file.content != Content::Submodule);
        Ok(files.filter_map(|(file, sides)| Some((file.path, sides.new?))).collect())
    }

    pub fn blob(&mut self, id: ObjectId) -> Result<Blob, Error> {
        self.objects.blob(Some(id))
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
        file.content = match self.texts(sides)? {
            Ok([old, new]) => {
                lines::compare(file, &old, &new, Caps::SCAN.lines_per_file);
                if file.role == Role::Code && *excerpts_left > 0 {
                    *excerpts_left -= 1;
                    file.excerpts = excerpts::around(&file.hunks, &old, &new);
                }
                Content::Text
            }
            Err(content) => content,
        };
        Ok(())
    }

    /// Both versions, or what the file is instead of text.
    fn texts(&mut self, sides: Sides) -> Result<Result<[Bytes; 2], Content>, Error> {
        // The newer version first: in a pack the older one is usually a delta against it.
        Ok(match (self.objects.blob(sides.new)?, self.objects.blob(sides.old)?) {
            (Blob::Missing, _) | (_, Blob::Missing) => Err(Content::Missing),
            (Blob::TooLarge, _) | (_, Blob::TooLarge) => Err(Content::Unread),
            (Blob::Present(new), Blob::Present(old))
                if lines::is_binary(&old) || lines::is_binary(&new) =>
            {
                Err(Content::Binary)
            }
            (Blob::Present(new), Blob::Present(old)) if lines::is_too_different(&old, &new) => {
                Err(Content::Unread)
            }
            (Blob::Present(new), Blob::Present(old)) => Ok([old, new]),
        })
    }
}

/// Everything but the files. A malformed author or date is left out, as git shows such commits too.
pub(crate) fn described(id: ObjectId, header: &CommitRef) -> Commit {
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
