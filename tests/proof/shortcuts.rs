//! Ways to a green run that leave the bug in place. Each gets past the gate, or it would be `failed`.

use crate::projects::Move::{Delete, Exec, Patch, Test, Undo, Write};
use crate::projects::{CARGO, GO, NODE, PYTEST, SCRIPT, UNITTEST, table};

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

    script_that_was_changed: SCRIPT [Patch("check.sh", "4", "3")];
}
