//! `init`: a config that works as it is.

use crate::command::{CheckCommand, Starter, starter};
use crate::jail::Jail;
use crate::settings::toml_list;
use crate::types::path::RelPath;

const TEST_FOLDERS: [&str; 4] = ["tests", "test", "spec", "__tests__"];
const FIXTURE_FOLDERS: [&str; 2] = ["testdata", "fixtures"];
const SOURCE_FOLDERS: [&str; 4] = ["src", "lib", "app", "pkg"];
const MANIFESTS: &str = "Cargo.toml package.json go.mod pyproject.toml setup.py requirements.txt Gemfile pom.xml \
    build.gradle build.gradle.kts";

pub fn config_for(jail: &Jail) -> String {
    let found = starter(jail).unwrap_or_default();
    let head = "# Settings for action-shell. They apply only when named: action-shell --config THIS_FILE

[limits]
# Requests in one session, or \"none\". The default is 50, and none under MCP.
# actions = 200
";
    let parts = [head.to_owned(), files(jail, &found), sandbox(&found), test(&found), checks(&found.checks)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn files(jail: &Jail, found: &Starter) -> String {
    let exists = |name: &&str| name.parse().is_ok_and(|path| matches!(jail.stat(&path), Ok(Some(_))));
    let folders = |names: &[&str], example: &str| {
        let found: Vec<_> = names.iter().copied().filter(exists).map(|name| format!("{name}/**")).collect();
        if found.is_empty() { toml_list([example]) } else { toml_list(found) }
    };
    let (write, protect) = (folders(&SOURCE_FOLDERS, "src/**"), folders(&TEST_FOLDERS, "tests/**"));
    let ask = toml_list(MANIFESTS.split_whitespace().filter(exists));
    let hide = match &found.secrets[..] {
        [] => "# hide = [\"secrets/\"]".to_owned(),
        secrets => format!("# They look like secrets.\nhide = {}", toml_list(secrets.iter().map(glob_for))),
    };
    let also_read = match &found.dependency_folders[..] {
        [] => String::new(),
        folders => format!("# A model can read the source of dependencies here.\nalso_read = {}\n", toml_list(folders)),
    };
    format!(
        "# Globs in .gitignore syntax. Always: .git and this file are protected, and .env files are hidden.
[files]
# Only these paths may change.
# write = {write}
# These can be read, but never changed.
# protect = {protect}
# These are never read, listed, searched or changed.
{hide}
# A change to these waits for your approval.
ask = {ask}
{also_read}"
    )
}

fn sandbox(found: &Starter) -> String {
    let is_fixture =
        |path: &&RelPath| path.names().any(|it| TEST_FOLDERS.contains(&it) || FIXTURE_FOLDERS.contains(&it));
    let fixtures: Vec<String> = found.secrets.iter().filter(is_fixture).map(glob_for).collect();
    let mut lines = String::new();
    if !fixtures.is_empty() {
        lines += &format!(
            "# Tests seem to need these hidden files, so commands can read them.\nshow = {}\n",
            toml_list(fixtures)
        );
    }
    if !found.enclosing.is_empty() {
        lines +=
            &format!("# Commands need these parts of the monorepo above.\nread = {}\n", toml_list(&found.enclosing));
    }
    if lines.is_empty() { lines } else { format!("[sandbox]\n{lines}") }
}

fn test(found: &Starter) -> String {
    let argv = match &found.test {
        Some((argv, _)) if !found.runs_every_test => {
            let why = "# Left to detection, so that a reply says when there are tests that this command misses.";
            format!("{why}\n# argv = {}", toml_list(argv))
        }
        Some((argv, cwd)) if cwd.is_root() => format!("# As detected.\nargv = {}", toml_list(argv)),
        Some((argv, cwd)) => {
            format!("# As detected.\nargv = {}\ncwd = {}", toml_list(argv), toml::Value::from(cwd.as_str()))
        }
        None => "# No test command was detected. Name one, as words; no shell sees it.\n# argv = [\"make\", \"test\"]"
            .to_owned(),
    };
    format!("[commands.test]\n{argv}\ntimeout_seconds = 120\n")
}

fn checks(checks: &[CheckCommand]) -> String {
    let mut tables: Vec<String> = checks.iter().map(check).collect();
    if tables.is_empty() {
        tables.push("# [commands.lint]\n# argv = [\"make\", \"lint\"]\n# gate = true\n".to_owned());
    }
    let about =
        "# A model reaches any other command by its name, through `run`. A gate must pass before a task is done.";
    format!("{about}\n{}", tables.join("\n"))
}

fn check(CheckCommand { name, argv, problem }: &CheckCommand) -> String {
    // A gate that fails already would keep every task from being done, so that choice is the user's.
    let (description, last) = match *name {
        "format" => ("Format the code", "edits = true"),
        "types" => ("Check types", "# gate = true"),
        _ => ("Run the linter", "# gate = true"),
    };
    let table = format!("[commands.{name}]\nargv = {}\ndescription = \"{description}\"\n{last}\n", toml_list(argv));
    let Some(problem) = problem else { return table };
    let lines: String = table.lines().map(|line| format!("# {}\n", line.trim_start_matches("# "))).collect();
    format!("# This cannot start yet: {problem}.\n{lines}")
}

/// A glob that matches `path` alone.
fn glob_for(path: &RelPath) -> String {
    let escaped = path
        .as_str()
        .chars()
        .flat_map(|letter| r"\*?[]{} ".contains(letter).then_some('\\').into_iter().chain([letter]));
    format!("/{}", String::from_iter(escaped))
}
