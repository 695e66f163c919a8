//! The evidence for a Python project, for its environment, and for pytest or unittest.

use super::project::{Clue, Project, TestTool, words};
use crate::command::project_files::{ProjectFiles, file_name, is_on_path};
use crate::text::pattern;

const MANIFESTS: [&str; 8] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py", "Pipfile", "requirements.txt"];
/// How many test files are read to learn whether unittest can run them.
const FILES_READ: usize = 500;
/// Folders whose files may be named as tests are, but are only their input.
const DATA_FOLDERS: [&str; 7] = ["data", "fixtures", "testdata", "examples", "samples", "resources", "build"];

pub fn manifest(files: &ProjectFiles) -> Option<&'static str> {
    files.first_of(&MANIFESTS)
}

/// The file that configures pytest. Its tests may have any name, or be doctests.
pub fn pytest_config(files: &ProjectFiles) -> Option<&'static str> {
    let has_section =
        |name: &&str| files.text(name).is_some_and(|text| pattern!(r"(?m)^\[(?:tool[.:])?pytest[.\]]").is_match(&text));
    let shared = || ["pyproject.toml", "setup.cfg", "tox.ini"].into_iter().find(has_section);
    files.first_of(&["pytest.ini", "conftest.py"]).or_else(shared)
}

pub fn is_test_file(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

/// Whether the tests import their project by its folder's name, which works only from the folder above.
pub fn imports_own_folder(files: &ProjectFiles) -> bool {
    let name = file_name(files.folder.as_str());
    let imports =
        |text: String| pattern!(r"(?m)^\s*(?:from|import) (\w+)").captures_iter(&text).any(|found| &found[1] == name);
    let tests = files.walk(|_| true).filter(|path| is_test_file(path)).take(FILES_READ);
    !files.exists(name) && files.exists("__init__.py") && tests.filter_map(|path| files.text(&path)).any(imports)
}

/// `top` is the workspace's root, whose virtual environment serves a project below that has none.
pub fn clue(files: &ProjectFiles, top: &ProjectFiles, evidence: &str) -> Clue {
    let depth = |files: &ProjectFiles| files.folder.as_str().split_terminator('/').count();
    let up = "../".repeat(depth(files) - depth(top));
    let own = venv(files).map(|venv| (files, venv, ""));
    if let Some((owner, venv, up)) = own.or_else(|| venv(top).map(|venv| (top, venv, &*up))) {
        let python = vec![format!("{up}{venv}/bin/python")];
        let tool = if holds_pytest(owner, venv) {
            TestTool::Pytest { python }
        } else {
            TestTool::Python { pythons: vec![python] }
        };
        return (tool, format!("{evidence}, and {up}{venv}"));
    }
    let managers = [("uv.lock", "uv", "uv run --frozen python"), ("poetry.lock", "poetry", "poetry run python")];
    let is_poetry = || files.text("pyproject.toml").is_some_and(|text| text.contains("[tool.poetry"));
    let fits = |(lockfile, program, _): &(&str, &str, &str)| {
        (files.exists(lockfile) || (*program == "poetry" && is_poetry())) && is_on_path(program)
    };
    // An environment that the user has activated comes first.
    let manager = managers.into_iter().find(fits).filter(|_| std::env::var_os("VIRTUAL_ENV").is_none());
    let pythons = manager.map(|(.., line)| line).into_iter().chain(["python3"]).map(words).collect();
    let lockfile = manager.map(|(lockfile, ..)| lockfile).filter(|lockfile| files.exists(lockfile));
    (TestTool::Python { pythons }, lockfile.map_or(evidence.to_owned(), |name| format!("{evidence}, and {name}")))
}

pub fn venv(files: &ProjectFiles) -> Option<&'static str> {
    [".venv", "venv"].into_iter().find(|venv| files.exists(&format!("{venv}/bin/python")))
}

