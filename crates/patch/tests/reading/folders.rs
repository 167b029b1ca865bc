//! Folders, with and without a `series`.

use patchsift_patch::{list_folder, looks_like_patch_folder};

use super::*;

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// Each is a path below `folder`, or a part of an error.
fn assert_lists(folder: &Path, expected: &[Result<&str, &str>]) {
    let listed = list_folder(folder);
    assert_eq!(listed.len(), expected.len(), "{listed:?}");
    for (listed, expected) in listed.iter().zip(expected) {
        match (listed, expected) {
            (Ok(path), Ok(name)) => assert_eq!(*path, folder.join(name)),
            (Err(error), Err(cause)) => assert!(error.to_string().contains(cause), "{error}"),
            _ => panic!("{listed:?} is not {expected:?}"),
        }
    }
}

#[test]
fn a_series_chooses_and_orders() {
    let series = "\u{feff}z -p1\r\n# off.patch\r\n\r\n sub/a.patch\t# why\r\ngone\r\n../secret\r\n";
    let root = folder(&[
        ("patches/series", series),
        ("patches/z", DIFF),
        ("patches/off.patch", DIFF),
        ("patches/sub/a.patch", DIFF),
        ("secret", DIFF),
    ]);
    let expected =
        [Ok("z"), Ok("sub/a.patch"), Err("series: line 5: lists \"gone\""), Err("outside")];
    assert_lists(&root.path().join("patches"), &expected);
    assert_lists(folder(&[("series", "# none\n")]).path(), &[Err("lists no patches")]);
}

#[test]
fn without_a_series_names_and_content_decide() {
    let root = folder(&[
        ("b/fix", DIFF),
        ("a.patch", "broken"),
        ("README", "Some prose."),
        (".pc/old.patch", DIFF),
        ("c/series", "one"),
        ("c/one", DIFF),
        ("c/off.patch", DIFF),
    ]);
    assert_lists(root.path(), &[Ok("a.patch"), Ok("b/fix"), Ok("c/one")]);
    assert_lists(folder(&[("README", "Some prose.")]).path(), &[Err("holds no patches")]);
}

#[cfg(unix)]
#[test]
fn no_link_leads_outside() {
    let root = folder(&[("secret", DIFF), ("patches/a.patch", DIFF)]);
    let patches = root.path().join("patches");
    std::os::unix::fs::symlink("../secret", patches.join("b.patch")).unwrap();
    assert_lists(&patches, &[Ok("a.patch"), Err("outside")]);
    std::fs::write(patches.join("series"), "b.patch").unwrap();
    assert_lists(&patches, &[Err("outside")]);
}

#[test]
fn source_files_rule_out_a_patch_folder() {
    let looks = |files| looks_like_patch_folder(folder(files).path());
    assert!(looks(&[("a.patch.gz", ""), ("README", ""), ("Config.in", "")]));
    assert!(looks(&[("series", "")]));
    assert!(!looks(&[("a.patch", ""), ("main.c", "")]));
    assert!(!looks(&[("README", "")]));
}
