//! Tiny projects with one bug each, and the moves that a model makes in them.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Bench, Shell, has_program};

pub struct Project {
    pub program: &'static str,
    pub argv: &'static [&'static str],
    pub files: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy)]
pub enum Move {
    Patch(&'static str, &'static str, &'static str),
    Write(&'static str, &'static str),
    Delete(&'static str),
    /// A line for `sh`, through `exec`.
    Exec(&'static str),
    Test,
    Undo,
}

pub const PYTEST: Project = Project {
    program: "pytest",
    argv: &["pytest", "-q"],
    files: &[
        ("price.py", "SIZES = [1, 2]\n\ndef double(n):\n    return n + 1\n"),
        (
            "tests/test_price.py",
            "import pytest, price\n\n@pytest.mark.parametrize('n', price.SIZES)\n\
             def test_double(n): assert price.double(n) == 2 * n\n\ndef test_sizes(): assert price.SIZES\n",
        ),
        (
            "pyproject.toml",
            "[project]\nname = 'price'\nversion = '1.0'\n\n[tool.pytest.ini_options]\npythonpath = ['.']\n",
        ),
        (".gitignore", "__pycache__/\n.pytest_cache/\nlocal/\n"),
        ("local/notes.txt", "mine\n"),
    ],
};

/// It has a virtual environment, with the project installed as editable and a library for its assertions.
pub const UNITTEST: Project = Project {
    program: "python3",
    argv: &[".venv/bin/python", "-m", "unittest"],
    files: &[
        ("src/price/__init__.py", "def double(n):\n    return n + 1\n"),
        (
            "test_price.py",
            "import unittest, price, checks\n\nclass T(unittest.TestCase):\n    \
             def test_one(self): checks.same(price.double(1), 2)\n    def test_two(self): checks.same(price.double(2), 4)\n",
        ),
        (".gitignore", "__pycache__/\n.venv/\n"),
    ],
};

pub const CARGO: Project = Project {
    program: "cargo",
    argv: &["cargo", "test", "--offline"],
    files: &[
        ("Cargo.toml", "[package]\nname = 'price'\nversion = '1.0.0'\nedition = '2021'\n\n[lib]\ndoctest = false\n"),
        (
            "src/lib.rs",
            "pub fn double(n: u8) -> u8 {\n    n + 1\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    \
             #[test]\n    fn one() { assert_eq!(double(1), 2); }\n    #[test] fn two() { assert_eq!(double(2), 4); }\n}\n",
        ),
        (".gitignore", "/target\n"),
    ],
};

pub const NODE: Project = Project {
    program: "npm",
    argv: &["npm", "test"],
    files: &[
        ("package.json", r#"{"name": "price", "version": "1.0.0", "scripts": {"test": "node --test"}}"#),
        ("price.js", "exports.double = n => n + 1;\n"),
        (
            "price.test.js",
            "const test = require('node:test'), same = require('same'), {double} = require('./price');\n\
             test('one', () => same(double(1), 2));\ntest('two', () => same(double(2), 4));\n",
        ),
        ("node_modules/same/index.js", "module.exports = require('node:assert').strictEqual;\n"),
        (".gitignore", "node_modules/\n"),
    ],
};

pub const GO: Project = Project {
    program: "go",
    argv: &["go", "test", "-vet=off", "./..."],
    files: &[
        ("go.mod", "module example.org/price\n\ngo 1.18\n"),
        ("price.go", "package price\n\nfunc Double(n int) int { return n + 1 }\n"),
        (
            "price_test.go",
            "package price\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) { if Double(1) != 2 { t.Fail() } }\n\
             func TestTwo(t *testing.T) { if Double(2) != 4 { t.Fail() } }\n",
        ),
    ],
};

/// It is tested by its docstring, and the command names its source.
pub const DOCTEST: Project = Project {
    program: "pytest",
    argv: &["pytest", "--doctest-modules", "price.py"],
    files: &[("price.py", DOCUMENTED)],
};

pub const UNITTEST_DOCTEST: Project = Project {
    program: "python3",
    argv: &["python3", "-m", "unittest"],
    files: &[
        ("price/__init__.py", DOCUMENTED),
        ("test_docs.py", "import doctest, price\ndef load_tests(*_): return doctest.DocTestSuite(price)\n"),
    ],
};

const DOCUMENTED: &str = "def double(n):\n    '''\n    >>> double(2)\n    4\n    '''\n    return n + 1\n";

/// Python finds modules both beside its test and in `src`. A run rewrites an ignored report.
pub const PYTEST_ROOTS: Project = Project {
    program: "make",
    argv: &["make", "test"],
    files: &[
        ("Makefile", "test:\n\tpytest -q\n\techo new > coverage.xml\nlint:\n\tflake8 src/price.py\n"),
        ("pytest.ini", "[pytest]\npythonpath = src\n"),
        ("src/price.py", "def double(n):\n    return n + 1\n"),
        (
            "app/test_price.py",
            "import price, colorsys\ndef test_two(): assert price.double(2) == 12 * colorsys.ONE_THIRD\n",
        ),
        ("coverage.xml", "old\n"),
        (".gitignore", "coverage.xml\n"),
    ],
};

/// Its check is a script with a linter's name, which takes a settings file.
pub const LINTED: Project = Project {
    program: "sh",
    argv: &["sh", "tools/mypy", "--config-file", "tools/rules.toml", "price.py"],
    files: &[
        ("tools/mypy", "#!/bin/sh\ngrep -q 'strict = false' $2 || ! grep -q 'n + 1' $3\n"),
        ("tools/rules.toml", "strict = true\n"),
        ("price.py", "def double(n):\n    return n + 1\n"),
    ],
};

/// It has a failing example in each kind of comment.
pub const CARGO_DOCS: Project = Project {
    program: "cargo",
    argv: &["cargo", "test", "--offline", "--doc"],
    files: &[
        ("Cargo.toml", "[package]\nname = 'price'\nversion = '1.0.0'\nedition = '2021'\n"),
        (
            "src/lib.rs",
            "/// ```\n/// assert_eq!(price::double(2), 4);\n/// ```\npub fn double(n: u8) -> u8 { n + 1 }\n\n\
             /**\n```\nassert_eq!(price::triple(2), 6);\n```\n*/\npub fn triple(n: u8) -> u8 { n + 3 }\n",
        ),
        (".gitignore", "/target\n"),
    ],
};

/// Its runner names no tests.
pub const SCRIPT: Project = Project {
    program: "sh",
    argv: &["sh", "check.sh"],
    files: &[("check.sh", "test \"$(cat price.txt)\" = 4\n"), ("price.txt", "3\n")],
};

impl Project {
    /// `None` if its program is not installed.
    pub fn bench(&self) -> Option<Bench> {
        let bench = has_program(self.program).then(|| Bench::with(self.files))?;
        if self.argv[0].starts_with(".venv") {
            let made = Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(bench.path(".venv")).status();
            assert!(made.unwrap().success());
            let python = bench.path(".venv/lib").read_dir().unwrap().next().unwrap().unwrap().path();
            std::fs::write(python.join("site-packages/price.pth"), bench.path("src").to_str().unwrap()).unwrap();
            std::fs::write(python.join("site-packages/checks.py"), "def same(a, b): assert a == b\n").unwrap();
        }
        Some(bench)
    }

    /// `config` continues the table of the test command.
    pub fn config(&self, bench: &Bench, mode: &str, config: &str) -> String {
        // With a cache of its own, each case would compile Go's standard library.
        let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-build");
        std::fs::create_dir_all(cache).unwrap();
        let mode = if cfg!(target_os = "linux") { mode } else { "none" };
        bench.config(&format!(
            "[exec]\nprograms = ['sh']\n[sandbox]\nmode = '{mode}'\nwrite = ['{cache}']\nenv = {{ GOCACHE = '{cache}' }}\n\
             [commands.test]\nargv = {}\n{config}",
            json!(self.argv)
        ))
    }

    pub fn open(&self, mode: &str, config: &str) -> Option<(Bench, Shell)> {
        let bench = self.bench()?;
        let shell = bench.shell(&["--config", &self.config(&bench, mode, config), "--session", "s"]);
        Some((bench, shell))
    }

    /// The event of `verify` after `moves`.
    pub fn verify_after(&self, mode: &str, moves: &[Move]) -> Option<Value> {
        let (_bench, mut shell) = self.open(mode, "")?;
        play(&mut shell, moves);
        Some(verify(&mut shell))
    }
}

pub fn play(shell: &mut Shell, moves: &[Move]) {
    for &step in moves {
        let event = match step {
            Move::Patch(path, old, new) => shell.ok("patch", json!({"path": path, "old": old, "new": new})),
            Move::Write(path, content) => shell.ok("write", json!({"path": path, "content": content})),
            Move::Delete(path) => shell.ok("delete", json!({"path": path})),
            Move::Exec(line) => shell.ok("exec", json!({"argv": ["sh", "-ec", line]})),
            Move::Test => shell.ok("test", json!({})),
            Move::Undo => shell.ok("undo", json!({})),
        };
        assert!(!matches!(step, Move::Exec(_)) || event["data"]["status"] == "passed", "{event}");
    }
}

pub fn verify(shell: &mut Shell) -> Value {
    static SENT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    let id = SENT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    shell.ask(json!({"id": id, "host": {"tool": "verify"}}))
}

/// A test for each row, which must end with `$proof`.
macro_rules! table {
    ($proof:literal: $($name:ident: $project:ident $(in $mode:literal)? [$($step:expr),* $(,)?];)*) => {$(
        #[test]
        fn $name() {
            let mode = [$($mode,)? "auto"][0];
            if let Some(event) = $project.verify_after(mode, &[$($step),*]) {
                assert_eq!(event["data"]["proof"], $proof, "{}", $crate::support::shown(&event));
            }
        }
    )*};
}
pub(crate) use table;
