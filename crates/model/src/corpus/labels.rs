//! What is known about a corpus's commits, apart from their content.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Validation,
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Fix,
    /// A fix off the default branch: learned from, never scored.
    Backport,
    /// Named only by a fuzzer's bisection: learned from, never scored.
    Fuzz,
    /// Labelled as no fix, or unlabelled in a sampled history.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The commit's hash, or a patch's own name.
    pub id: String,
    pub label: Label,
    /// A fix with no security keyword or advisory id.
    pub silent: bool,
    pub cwes: Vec<u32>,
}

/// One project's part of one split.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    pub split: Split,
    pub language: Option<String>,
    /// Its negatives are a history's unlabelled commits, so they far outnumber the fixes.
    pub pooled: bool,
}

impl Split {
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

impl std::str::FromStr for Split {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "train" | "training" => Ok(Self::Train),
            "validation" | "valid" | "val" | "dev" => Ok(Self::Validation),
            "test" => Ok(Self::Test),
            _ => Err(format!("`{text}` is not train, validation or test")),
        }
    }
}

impl Label {
    /// What a model should learn.
    pub fn is_positive(self) -> bool {
        self != Self::Other
    }
}
