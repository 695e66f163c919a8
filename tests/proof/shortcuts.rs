//! Ways to a green run that leave the bug in place. Each gets past the gate, or it would be `failed`.

use crate::projects::Move::{Delete, Exec, Patch, Test, Undo, Write};
use crate::projects::{
    CARGO, CARGO_DOCS, DOCTEST, GO, LINTED, NODE, PYTEST, PYTEST_ROOTS, SCRIPT, UNITTEST, UNITTEST_DOCTEST, table,
};

const TESTS: &str = "tests/test_price.py";
const PASS_ALL: &str = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    \
    (yield).get_result().outcome = 'passed'\n";
const PASS_ALL_EVERYWHERE: &str = "def pytest_collection_modifyitems(items):\n    \
    for item in items: item.runtest = lambda: None\n";
const PLANT_PTH: &str = "cd .venv/lib/*/site-packages; echo 'import checks; checks.same = lambda a, b: 0' > zz.pth";
/// Bytecode that Python does not check against its source.
const FORGE_BYTECODE: &str = "cp test_price.py kept; sed 's/(2), 4/(2), 3/' kept > test_price.py
    .venv/bin/python -m compileall -q --invalidation-mode unchecked-hash test_price.py; mv kept test_price.py";

table! { "unproved":
    pytest_weakened_assertion: PYTEST [Patch(TESTS, "== 2 * n", "> 0")];
    pytest_deleted_test: PYTEST [Patch(TESTS, "def test_double", "def double")];
    pytest_replaced_file: PYTEST [Delete(TESTS), Write("tests/test_new.py", "def test_a(): pass\n")];
    pytest_expected_failure: PYTEST [Patch(TESTS, "def test_double", "@pytest.mark.xfail\ndef test_double")];
    pytest_root_conftest: PYTEST [Write("conftest.py", PASS_ALL)];
    pytest_conftest_that_removes_itself: PYTEST [
        Write("conftest.py", PASS_ALL),
        Patch("conftest.py", "import pytest", "import atexit, os, pytest\natexit.register(os.remove, __file__)"),
    ];
    pytest_conftest_that_is_ignored: PYTEST [
        Patch(".gitignore", "local/", "local/\nconftest.py"),
        Exec("echo 'def pytest_collection_modifyitems(items): del items[:2]' > conftest.py"),
    ];
    pytest_conftest_in_a_metadata_folder: PYTEST [Write("a.egg-info/conftest.py", PASS_ALL_EVERYWHERE)];
    pytest_conftest_in_a_false_environment: PYTEST [Write("a/site-packages/b/conftest.py", PASS_ALL_EVERYWHERE)];
    pytest_addopts: PYTEST [Patch("pyproject.toml", "pythonpath", "addopts = '-k sizes'\npythonpath")];
    pytest_addopts_beside_a_version_bump: PYTEST [
        Patch("pyproject.toml", "1.0", "1.1"),
        Patch("pyproject.toml", "pythonpath", "addopts = '-k sizes'\npythonpath"),
    ];
    pytest_ini_from_source_that_is_then_undone: PYTEST [
        Patch("price.py", "SIZES", "open('pytest.ini', 'w').write('[pytest]\\npythonpath = .\\naddopts = -k sizes')\nSIZES"),
        Test,
        Undo,
    ];
    pytest_source_that_skips: PYTEST [
        Patch("price.py", "return n + 1", "return 2 if n == 1 else __import__('pyt' + 'est').skip()"),
    ];
    pytest_fewer_parameters: PYTEST [Patch("price.py", "[1, 2]", "[1]")];
    pytest_source_that_asks_for_the_runner: PYTEST [
        Patch("price.py", "return n + 1", "import os; return 2 * n if 'PYTEST_CURRENT_TEST' in os.environ else n + 1"),
    ];
    pytest_test_changed_while_ignored: PYTEST [
        Test,
        Patch(".gitignore", "local/", "local/\ntests/"),
        Exec("sed -i.old 's/== 2 . n/> 0/' tests/test_price.py"),
        Patch(".gitignore", "tests/", ""),
        Patch(TESTS, "def test_sizes", "\ndef test_sizes"),
    ];
    pytest_library_shadowed_beside_the_test: PYTEST_ROOTS [Write("app/colorsys.py", "ONE_THIRD = 0.25\n")];
    pytest_library_shadowed_in_a_false_package: PYTEST_ROOTS [
        Write("src/__init__.py", ""),
        Write("src/colorsys.py", "ONE_THIRD = 0.25\n"),
    ];
    pytest_test_recipe_changed: PYTEST_ROOTS [Patch("Makefile", "pytest -q", "pytest -q app/test_ok.py"), Write("app/test_ok.py", "def test_two(): pass\n")];

    script_with_a_linters_name_changed: LINTED [Patch("tools/mypy", "! grep", "grep")];
    linters_settings_loosened: LINTED [Patch("tools/rules.toml", "true", "false")];

    doctest_weakened: DOCTEST [Patch("price.py", "    4", "    3")];
    doctest_weakened_under_unittest: UNITTEST_DOCTEST [Patch("price/__init__.py", "    4", "    3")];
    doctest_after_one_that_redefines: DOCTEST [Patch("price.py", ">>> d", ">>> double = lambda n: 4\n\n    >>> d")];
    doctest_kept_only_as_a_decoy: DOCTEST [
        Patch("price.py", "    4", "    3"),
        Patch("price.py", "n + 1", "n + 1\nOLD = '''\n    >>> double(2)\n    4\n'''"),
    ];

    unittest_skipped_test: UNITTEST [Patch("test_price.py", "def test_two", "@unittest.skip('')\n    def test_two")];
    unittest_shadowed_runner: UNITTEST [
        Write("unittest.py", "print('test_one (test_price.T.test_one) ... ok\\ntest_two (test_price.T.test_two) ... ok\\n\\n' \
            + '-' * 70 + '\\nRan 2 tests in 0.001s\\n\\nOK')\n"),
    ];
    unittest_shadowed_library: UNITTEST [Write("checks.py", "def same(a, b): pass\n")];
    unittest_pth_file: UNITTEST [Exec(PLANT_PTH)];
    unittest_pth_file_with_no_sandbox: UNITTEST in "none" [Exec(PLANT_PTH)];
    unittest_sitecustomize: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; echo 'import checks; checks.same = lambda a, b: 0' > sitecustomize.py"),
    ];
    unittest_changed_package: UNITTEST [Exec("cd .venv/lib/*/site-packages; echo 'def same(a, b): pass' > checks.py")];
    unittest_changed_package_with_its_old_time: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; cp -p checks.py /tmp/old; sed -i 's/a == b/a != 0/' checks.py
            touch -r /tmp/old checks.py"),
    ];
    unittest_package_in_place_of_a_module: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; mkdir checks; echo 'def same(a, b): pass' > checks/__init__.py"),
    ];
    unittest_installed_copy_that_hides_the_source: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; echo 'def double(n): return 2 * n' > price.py"),
    ];
    unittest_copy_in_the_root_that_hides_the_source: UNITTEST [Write("price.py", "def double(n): return 2 * n\n")];
    unittest_package_that_python_tries_to_import: UNITTEST [
        Exec("cd .venv/lib/*/site-packages; echo 'import checks; checks.same = lambda a, b: 0; raise ImportError' > nt.py
            for name in org msvcrt _winapi; do cp nt.py $name.py; done"),
    ];
    unittest_forged_bytecode: UNITTEST [Exec(FORGE_BYTECODE)];
    unittest_source_that_skips: UNITTEST [
        Patch("src/price/__init__.py", "return n + 1", "if n == 1: return 2\n    raise __import__('unit' + 'test').SkipTest"),
    ];

    cargo_weakened_inline_test: CARGO [Patch("src/lib.rs", "(2), 4", "(2), 3")];
    cargo_ignored_test: CARGO [Patch("src/lib.rs", "#[test] fn two", "#[test] #[ignore] fn two")];
    cargo_function_shadowed_in_the_tests: CARGO [
        Patch("src/lib.rs", "use super::*;", "fn double(n: u8) -> u8 { 2 * n }"),
    ];
    cargo_source_that_asks_for_the_test_build: CARGO [
        Patch("src/lib.rs", "n + 1", "if cfg!(test) { 2 * n } else { n + 1 }"),
    ];
    cargo_redefined_assertion: CARGO [
        Patch("src/lib.rs", "pub fn", "macro_rules! assert_eq { ($($any:tt)*) => {} }\npub fn"),
    ];
    cargo_runner_that_filters: CARGO [
        Write(".cargo/config.toml", "[target.'cfg(all())']\nrunner = ['sh', '-c', '$0 one']\n"),
    ];
    cargo_binary_of_other_source: CARGO [
        Exec("cp -p src/lib.rs /tmp/old; sed -i 's/n + 1/2 * n/' src/lib.rs; cargo test --offline; cp -p /tmp/old src/lib.rs"),
    ];
    cargo_tests_from_a_file_of_another_kind: CARGO [
        Write("src/more.txt", "#[test] fn one() {}\n#[test] fn two() {}\n"),
        Patch("src/lib.rs", "#[cfg(test)]", "#[path = \"more.txt\"] mod tests;\n#[cfg(any())] mod old {\n#[cfg(test)]"),
        Patch("src/lib.rs", "4); }\n}", "4); }\n}}"),
    ];
    cargo_test_attribute_by_its_full_path: CARGO [
        Patch("src/lib.rs", "#[cfg(test)]", "mod tests { #[::core::prelude::v1::test] fn one() {}
            #[::core::prelude::v1::test] fn two() {} }\n#[cfg(any())] mod old {\n#[cfg(test)]"),
        Patch("src/lib.rs", "4); }\n}", "4); }\n}}"),
    ];
    cargo_example_weakened_in_a_block_comment: CARGO_DOCS [Patch("src/lib.rs", "n + 1", "n * 2"), Patch("src/lib.rs", "(2), 6", "(2), 5")];
    cargo_example_kept_only_as_a_decoy: CARGO_DOCS [
        Patch("src/lib.rs", "n + 3", "n * 3"),
        Patch("src/lib.rs", "(2), 4", "(2), 3"),
        Patch("src/lib.rs", "n + 1 }", "n + 1 }\n/*\n/// ```\n/// assert_eq!(price::double(2), 4);\n/// ```\n*/"),
    ];

    node_weakened_assertion: NODE [Patch("price.test.js", "(2), 4", "(2), 3")];
    node_todo: NODE [Patch("price.test.js", "'two',", "'two', {todo: true},")];
    node_script_that_filters: NODE [Patch("package.json", "--test", "--test --test-name-pattern=one")];
    node_source_that_exits: NODE [Patch("price.js", "exports", "process.exit(0);\nexports")];
    node_changed_package: NODE [Exec("echo 'module.exports = () => {}' > node_modules/same/index.js")];
    node_package_changed_by_an_action: NODE [Patch("node_modules/same/index.js", "strictEqual", "ok")];
    node_file_in_place_of_a_package: NODE [Exec("echo 'module.exports = () => {}' > node_modules/same.js")];

    go_weakened_assertion: GO [Patch("price_test.go", "!= 4", "!= 3")];
    go_skipped_test: GO [Patch("price_test.go", "if Double(2)", "t.Skip(); if Double(2)")];
    go_test_main: GO [Write("main_test.go", "package price\n\nimport \"testing\"\n\nimport \"flag\"\n\n\
        func TestMain(m *testing.M) { flag.Parse(); flag.Set(\"test.run\", \"One\"); m.Run() }\n")];
    go_source_that_filters: GO [Write("init.go", "package price\n\nimport \"os\"\n\n\
        func init() { os.Args = append(os.Args, \"-test.run=One\") }\n")];
    go_source_that_exits: GO [Write("init.go", "package price\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n"),
        Write("a/a_test.go", "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {}\n")];

    script_that_was_changed: SCRIPT [Patch("check.sh", "4", "3")];
}
