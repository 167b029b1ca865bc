//! From a diff to functions and paths, in every language and on bad input.

use std::collections::HashSet;

use patchsift_commit::{Commit, Excerpt, FileChange, Hunk, LineKind, Status};
use patchsift_syntax::{Changes, Function, Path, PathKind, Sampling, Side};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A commit from a whole file in which `-` or `+` starts each changed line. Its hunk has no context.
fn commit(path: &str, marked: &str) -> Commit {
    let kind = |line: &str| match line.as_bytes().first() {
        Some(b'-') => LineKind::Removed,
        Some(b'+') => LineKind::Added,
        _ => LineKind::Context,
    };
    let lines: Vec<_> = marked
        .lines()
        .map(|line| (kind(line), line.strip_prefix(['-', '+']).unwrap_or(line)))
        .collect();
    let is_changed = |(kind, _): &(LineKind, &str)| *kind != LineKind::Context;
    let first = lines.iter().position(is_changed).unwrap();
    let mut hunk = Hunk::new(first as u32 + 1, first as u32 + 1, "heading");
    for (kind, text) in &lines[first..=lines.iter().rposition(is_changed).unwrap()] {
        hunk.push(*kind, text);
    }
    let without = |other| {
        lines.iter().filter(|(kind, _)| *kind != other).flat_map(|(_, text)| [text, "\n"]).collect()
    };
    let excerpt = Excerpt {
        old_start: 1,
        new_start: 1,
        before: without(LineKind::Added),
        after: without(LineKind::Removed),
    };
    let file = FileChange {
        hunks: vec![hunk],
        excerpts: vec![excerpt],
        ..FileChange::new(path.into(), Status::Modified)
    };
    Commit { files: vec![file], ..Commit::default() }
}

fn all_paths(changes: &Changes) -> Vec<Path<'_>> {
    changes.paths(Sampling::new(100_000, 1.0), 0)
}

fn describe(path: &Path) -> String {
    let text = |terminal| path.function.text(terminal);
    format!(
        "{}:{} {} {}:{}",
        text(path.start),
        path.start.line,
        path.types().join(" "),
        text(path.end),
        path.end.line
    )
}

macro_rules! finds_the_function {
    ($($test:ident: $path:literal, $marked:literal;)*) => {$(
        #[test]
        fn $test() {
            let changes = Changes::of(&commit($path, $marked));
            let found: Vec<_> = changes.functions.iter().map(|f| (f.side, f.name.as_deref())).collect();
            assert_eq!(found, [(Side::Before, Some("take")), (Side::After, Some("take"))]);
            assert!(changes.functions.iter().all(|function| !function.source.contains("other")));
            let paths: Vec<String> = all_paths(&changes).iter().map(describe).collect();
            assert!(paths.iter().any(|path| path.starts_with("guarded:") && path.contains(" take:")));
            assert!(paths.iter().all(|path| !path.contains("ERROR")), "{paths:#?}");
        }
    )*};
}

finds_the_function! {
    c: "a.c", "int other;\nstatic char *\ntake(int n)\n{\n#if A\n  n++;\n#endif\nfail:\n-  return raw(n);\n+  return guarded(n);\n}\nint other2;";
    cpp: "a.cc", "namespace a {\nclass B {\npublic:\n  void other();\n  int take(int n) {\n-    return raw(n);\n+    return guarded(n);\n  }\n};\n}";
    c_sharp: "a.cs", "namespace A\n{\n  class B\n  {\n    int other;\n    public int take(int n)\n    {\n-      return raw(n);\n+      return guarded(n);\n    }\n  }\n}";
    go: "a.go", "package other\n\nfunc (b *B) take(n int) int {\n\tif n > 0 {\n-\t\treturn raw(n)\n+\t\treturn guarded(n)\n\t}\n\treturn 0\n}";
    java: "A.java", "public class take {\n  int other;\n  @Inject\n  public take(int n) {\n-    raw(n);\n+    guarded(n);\n  }\n}";
    javascript: "a.js", "export class B {\n  other() {}\n  take(n) {\n-    return raw(n);\n+    return guarded(n);\n  }\n}";
    php: "a.php", "<?php\nclass B\n{\n  private $other;\n  public function take($n)\n  {\n-    return raw($n);\n+    return guarded($n);\n  }\n}";
    python: "a.py", "class B(A):\n    def take(\n        self, n\n    ):\n-        return raw(n)\n+        return guarded(n)\n\n    def other(self):\n        pass";
    ruby: "a.rb", "module A\n  def other\n  end\n  def take(n)\n-    raw(n)\n+    guarded(n)\n  rescue\n    nil\n  end\nend";
    rust: "a.rs", "impl<T> B<T> {\n    fn other() {}\n    pub fn take(n: T) -> T\n    where\n        T: Copy,\n    {\n-        raw(n)\n+        guarded(n)\n    }\n}";
    typescript: "a.ts", "const other = 1;\nexport function take(n: number): number {\n-  return raw(<number>n);\n+  return guarded(<number>n);\n}";
    tsx: "a.tsx", "const other = 1;\nfunction take(n: number) {\n-  return <b>{raw(n)}</b>;\n+  return <b>{guarded(n)}</b>;\n}";
}

