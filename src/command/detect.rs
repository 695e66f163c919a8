//! Which test runner a workspace uses, and how `select` is said to it.

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::jail::{FileKind, Jail};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// How many folders are searched for a Python file, nearest the root first.
const FOLDERS_SEARCHED: usize = 200;

/// What stood in the workspace at the start. Files that a model adds later cannot change the runner.
#[derive(Clone, Serialize, Deserialize)]
pub struct Markers {
    compiled_or_npm: Option<Runner>,
    has_package: bool,
    pub has_go: bool,
    venv: Option<String>,
}

pub enum Detection {
    Found(Runner),
    /// It depends on whether this Python has pytest.
    PytestOrUnittest {
        python: String,
    },
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Cargo,
    Npm,
    Go,
    Pytest {
        python: String,
    },
    /// `start` is the folder to discover from, when discovery from the root would not enter it.
    Unittest {
        python: String,
        start: Option<String>,
    },
}

impl Markers {
    pub fn read(jail: &Jail) -> Self {
        let (has_package, has_go) = (exists(jail, "package.json"), exists(jail, "go.mod"));
        let compiled_or_npm = if exists(jail, "Cargo.toml") {
            Some(Runner::Cargo)
        } else if has_package && has_test_script(jail) {
            Some(Runner::Npm)
        } else {
            has_go.then_some(Runner::Go)
        };
        let venv = [".venv", "venv"].into_iter().find(|venv| exists(jail, &format!("{venv}/bin/python")));
        Self { compiled_or_npm, has_package, has_go, venv: venv.map(str::to_owned) }
    }

    pub fn detect(&self, jail: &Jail) -> Detection {
        if let Some(runner) = &self.compiled_or_npm {
            return Detection::Found(runner.clone());
        }
        match &self.venv {
            Some(venv) if holds_pytest(jail, venv) => {
                Detection::Found(Runner::Pytest { python: format!("{venv}/bin/python") })
            }
            Some(venv) => Detection::PytestOrUnittest { python: format!("{venv}/bin/python") },
            None if has_python_files(jail) => Detection::PytestOrUnittest { python: "python3".to_owned() },
            // npm will say what the package lacks.
            None if self.has_package => Detection::Found(Runner::Npm),
            None => Detection::Nothing,
        }
    }
}

impl Runner {
    pub fn python(python: String, has_pytest: bool, jail: &Jail) -> Self {
        if has_pytest {
            return Self::Pytest { python };
        }
        let folder = ["tests", "test"].into_iter().find(|folder| is_folder(jail, folder));
        let start = folder.filter(|folder| !exists(jail, &format!("{folder}/__init__.py")));
        Self::Unittest { python, start: start.map(str::to_owned) }
    }

    pub fn argv(&self, select: &[String], jail: &Jail) -> Vec<String> {
        let after_dashes = || select.first().map(|_| "--".to_owned()).into_iter().chain(select.to_vec()).collect();
        let (start, rest): (&[&str], Vec<String>) = match self {
            Self::Cargo => (&["cargo", "test", "--no-fail-fast"], after_dashes()),
            Self::Npm => (&["npm", "test"], after_dashes()),
            Self::Go => (&["go", "test", "-v"], go_words(select, |word| is_folder(jail, word))),
            Self::Pytest { python } => {
                (&[python, "-m", "pytest", "-q"], pytest_words(select, |word| exists(jail, word)))
            }
            Self::Unittest { python, start } => {
                (&[python, "-m", "unittest", "discover"], unittest_words(select, start.as_deref()))
            }
        };
        start.iter().map(|&word| word.to_owned()).chain(rest).collect()
    }
}

/// Packages stay packages, and the rest are names of tests.
fn go_words(select: &[String], is_folder: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut packages, mut names) = (Vec::new(), Vec::new());
    for word in select {
        let first = word.split('/').next().unwrap_or_default();
        if let Some(file) = word.strip_suffix(".go") {
            packages.push(file.rsplit_once('/').map_or(".".to_owned(), |(folder, _)| format!("./{folder}")));
        } else if first.starts_with('.') || (first.contains('.') && first != word) {
            packages.push(word.clone());
        } else if is_folder(first) {
            packages.push(format!("./{word}"));
        } else {
            names.push(word.as_str());
        }
    }
    if packages.is_empty() {
        packages.push("./...".to_owned());
    }
    if !names.is_empty() {
        packages.splice(0..0, ["-run".to_owned(), names.join("|")]);
    }
    packages
}

/// A bare name that is no file would be an error, so it becomes a keyword.
fn pytest_words(select: &[String], exists: impl Fn(&str) -> bool) -> Vec<String> {
    let is_name = |word: &String| word.chars().all(|letter| letter.is_alphanumeric() || letter == '_') && !exists(word);
    let (names, mut words): (Vec<String>, Vec<String>) = select.iter().cloned().partition(is_name);
    if !names.is_empty() {
        words.extend(["-k".to_owned(), names.join(" or ")]);
    }
    words
}

