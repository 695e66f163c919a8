//! `init`: a config to start from.

use crate::command::detected_test;
use crate::jail::Jail;

const TEST_FOLDERS: [&str; 4] = ["tests", "test", "spec", "__tests__"];
const SOURCE_FOLDERS: [&str; 4] = ["src", "lib", "app", "pkg"];
const MANIFESTS: [&str; 7] =
    ["Cargo.toml", "package.json", "go.mod", "pyproject.toml", "setup.py", "requirements.txt", "Gemfile"];
const LINTERS: [(&str, &[&str]); 4] = [
    ("Cargo.toml", &["cargo", "clippy", "--all-targets"]),
    ("package.json", &["npm", "run", "lint"]),
    ("go.mod", &["go", "vet", "./..."]),
    ("pyproject.toml", &["ruff", "check"]),
];

pub fn config_for(jail: &Jail) -> String {
    let exists = |name: &&str| name.parse().is_ok_and(|path| matches!(jail.stat(&path), Ok(Some(_))));
    let folders = |names: &[&str], example: &str| {
        let found: Vec<_> = names.iter().copied().filter(exists).map(|name| format!("{name}/**")).collect();
        if found.is_empty() { array(&[example]) } else { array(&found) }
    };
    let (write, protect) = (folders(&SOURCE_FOLDERS, "src/**"), folders(&TEST_FOLDERS, "tests/**"));
    let ask = array(&MANIFESTS.into_iter().filter(exists).collect::<Vec<_>>());
    let test = match detected_test(jail) {
        Some(argv) => {
            format!("# As detected. Without this line, `select` is also fitted to the runner.\nargv = {}", array(&argv))
        }
        None => "# No test command was detected. Name one, as words; no shell sees it.\n# argv = [\"make\", \"test\"]"
            .to_owned(),
    };
    let lint = array(LINTERS.iter().find(|(manifest, _)| exists(manifest)).map_or(&["make", "lint"], |(_, argv)| argv));
    format!(
        r#"# Settings for action-shell. They apply only when named: action-shell --config THIS_FILE

[limits]
# Requests in one session, or "none". The default is 50, and none under MCP.
# actions = 200

# Globs in .gitignore syntax. Always: .git and this file are protected, and .env files are hidden.
[files]
# Only these paths may change.
# write = {write}
# These can be read, but never changed.
# protect = {protect}
# These are never read, listed, searched or changed.
# hide = ["secrets/"]
# A change to these waits for your approval.
ask = {ask}

[commands.test]
{test}
timeout_seconds = 120

# A model reaches any other command by its name, through `run`. A gate must pass before a task is done.
# [commands.lint]
# argv = {lint}
# gate = true
"#
    )
}

fn array(words: &[impl AsRef<str>]) -> String {
    toml::Value::Array(words.iter().map(|word| word.as_ref().into()).collect()).to_string()
}
