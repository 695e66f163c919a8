//! The variables that a command gets.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::settings::commands::NamedCommand;

/// Ours that are passed on, besides `LC_*`: who the user is, their locale and terminal, and where toolchains
/// are and which version is meant.
const PASSED: &str = "PATH HOME LANG LANGUAGE TZ LOCALE_ARCHIVE LD_LIBRARY_PATH \
    USER LOGNAME SHELL TERM EMAIL GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL \
    UV_PROJECT_ENVIRONMENT POETRY_VIRTUALENVS_PATH POETRY_VIRTUALENVS_IN_PROJECT \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX \
    NVM_DIR VOLTA_HOME GOROOT GOPATH GOMODCACHE GOTOOLCHAIN JAVA_HOME DEVELOPER_DIR SDKROOT";
/// Nothing here turns colour off, since suites notice that. Escape codes are taken out of the log instead.
const SET: [(&str, &str); 5] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("HOME", "/tmp"),
    // Keeps runners from watching for changes, and from taking whatever a test prints as its new snapshot.
    ("CI", "1"),
    // Keeps stdout in order with stderr, and loses none of it to a timeout.
    ("PYTHONUNBUFFERED", "1"),
    ("npm_config_update_notifier", "false"),
];
/// Makes tools use their caches, and fail at once in place of retrying for minutes.
const OFFLINE: [(&str, &str); 6] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("npm_config_offline", "true"),
    ("UV_OFFLINE", "1"),
    ("YARN_ENABLE_NETWORK", "0"),
    ("COREPACK_ENABLE_NETWORK", "0"),
];

pub fn of(command: &NamedCommand) -> BTreeMap<String, String> {
    let is_passed = |name: &String| {
        name.starts_with("LC_") || PASSED.split(' ').any(|passed| passed == name) || command.pass_env.contains(name)
    };
    if command.inherits_env {
        return ours().chain(command.env.clone()).collect();
    }
    // A harness sets that for its own pipe. It is not how the user runs their tests.
    let is_dumb = |name: &String, value: &str| name == "TERM" && value == "dumb" && !command.pass_env.contains(name);
    let passed = ours().filter(|(name, value)| is_passed(name) && !is_dumb(name, value));
    owned(&SET).chain(passed).chain(command.env.clone()).collect()
}

/// The names of our variables that a command with `env` does not get.
pub fn withheld(env: &BTreeMap<String, String>) -> Vec<String> {
    ours().map(|(name, _)| name).filter(|name| !env.contains_key(name)).collect()
}

fn ours() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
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