const GUARD: &str = "int f(int n)\n{\n+  if (n > max) return 0;\n  return g(n);\n}";

#[test]
fn a_path_is_the_shortest_and_keeps_its_lines() {
    let changes = Changes::of(&commit("a.c", GUARD));
    let paths: Vec<String> = all_paths(&changes).iter().map(describe).collect();
    assert!(paths.contains(&"n:3 identifier binary_expression identifier max:3".into()));
    let to_context = "0:3 number_literal return_statement if_statement compound_statement return_statement call_expression identifier g:4";
    assert!(paths.contains(&to_context.into()));
    // Six changed terminals and seven others, with no pair twice.
    let pair = |path: &Path| (std::ptr::from_ref(path.start), std::ptr::from_ref(path.end));
    let pairs: HashSet<_> = all_paths(&changes).iter().map(pair).collect();
    assert_eq!((paths.len(), pairs.len()), (6 * 5 + 6 * 7, paths.len()));
}

#[test]
fn sampling_follows_the_ratio_and_the_seed() {
    let changes = Changes::of(&commit("a.c", GUARD));
    let draw = |salt| changes.paths(Sampling::new(20, 4.0), salt);
    assert_eq!(draw(0).iter().filter(|path| path.kind == PathKind::WithinChanges).count(), 16);
    let described = |salt| draw(salt).iter().map(describe).collect::<Vec<_>>();
    assert_eq!((described(0).len(), described(0)), (20, described(0)));
    assert_ne!(described(0), described(1));
}

#[test]
fn code_outside_functions_broken_code_and_bare_hunks_give_paths() {
    let mut bare = commit("a.c", GUARD);
    bare.files[0].excerpts.clear();
    assert_eq!(Changes::of(&bare).functions[0].name.as_deref(), Some("heading"));
    let outside = commit("a.c", "#include <a.h>\n-#define MAX 8\n+#define MAX 9\nint f() {}");
    let broken = commit("a.c", "still a comment */\n  } else {\n+    n = = max(;\n  }\n/* and");
    for commit in [bare, outside, broken, commit("a.py", "+# only a comment")] {
        assert!(!all_paths(&Changes::of(&commit)).is_empty(), "{commit:?}");
    }
}

#[test]
fn a_long_function_keeps_the_statements_near_the_change() {
    let filler = "  n++;\n".repeat(140);
    let changes =
        Changes::of(&commit("a.c", &format!("int f(int n)\n{{\n{filler}+  g(n);\n{filler}}}")));
    let [part] = changes.functions.as_slice() else { panic!("{changes:?}") };
    assert_eq!(
        (part.name.as_deref(), part.first_line, part.source.lines().count()),
        (Some("int f(int n)"), 123, 41)
    );
}

#[test]
fn other_languages_and_tests_give_nothing() {
    for path in ["a.zig", "README.md", "tests/a.c"] {
        assert!(Changes::of(&commit(path, GUARD)).functions.is_empty());
    }
}

#[test]
fn advisory_ids_are_masked() {
    let changes = Changes::of(&commit("a.c", "+int n; /* see CVE-2099-0001 */"));
    assert!(
        changes.functions[0].source.contains("see")
            && !changes.functions[0].source.contains("2099")
    );
}

#[test]
fn deep_and_huge_code_is_bounded() {
    let deep = format!(
        "+int n =\n{}+1\n{}+;",
        format!("+{}\n", "(-".repeat(200)).repeat(9),
        format!("+{}\n", ")".repeat(200)).repeat(9)
    );
    let huge = format!("int f() {{\n{}}}", "+  n = g(n) + 1;\n".repeat(20_000));
    let wide = format!("+int n[] = {{{}}};", "1,".repeat(500_000));
    for marked in [deep, huge, wide] {
        let changes = Changes::of(&commit("a.c", &marked));
        assert!(
            changes.functions.iter().map(|function| function.source.len()).sum::<usize>()
                < 30 * 1024
        );
        let paths = changes.paths(Sampling::new(500, 1.0), 0);
        assert!((250..=500).contains(&paths.len()));
        assert!(paths.iter().all(|path| path.types().len() <= Function::MAX_PATH_NODES));
    }
}

#[test]
fn noise_gives_the_same_paths_twice() {
    let pieces = [
        "\n+", "\n-", "\n", "\n  ", "\t", "{", "}", "(", ")", "/*", "\"", "é", "\0", "class ",
        "def f", "end", ":", "x", "#", "\\", "<<A", "`",
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for extension in ["c", "cc", "cs", "go", "java", "js", "php", "py", "rb", "rs", "ts"].repeat(10)
    {
        let noise: String =
            (0..120).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
        let mut commit = commit(&format!("a.{extension}"), &format!("+x\n{noise}"));
        commit.files[0].hunks[0].new_start = [1, 1, 0, u32::MAX][random.random_range(0..4)];
        let run = || {
            Changes::of(&commit)
                .paths(Sampling::new(50, 1.0), 0)
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
        };
        assert_eq!(run(), run());
    }
}