/// Discovery takes no names, only parts of the dotted ones that it finds.
fn unittest_words(select: &[String], start: Option<&str>) -> Vec<String> {
    let mut words: Vec<String> = start.into_iter().flat_map(|folder| ["-s".to_owned(), folder.to_owned()]).collect();
    for word in select {
        // unittest shows a failure as `test_a (module.Class.test_a)`, and we show a subtest as `module.Class.test_a (n=2)`.
        let word = match word.split_once(' ') {
            Some((dotted, _)) if dotted.contains('.') => dotted,
            Some((_, rest)) => rest.strip_prefix('(').and_then(|rest| rest.split(')').next()).unwrap_or(word),
            None => word,
        };
        let fixtures = [".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule"];
        let word = fixtures.iter().find_map(|fixture| word.strip_suffix(fixture)).unwrap_or(word);
        let (file, inside) = word.split_once("::").unwrap_or((word, ""));
        let file = file.trim_start_matches("./");
        let module = file.strip_suffix(".py").map_or(file.to_owned(), |module| format!("{module}."));
        let dotted = format!("{module}{}", inside.replace("::", ".")).replace('/', ".");
        let below_start = start
            .and_then(|folder| dotted.strip_prefix(folder))
            .filter(|rest| rest.is_empty() || rest.starts_with('.'));
        // In one word, so that no pattern can be read as an option.
        words.push(match below_start.map_or(&*dotted, |rest| rest.trim_start_matches('.')) {
            "" => "-k*".to_owned(),
            pattern => format!("-k{pattern}"),
        });
    }
    words
}

fn kind(jail: &Jail, path: &str) -> Option<FileKind> {
    Some(jail.stat(&path.parse().ok()?).ok()??.kind)
}

fn exists(jail: &Jail, path: &str) -> bool {
    kind(jail, path).is_some()
}

fn is_folder(jail: &Jail, path: &str) -> bool {
    kind(jail, path) == Some(FileKind::Folder)
}

fn entries(jail: &Jail, folder: &RelPath) -> Vec<(String, FileKind)> {
    jail.folder(folder).and_then(|folder| folder.list()).unwrap_or_default().entries
}

/// Projects in other languages often keep a package.json for their tools. One that cannot be read is left to npm.
fn has_test_script(jail: &Jail) -> bool {
    let read = || {
        let mut text = String::new();
        jail.file(&RelPath::root().join("package.json")).ok()?.0.take(MIB as u64).read_to_string(&mut text).ok()?;
        serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}')).ok()
    };
    read().is_none_or(|package| {
        package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"))
    })
}

fn holds_pytest(jail: &Jail, venv: &str) -> bool {
    let library = RelPath::root().join(venv).join("lib");
    entries(jail, &library).iter().any(|(python, _)| exists(jail, &format!("{venv}/lib/{python}/site-packages/pytest")))
}

fn has_python_files(jail: &Jail) -> bool {
    let mut folders = vec![RelPath::root()];
    for next in 0..FOLDERS_SEARCHED {
        let Some(folder) = folders.get(next).cloned() else { break };
        for (name, kind) in entries(jail, &folder) {
            if name.ends_with(".py") || name == "pyproject.toml" {
                return true;
            } else if kind == FileKind::Folder && !name.starts_with('.') && name != "node_modules" {
                folders.push(folder.join(&name));
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(select: &[&str], say: impl Fn(&[String]) -> Vec<String>) -> String {
        say(&select.iter().map(|&word| word.to_owned()).collect::<Vec<_>>()).join(" ")
    }

    #[test]
    fn go_tells_packages_from_tests() {
        let go = |select: &[&str]| said(select, |select| go_words(select, |word| word == "cart"));
        assert_eq!(go(&[]), "./...");
        assert_eq!(go(&["TestA", "TestB/1.5"]), "-run TestA|TestB/1.5 ./...");
        assert_eq!(go(&["cart/...", "./x", "example.com/m/y", "TestA"]), "-run TestA ./cart/... ./x example.com/m/y");
        assert_eq!(go(&["cart/a_test.go", "b_test.go"]), "./cart .");
    }

    #[test]
    fn pytest_takes_bare_names_as_keywords() {
        let words =
            said(&["test_a", "tests", "t.py::test_c", "test_b"], |select| pytest_words(select, |word| word == "tests"));
        assert_eq!(words, "tests t.py::test_c -k test_a or test_b");
    }

    #[test]
    fn unittest_takes_every_spelling_of_a_test() {
        let from = |start, word| said(&[word], |select| unittest_words(select, start));
        assert_eq!(from(None, "tests/test_a.py"), "-ktests.test_a.");
        assert_eq!(from(None, "test_b (test_a.T.test_b)"), "-ktest_a.T.test_b");
        assert_eq!(from(Some("tests"), "./tests/test_a.py::T::test_b"), "-s tests -ktest_a.T.test_b");
        assert_eq!(from(None, "test_a.T.test_b (n=2)"), "-ktest_a.T.test_b");
        assert_eq!(from(None, "test_a.U.setUpClass"), "-ktest_a.U");
        assert_eq!(from(Some("tests"), "tests"), "-s tests -k*");
        assert_eq!(from(Some("test"), "test_b"), "-s test -ktest_b");
    }
}
