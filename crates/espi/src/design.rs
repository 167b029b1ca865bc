//! Everything about a model but its weights: its options and its three vocabularies.

use std::sync::Arc;

use anyhow::{Context, Result};
use patchsift_commit::Commit;
use patchsift_english::MessageGraph;
use patchsift_model::Bundle;
use patchsift_model::corpus::Viewed;
use patchsift_neural::{Architecture, Compute, Parameters, Random, Vocabulary, WordCounts};
use patchsift_syntax::Changes;
use rand::RngExt;

use crate::network::Network;
use crate::tokens::{End, word_token};
use crate::{KIND, Options};

pub(crate) const TYPES: &str = "code.types";
pub(crate) const SUBTOKENS: &str = "code.subtokens";
pub(crate) const WORDS: &str = "message.words";
/// For each table.
const MAX_VOCABULARY: usize = 12_000;

/// What the network reads of one commit. Paths are drawn later, so that each epoch has its own.
#[derive(Default, Hash)]
pub(crate) struct Example {
    pub changes: Changes,
    pub words: Vec<Box<str>>,
    pub edges: Vec<(u32, u32)>,
}

impl Example {
    pub fn of(commit: &Commit, options: &Options) -> Self {
        let changes = if options.message_only { Changes::default() } else { Changes::of(commit) };
        let graph = if options.code_only {
            MessageGraph::default()
        } else {
            MessageGraph::of(&commit.message)
        };
        Self {
            changes,
            words: graph.words.iter().map(|word| word_token(&word.text).into()).collect(),
            edges: graph.edges.iter().map(|edge| (edge.from, edge.to)).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub options: Options,
    pub types: Arc<Vocabulary>,
    pub subtokens: Arc<Vocabulary>,
    pub words: Arc<Vocabulary>,
}

impl Design {
    pub fn from_examples(options: &Options, projects: &[Viewed<Example>]) -> Self {
        let mut counts: [WordCounts; 3] = Default::default();
        let [types, subtokens, words] = &mut counts;
        for Viewed { project, rows } in projects {
            for (_, example) in rows {
                let paths = example.changes.paths(options.train_sampling(), 0);
                types.add(&project.name, paths.iter().flat_map(|path| path.types()));
                subtokens
                    .add(&project.name, paths.iter().flat_map(End::both).flat_map(End::subtokens));
                words.add(&project.name, &example.words);
            }
        }
        let [types, subtokens, words] =
            counts.map(|counts| counts.vocabulary(MAX_VOCABULARY).into());
        Self { options: options.clone(), types, subtokens, words }
    }

    pub fn from_bundle(bundle: &Bundle) -> Result<Self> {
        let options: Options = bundle.settings()?;
        options.check().context("the bundle's settings are damaged: copy or train it again")?;
        let load = |table| Vocabulary::load(&vocabulary_name(table), bundle).map(Arc::new);
        Ok(Self { options, types: load(TYPES)?, subtokens: load(SUBTOKENS)?, words: load(WORDS)? })
    }

    /// While learning, some tokens are read as unknown, as many will be in a new project.
    pub fn id(&self, vocabulary: &Vocabulary, token: &str, random: Option<&mut Random>) -> u32 {
        let is_hidden = random.is_some_and(|random| random.random_bool(self.options.hide_tokens));
        if is_hidden { Vocabulary::UNKNOWN } else { vocabulary.id(token) }
    }

    pub fn to_bundle(&self) -> Result<Bundle> {
        let mut bundle = Bundle::new(KIND, &self.options)?;
        for (table, vocabulary) in
            [(TYPES, &self.types), (SUBTOKENS, &self.subtokens), (WORDS, &self.words)]
        {
            vocabulary.store(&vocabulary_name(table), &mut bundle);
        }
        Ok(bundle)
    }
}

fn vocabulary_name(table: &str) -> String {
    format!("{table}.vocabulary")
}

impl Architecture for Design {
    type View = Example;
    type Network<B: Compute> = Network<B>;

    /// Commits in one pass share their prefix trees.
    const COMMITS_PER_PASS: usize = 16;

    fn build<B: Compute>(&self, parameters: &mut Parameters<B>) -> Result<Network<B>> {
        Network::new(self, parameters)
    }

    fn length(example: &Example) -> usize {
        example.words.len()
    }

    fn vocabularies(&self) -> Vec<(&str, &Vocabulary)> {
        let code = (!self.options.message_only).then_some((SUBTOKENS, &*self.subtokens));
        let message = (!self.options.code_only).then_some((WORDS, &*self.words));
        code.into_iter().chain(message).collect()
    }
}