fn holds_pytest(files: &ProjectFiles, venv: &str) -> bool {
    let pythons = files.entries(&format!("{venv}/lib"));
    pythons.iter().any(|(python, _)| files.exists(&format!("{venv}/lib/{python}/site-packages/pytest")))
}

/// The project, now that a probe has found its Python.
pub fn settle(project: Project, python: Vec<String>, has_pytest: bool, files: &ProjectFiles) -> Project {
    if has_pytest {
        return Project { tool: TestTool::Pytest { python }, ..project };
    }
    let folder = ["tests", "test"].into_iter().find(|folder| files.is_folder(folder));
    let start = folder.filter(|folder| !files.exists(&format!("{folder}/__init__.py")));
    Project { tool: TestTool::Unittest { python, start: start.map(str::to_owned) }, ..project }
}

/// Why unittest would pass over some of these tests in silence, if it would. It discovers from `start`.
pub fn needs_pytest(files: &ProjectFiles, start: Option<&str>) -> Option<String> {
    for name in ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"] {
        let finds_more = pattern!(r"(?m)^\s*python_(?:files|classes|functions)\s*=|--doctest-");
        if files.text(name).is_some_and(|text| finds_more.is_match(&text)) {
            return Some(format!("{name} tells pytest where to find more tests"));
        }
    }
    let paths = files.walk(|folder| !DATA_FOLDERS.contains(&file_name(folder)));
    let in_tests = |path: &str| path.split('/').any(|name| matches!(name, "tests" | "test"));
    // Elsewhere, a file with such a name is as likely to be a script.
    let is_collected = |path: &String| {
        is_test_file(path) && (in_tests(path) || path.starts_with("src/") || is_discovered(files, path, None))
    };
    paths.filter(is_collected).take(FILES_READ).find_map(|path| {
        let text = files.text(&path)?;
        // Among the sources, `testing.py` or `def test(model)` is more likely a part of the program.
        let is_program =
            path.starts_with("src/") && !in_tests(&path) && !(path.contains("test_") && text.contains("assert"));
        if !is_program && has_plain_tests(&text) {
            return Some(format!("{path} has tests that only pytest runs"));
        }
        let has_cases = pattern!(r"(?m)^class .*TestCase").is_match(&text) && text.contains("def test");
        let is_missed = has_cases && !(file_name(&path).starts_with("test") && is_discovered(files, &path, start));
        is_missed.then(|| format!("unittest's discovery would not find {path}"))
    })
}

/// Discovery enters only packages, apart from the folder that it starts in.
fn is_discovered(files: &ProjectFiles, path: &str, start: Option<&str>) -> bool {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    start.is_none_or(|start| folders.next() == Some(start))
        && folders.all(|folder| files.exists(&format!("{folder}/__init__.py")))
}

fn has_plain_tests(text: &str) -> bool {
    // Without its strings and comments.
    let code =
        pattern!(r#"(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*"#).replace_all(text, "");
    // A function or class that the file uses is a helper or a mixin, whatever its name.
    let is_unused = |name: &str| {
        code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| *word == name).count() == 1
    };
    // Only a class with no base of its own is known not to be a `TestCase`.
    let bare = pattern!(r"(?m)^class (\w+)(?:\((?:object)?\))?:").captures_iter(&code);
    let bare: Vec<&str> = bare.map(|found| found.extract::<1>().1[0]).collect();
    let derived = pattern!(r"(?m)^class (Test\w*)\(([\w, ]+)\):").captures_iter(&code).map(|found| found.extract().1);
    let derived = derived.filter(|[_, bases]| bases.split(',').all(|base| bare.contains(&base.trim())));
    let functions = pattern!(r"(?m)^(?:async )?def (test\w*)\(").captures_iter(&code);
    let mut names = (functions.map(|found| found.extract::<1>().1[0]))
        .chain(bare.iter().copied().filter(|name| name.starts_with("Test")))
        .chain(derived.map(|[name, _]| name));
    !code.contains("def load_tests(")
        && names.any(|name| !matches!(name, "test_suite" | "test_main") && is_unused(name))
}
