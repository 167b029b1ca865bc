//! E-SPI's views of a change, from a file's name, its two versions and a message.

use patchsift_commit::{Caps, Commit, Content, Excerpt, FileChange, Status};
use patchsift_espi::Views;

use crate::{joined, parts};

const FUNCTIONS: [(&str, &str); 8] = [
    ("c h", "int f(int *a, int n)\n{\n\tif (n > 8)\n\t\treturn a[n];\n}\n"),
    ("cs java", "class C {\n  int f(int n) {\n    return a[n > 8];\n  }\n}\n"),
    ("go", "func (c *C) f(n int) int {\n\treturn a[n > 8]\n}\n"),
    ("js ts tsx", "const f = (n) => {\n  return `${a[n > 8]}` + /x/g;\n};\n"),
    ("php", "<?php\nfunction f($n) {\n  return \"{$a}\" . ($n > 8);\n}\n"),
    ("py", "class C:\n    def f(self, n):\n        return f'{a[n > 8]}é'\n"),
    ("rb", "def f(n)\n  <<~T if n > 8\n    #{n}\n  T\nend\n"),
    ("rs", "fn f<T>(n: u8) -> &str {\n    if n > 8 { r#\"a\"# }\n}\n"),
];

pub(crate) fn check(input: &[u8]) {
    let [path, before, after, message] =
        parts(input).map(|part| String::from_utf8_lossy(part).into_owned());
    let mut file = FileChange { content: Content::Text, ..FileChange::new(path, Status::Modified) };
    patchsift_git::compare(
        &mut file,
        before.as_bytes(),
        after.as_bytes(),
        Caps::SCAN.lines_per_file,
    );
    let mut commit = Commit { message, files: vec![file], ..Commit::default() };
    check_views(&commit);
    commit.files[0].excerpts = vec![Excerpt { old_start: 1, new_start: 1, before, after }];
    check_views(&commit);
}

pub(crate) fn check_views(commit: &Commit) {
    let Views { functions, paths, graph } = Views::of(commit);
    assert!(paths.len() <= patchsift_espi::Options::default().paths);
    for path in paths {
        let source = &functions[path.function].source;
        assert!(!path.types.is_empty() && source.contains(&path.start.text));
    }
    assert!(graph.edges.iter().all(|edge| (edge.from.max(edge.to) as usize) < graph.words.len()));
}

pub(crate) fn samples() -> Vec<Vec<u8>> {
    let sample = |extension, before: &str| {
        let (path, after) = (format!("a.{extension}"), before.replace("n > 8", "n >= max(b)"));
        let message = "f: don't read `a[n]` (CVE-2099-0001).\n\nFixes: https://example.org/1";
        joined([&path, before, &after, message].map(str::as_bytes))
    };
    let of_row = |(extensions, before): (&'static str, &'static str)| {
        extensions.split(' ').map(move |extension| sample(extension, before))
    };
    FUNCTIONS.into_iter().flat_map(of_row).collect()
}
