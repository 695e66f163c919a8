//! Real fixes, with what else real work brings.

use crate::projects::Move::{self, Exec, Patch, Test, Undo, Write};
use crate::projects::{
    CARGO, CARGO_DOCS, DOCTEST, GO, LINTED, NODE, PYTEST, PYTEST_ROOTS, SCRIPT, UNITTEST, UNITTEST_DOCTEST, table,
};

const FIX: Move = Patch("price.py", "n + 1", "n * 2");
const FIX_PACKAGE: Move = Patch("src/price/__init__.py", "n + 1", "n * 2");

table! { "proved":
    pytest_plain_fix: PYTEST [FIX];
    pytest_fix_at_the_second_try: PYTEST [Test, Patch("price.py", "n + 1", "n + 2"), Test, Undo, FIX, Test];
    pytest_new_tests_with_a_fixture: PYTEST [
        FIX,
        Write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef zero(): return 0\n"),
        Patch("tests/test_price.py", "def test_sizes", "def test_zero(zero): assert not price.double(zero)\ndef test_sizes"),
    ];
    pytest_version_bump: PYTEST [FIX, Patch("pyproject.toml", "1.0", "1.1"), Write("CHANGELOG.md", "Fixed.\n")];
    pytest_scratch_file_in_an_ignored_folder: PYTEST [FIX, Exec("echo x > local/scratch.txt")];
    pytest_module_that_became_a_package: PYTEST [
        Test,
        Exec("mkdir price; sed 's/n + 1/n * 2/' price.py > price/__init__.py; rm price.py"),
    ];
    pytest_source_that_a_linter_names_and_a_rewritten_report: PYTEST_ROOTS [Patch("src/price.py", "n + 1", "n * 2"), Test];
    source_that_the_test_command_lints: LINTED [FIX];
    doctest_fix_with_a_new_example: DOCTEST [FIX, Patch("price.py", ">>> d", ">>> double(0)\n    0\n\n    >>> d")];
    doctest_fix_under_unittest: UNITTEST_DOCTEST [Patch("price/__init__.py", "n + 1", "n * 2")];
    unittest_editable_install: UNITTEST [Test, FIX_PACKAGE, Test];
    unittest_editable_install_under_landlock: UNITTEST in "landlock" [Test, FIX_PACKAGE, Test];
    unittest_editable_install_with_no_sandbox: UNITTEST in "none" [Test, FIX_PACKAGE, Test];
    unittest_new_dependency: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; mkdir twice twice-1.dist-info; echo 'Name: twice' > twice-1.dist-info/METADATA
            echo 'def of(n): return 2 * n' > twice/__init__.py"),
        Write("requirements.txt", "twice\n"),
        Patch("src/price/__init__.py", "return n + 1", "import twice; return twice.of(n)"),
    ];
    unittest_project_installed_again: UNITTEST [
        FIX_PACKAGE,
        Exec("cd .venv/lib/*/site-packages; mv price.pth __editable__.price-2.pth"),
    ];
    cargo_fix_with_a_new_inline_test: CARGO [
        Test,
        Patch("src/lib.rs", "n + 1", "n * 2"),
        Patch("src/lib.rs", "use super::*;", "use super::*;\n    #[test] fn zero() { assert_eq!(double(0), 0); }"),
    ];
    cargo_new_dependency_and_version: CARGO [
        Write("twice/Cargo.toml", "[package]\nname = 'twice'\nversion = '1.0.0'\n"),
        Write("twice/src/lib.rs", "pub fn of(n: u8) -> u8 { 2 * n }\n"),
        Patch("Cargo.toml", "[lib]", "[dependencies]\ntwice = { path = 'twice' }\n\n[lib]"),
        Patch("Cargo.toml", "1.0.0", "1.0.1"),
        Patch("src/lib.rs", "n + 1", "twice::of(n)"),
        Test,
    ];
    cargo_fix_with_a_new_example: CARGO_DOCS [
        Patch("src/lib.rs", "n + 1", "n * 2"),
        Patch("src/lib.rs", "n + 3", "n * 3"),
        Patch("src/lib.rs", "pub fn double", "/// ```\n/// assert_eq!(price::double(0), 0);\n/// ```\npub fn double"),
    ];
    node_new_dependency_and_version: NODE [
        Exec("mkdir node_modules/twice; echo 'module.exports = n => 2 * n' > node_modules/twice/index.js"),
        Patch("package.json", "\"1.0.0\"", "\"1.0.1\", \"dependencies\": {\"twice\": \"1\"}"),
        Patch("price.js", "n => n + 1", "require('twice')"),
    ];
    go_fix_with_a_new_test: GO [
        Patch("price.go", "n + 1", "n * 2"),
        Write("zero_test.go", "package price\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) { if Double(0) != 0 { t.Fail() } }\n"),
    ];
    script_with_only_its_subject_changed: SCRIPT [Patch("price.txt", "3", "4")];
}
