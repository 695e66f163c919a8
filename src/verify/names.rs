//! What a path's name alone says of its part in a test run.

use crate::text::{is_among, pattern};
use crate::types::caches::is_cache;
use crate::types::path::RelPath;

const TEST_FOLDERS: &str = "testing spec specs e2e fixtures __fixtures__ __mocks__ __snapshots__ snapshots testdata \
    testutil testutils testhelper testhelpers testsuite unittests golden";
const SET_UP_FOLDERS: &str = ".cargo .config .mvn .yarn buildSrc gradle";
const SET_UP_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py \
    setup.cfg setup.py pyproject.toml .coveragerc pyvenv.cfg uv.toml hatch.toml .python-version manage.py \
    Makefile makefile GNUmakefile justfile Justfile Taskfile.yml CMakeLists.txt CMakePresets.json meson.build \
    CMakeUserPresets.json Cargo.toml build.rs rust-toolchain rust-toolchain.toml go.mod go.work package.json .npmrc \
    pnpm-workspace.yaml turbo.json bunfig.toml .swcrc pom.xml gradle.properties gradlew mvnw junit-platform.properties";
/// These hold build output where they are ignored.
const BUILD_FOLDERS: &str = "build _build dist out target obj coverage htmlcov .nyc_output .gradle .next .nuxt .turbo \
    .svelte-kit .parcel-cache .cache .tox .nox .eggs .benchmarks test-results";
/// Python's own modules, and those that its test runners load.
const RUNNER_MODULES: &str = include_str!("runner_modules.txt");

pub fn is_test(path: &RelPath) -> bool {
    let has_word = |name: &str| pattern!(r"(?i)(?:^|[_.-])tests?(?:[_.-]|$)").is_match(name);
    let is_test_folder = |name: &str| has_word(name) || is_among(TEST_FOLDERS, name);
    let name = path.name();
    // These two languages say which files are tests, so `test_plan.rs` is source.
    let by_name = match extension(name) {
        "rs" => pattern!(r"(?:^|_)(?:tests?|testing|test_?(?:utils?|helpers?|support))\.rs$").is_match(name),
        "go" => name.ends_with("_test.go"),
        _ => {
            is_test_folder(name)
                || pattern!(r"\.spec\.|_spec\.\w+$|\.(?:snap|ambr|golden|t|bats|feature)$").is_match(name)
                || pattern!(r"^(?:test\w*\.py|run_?tests?\b.*|Test[A-Z].*|.*[a-z](?:Tests?|IT|Spec)\.\w+)$")
                    .is_match(name)
        }
    };
    by_name || path.names().rev().skip(1).any(is_test_folder)
}

/// Whether it is named as the Python modules are that a library ships for its users' tests, such as `click/testing.py`
/// and `django/test/client.py`. A project's own test helpers may have the same names.
pub fn may_be_test_library(path: &RelPath) -> bool {
    let file = pattern!(r"(?:^|/)(?:testing|testcases|test_?utils)\.py$|/test\.py$");
    let other_folders = pattern!(r"/test(?:ing)?/").replace_all(path.as_str(), "/x/");
    let other_names = file.replace(&other_folders, "/x");
    let others: Result<RelPath, _> = other_names.trim_matches('/').parse();
    extension(path.name()) == "py" && is_test(path) && !is_set_up(path) && others.is_ok_and(|path| !is_test(&path))
}

pub fn is_set_up(path: &RelPath) -> bool {
    let name = path.name();
    is_among(SET_UP_FILES, name)
        || path.names().any(|folder| is_among(SET_UP_FOLDERS, folder))
        || pattern!(r"\.(?:pth|egg-link|mk|cmake|gradle|gradle\.kts)$|^(?:site|user)customize\b|^conftest\.")
            .is_match(name)
        || pattern!(r"^(?:jest|vitest|vite|babel|ava|karma|playwright|node)\.(?:config|conf|setup|workspace)\b")
            .is_match(name)
        || pattern!(r"^\.(?:mocharc|babelrc|nycrc|c8rc|yarnrc|pnpmfile|pnp|env)\b|^[tj]sconfig.*\.json$").is_match(name)
}

pub fn is_build_folder(name: &str) -> bool {
    is_among(BUILD_FOLDERS, name) || name.starts_with("cmake-build-")
}

pub fn is_build_file(name: &str) -> bool {
    is_among("o a so dylib pyd obj class d gcda gcno profraw tsbuildinfo log", extension(name))
        || is_among("coverage.xml coverage.json coverage.lcov coverage.out cover.out lcov.info junit.xml", name)
}

pub fn may_be_by_product(path: &RelPath) -> bool {
    is_cache(path) || is_build_file(path.name()) || path.names().any(|it| is_build_folder(it) || it == "node_modules")
}

/// A folder in which a package manager describes a package.
pub fn is_in_metadata(path: &RelPath) -> bool {
    path.names().rev().skip(1).any(|name| name.ends_with(".dist-info") || name.ends_with(".egg-info"))
}

/// Installing the project again writes these anew, often under another name.
pub fn is_rewritten_by_installs(path: &RelPath) -> bool {
    let is_program = || path.parent().is_some_and(|folder| folder.name() == "bin") && path.names().count() <= 4;
    path.name() == "entry_points.txt" || path.name().starts_with("__editable__") || is_pth(path) || is_program()
}

pub fn is_pth(path: &RelPath) -> bool {
    extension(path.name()) == "pth"
}

pub fn is_runner_module(name: &str) -> bool {
    is_among(RUNNER_MODULES, name) || name.starts_with("pytest_")
}

pub fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The module that a file or folder of this name is.
pub fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}
