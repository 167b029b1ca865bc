//! What a file is for, judged from its path alone.

use serde::{Deserialize, Serialize};

use crate::tokens::subtokens;

/// In the order in which files are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Source in any language, templates and configuration: whatever is nothing below.
    Code,
    Test,
    /// Dependency manifests, build files and CI.
    Build,
    /// Documentation, changelogs and translations.
    Doc,
    /// Lock files and minified or generated output.
    Generated,
    /// Images, fonts, archives and other files that are never read.
    Asset,
}

impl Role {
    pub(crate) const COUNT: usize = Self::Asset as usize + 1;

    pub fn of(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let in_folder = |named: fn(&str) -> bool| folders.split('/').any(named);
        let cased_stem = &path[path.len() - name.len()..][..stem.len()];

        if is_asset(extension) {
            Self::Asset
        } else if is_generated(name, stem, extension) {
            Self::Generated
        } else if in_folder(is_test_folder) || is_test_name(cased_stem, extension) {
            Self::Test
        } else if is_build(name, stem, extension) || in_folder(is_ci_folder) {
            Self::Build
        } else if is_doc(stem, extension) || in_folder(is_doc_folder) && !is_source(extension) {
            Self::Doc
        } else {
            Self::Code
        }
    }
}

/// A `matches!` whose options are a list, which is easier to read and extend.
macro_rules! one_of {
    ($word:expr, [$($option:literal),+ $(,)?]) => {
        matches!($word, $($option)|+)
    };
}

#[rustfmt::skip]
fn is_asset(extension: &str) -> bool {
    one_of!(extension, [
        "png", "jpg", "jpeg", "gif", "ico", "icns", "bmp", "tif", "tiff", "webp", "svg", "psd",
        "pdf", "ttf", "otf", "woff", "woff2", "eot", "zip", "gz", "tgz", "bz2", "xz", "zst", "7z",
        "tar", "jar", "war", "class", "exe", "dll", "so", "dylib", "wasm", "pyc", "mo", "mp3",
        "mp4", "wav", "ogg", "webm", "pcap", "pcapng", "doc", "docx", "xls", "xlsx", "ppt", "pptx",
    ])
}

#[rustfmt::skip]
fn is_generated(name: &str, stem: &str, extension: &str) -> bool {
    one_of!(extension, ["lock", "lockb", "map", "snap"])
        || one_of!(name, ["go.sum", "npm-shrinkwrap.json", "configure", "aclocal.m4"])
        || [".min", "-min", "-lock", ".pb", "_pb2", ".generated", "_generated", "bindata"]
            .iter()
            .any(|end| stem.ends_with(end))
}

#[rustfmt::skip]
fn is_test_folder(folder: &str) -> bool {
    one_of!(folder, [
        "t", "spec", "specs", "testing", "testdata", "testsuite", "testcases", "unittest",
        "unittests", "__tests__", "__mocks__", "fixtures", "regress", "e2e", "fuzz", "fuzzing",
        "fuzzers", "benches", "benchmarks",
    ]) || folder.split(['-', '_', '.']).any(|word| one_of!(word, ["test", "tests"]))
}

fn is_test_name(stem: &str, extension: &str) -> bool {
    let mut words = subtokens(stem).filter(|token| token.is_word()).map(|token| token.text);
    let first = words.next().unwrap_or_default();
    let last = words.last().unwrap_or(first);
    let is = |word: &str, options: &[&str]| options.iter().any(|o| word.eq_ignore_ascii_case(o));
    is(first, &["test", "tests", "conftest"])
        || is(last, &["test", "tests", "unittest"])
        || stem.ends_with(".spec")
        || stem.ends_with("_spec") && extension == "rb"
        || one_of!(extension, ["t", "phpt", "test"])
}

#[rustfmt::skip]
fn is_build(name: &str, stem: &str, extension: &str) -> bool {
    one_of!(name, [
        "package.json", "composer.json", "bower.json", "cargo.toml", "go.mod", "pom.xml",
        "build.xml", "ivy.xml", "gemfile", "pipfile", "setup.py", "setup.cfg", "pyproject.toml",
        "tox.ini", "cmakelists.txt", "meson.build", "configure.ac", "configure.in", "modules.txt",
        "gradle.properties", "libs.versions.toml", "build.gradle.kts", "packages.config", "version",
        "appveyor.yml",
    ]) || one_of!(stem, ["makefile", "gnumakefile", "dockerfile"])
        || one_of!(extension, [
            "gemspec", "gradle", "cmake", "mk", "mak", "m4", "am", "bazel", "csproj", "vcproj",
            "vcxproj", "sln", "dsp", "props", "pbxproj",
        ])
        || extension == "txt" && (stem.contains("requirements") || stem.contains("constraints"))
        || name.starts_with('.') && name != ".htaccess"
}

fn is_ci_folder(folder: &str) -> bool {
    one_of!(folder, [".github", ".gitlab", ".circleci", ".ci", "requirements"])
}

#[rustfmt::skip]
fn is_doc(stem: &str, extension: &str) -> bool {
    one_of!(extension, [
        "md", "mdx", "markdown", "rst", "txt", "adoc", "asciidoc", "rdoc", "pod", "texi", "tex",
        "man", "po", "pot", "xlf", "1", "3", "5", "7", "8",
    ]) || !is_source(extension) && [
        "readme", "change", "news", "history", "release", "license", "licence", "copying",
        "notice", "authors", "contributors", "credits", "thanks", "todo", "maintainers",
    ]
    .iter()
    .any(|start| stem.starts_with(start) && !stem.contains("password"))
}

#[rustfmt::skip]
fn is_doc_folder(folder: &str) -> bool {
    one_of!(folder, [
        "doc", "docs", "documentation", "man", "changelog", "changelogs", "changelog.d", "changes",
        "news", "newsfragments", "releasenotes", "locale", "locales", "translations", "i18n",
    ])
}

/// Programs stay code even where their name or folder sounds like prose.
#[rustfmt::skip]
fn is_source(extension: &str) -> bool {
    one_of!(extension, [
        "c", "h", "cc", "cpp", "cxx", "hpp", "hh", "m", "mm", "java", "kt", "scala", "groovy", "py",
        "go", "js", "mjs", "cjs", "jsx", "ts", "tsx", "vue", "svelte", "php", "rb", "erb", "rs",
        "cs", "swift", "pl", "pm", "lua", "sh", "ex", "erl", "hs", "ml", "zig", "dart", "jsp",
        "twig", "tmpl", "tpl",
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_get_their_roles() {
        for (path, role) in [
            ("lib/http.c", Role::Code),
            ("src/latest.c", Role::Code),
            ("lib/history.js", Role::Code),
            ("utils/locale/parse.py", Role::Code),
            ("templates/login.html", Role::Code),
            ("naïve/ünï.zig", Role::Code),
            ("tests/data/test1560", Role::Test),
            ("src/XmlParserTest.java", Role::Test),
            ("net/url_test.go", Role::Test),
            ("src/url.spec.ts", Role::Test),
            ("package.json", Role::Build),
            ("requirements-dev.txt", Role::Build),
            (".github/workflows/ci.yml", Role::Build),
            ("RELEASE-NOTES", Role::Doc),
            ("docs/index.html", Role::Doc),
            ("package-lock.json", Role::Generated),
            ("dist/app.min.js", Role::Generated),
            ("tests/logo.PNG", Role::Asset),
        ] {
            assert_eq!(Role::of(path), role, "{path}");
        }
    }
}
