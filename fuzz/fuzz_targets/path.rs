//! Holds the jail's idea of where a path leads against the kernel's.

#![no_main]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static WORKSPACE: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("target/trees/{}", std::process::id()));
    fs::create_dir_all(root.join("w/d/d")).unwrap();
    fs::create_dir_all(root.join("o")).unwrap();
    let workspace = root.join("w").canonicalize().unwrap();
    for file in ["f", "d/f", "../o/f"] {
        fs::write(workspace.join(file), "").unwrap();
    }
    let relative =
        [("i", "d/d"), ("d/u", ".."), ("o", "../o"), ("r", "../w/d"), ("l", "l"), ("n", "none"), ("p", "..")];
    let absolute = [("a", workspace.join("d")), ("x", root.join("o"))];
    for (link, target) in relative.map(|(link, target)| (link, PathBuf::from(target))).into_iter().chain(absolute) {
        symlink(target, workspace.join(link)).unwrap();
    }
    workspace
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let workspace = WORKSPACE.to_str().unwrap();
    let spelled = input.replacen('~', workspace, 1);
    if let Some(path) = action_shell::fuzzing::resolve(workspace, &spelled)
        && let Ok(real) = WORKSPACE.join(&spelled).canonicalize()
    {
        assert_eq!(real, WORKSPACE.join(path), "{spelled:?}");
    }
});
