//! The variables that a command gets.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::settings::commands::NamedCommand;

/// Ours that are passed on, besides `LC_*`: locale, and where toolchains are and which version is meant.
const PASSED: &str = "PATH HOME LANG LANGUAGE TZ LOCALE_ARCHIVE LD_LIBRARY_PATH \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX \
    NVM_DIR VOLTA_HOME GOROOT GOPATH GOMODCACHE GOTOOLCHAIN JAVA_HOME DEVELOPER_DIR SDKROOT";
const SET: [(&str, &str); 8] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("HOME", "/tmp"),
    ("CI", "1"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("CARGO_TERM_COLOR", "never"),
    // Keeps stdout in order with stderr, and loses none of it to a timeout.
    ("PYTHONUNBUFFERED", "1"),
    ("npm_config_update_notifier", "false"),
];
/// Makes tools use their caches, and fail at once in place of retrying for minutes.
const OFFLINE: [(&str, &str); 3] = [("CARGO_NET_OFFLINE", "true"), ("GOPROXY", "off"), ("npm_config_offline", "true")];

pub fn of(command: &NamedCommand) -> BTreeMap<String, String> {
    let is_passed = |name: &String| {
        name.starts_with("LC_") || PASSED.split(' ').any(|passed| passed == name) || command.pass_env.contains(name)
    };
    let ours =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    owned(&SET).chain(ours.filter(|(name, _)| is_passed(name))).chain(command.env.clone()).collect()
}

pub fn go_offline(env: &mut BTreeMap<String, String>) {
    for (name, value) in owned(&OFFLINE) {
        env.entry(name).or_insert(value);
    }
}

/// Drops whatever could make a program load code from the workspace.
pub fn keep_out_of(workspace: &Utf8Path, env: &mut BTreeMap<String, String>) {
    for name in ["PATH", "PYTHONPATH", "LD_LIBRARY_PATH"] {
        if let Some(folders) = env.get_mut(name) {
            let is_outside = |folder: &&str| folder.starts_with('/') && !Utf8Path::new(folder).starts_with(workspace);
            *folders = folders.split(':').filter(is_outside).collect::<Vec<_>>().join(":");
        }
    }
    // An empty list would mean the current folder.
    env.retain(|_, value| !value.is_empty());
}

fn owned(pairs: &[(&str, &str)]) -> impl Iterator<Item = (String, String)> {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()))
}
