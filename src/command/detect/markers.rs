//! Weighs the evidence in a workspace.

use serde::{Deserialize, Serialize};

use super::project::{Clue, Project, TestTool};
use super::{compiled, javascript, python};
use crate::command::project_files::{ProjectFiles, file_name};
use crate::jail::{FileKind, Jail};
use crate::types::path::RelPath;

/// How many folders are looked into for a project of their own.
const SUBFOLDERS: usize = 100;
/// A project in one of these is not the workspace's own work.
const NOT_PROJECTS: &str = "node_modules vendor third_party third-party external deps examples example samples docs \
    doc test tests testdata fixtures build dist target out venv env";
/// A folder with none of these holds no project.
const PROJECT_FILES: &str = "Cargo.toml package.json go.mod go.work pom.xml build.gradle build.gradle.kts \
    settings.gradle settings.gradle.kts CMakeLists.txt Makefile makefile GNUmakefile pyproject.toml setup.py \
    setup.cfg pytest.ini tox.ini Pipfile requirements.txt";

/// What stood in the workspace at the start. Files that a model adds later cannot change the runner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Markers {
    /// Where it looked: the test command's `cwd`.
    pub top: RelPath,
    /// One at the root, or else those in subfolders.
    projects: Vec<Project>,
    /// Projects in subfolders whose tests the root's command is not known to run.
    pub left_out: Vec<RelPath>,
    /// The command for the root's C, C++ or Java tests, when Python's were chosen over them.
    #[serde(default)]
    pub passed_over: Option<String>,
    pub has_go: bool,
}

impl Markers {
    pub fn read(jail: &Jail, top: &RelPath) -> Self {
        let top = ProjectFiles::new(jail, top.clone());
        let has_go = top.exists("go.mod") || top.exists("go.work");
        if let Some(clue) = by_manifest(&top) {
            return Self { top: top.folder.clone(), projects: vec![project(&top, clue)], has_go, ..Self::default() };
        }
        let mut below = subprojects(&top);
        // pytest at the root collects the tests of every Python project below it.
        let shares_python = |project: &Project| {
            project.tool.is_python() && python::venv(&ProjectFiles::new(jail, project.folder.clone())).is_none()
        };
        let is_package =
            |project: &Project| python::imports_own_folder(&ProjectFiles::new(jail, project.folder.clone()));
        let is_one_project = below.len() > 1
            || below.iter().any(is_package)
            || python::manifest(&top).is_some()
            || python::venv(&top).is_some();
        if is_one_project && below.iter().all(shares_python) {
            below.clear();
        }
        let has_go =
            has_go || below.iter().any(|project| project.tool.argv(false).first().is_some_and(|it| it == "go"));
        match by_tests(&top, &top, &below) {
            Some(clue) => {
                let is_python = clue.0.is_python();
                let left_out = below.iter().filter(|project| is_python && !project.tool.is_python());
                let left_out = left_out.map(|project| project.folder.clone()).collect();
                let other = || by_build_tool(&top).or_else(|| compiled::make(&top).filter(|_| has_c(&top)));
                let passed_over = is_python.then(other).flatten().map(|(tool, _)| tool.argv(false).join(" "));
                Self { top: top.folder.clone(), projects: vec![project(&top, clue)], left_out, passed_over, has_go }
            }
            None => Self { top: top.folder, projects: below, has_go, ..Self::default() },
        }
    }

    /// If there was none at the start, Python tests that have been written since count.
    pub fn projects(&self, jail: &Jail) -> Vec<Project> {
        if !self.projects.is_empty() {
            return self.projects.clone();
        }
        let top = ProjectFiles::new(jail, self.top.clone());
        let tests = top.walk(|_| true).find(|path| python::is_test_file(path));
        let evidence = tests.or_else(|| python::manifest(&top).or_else(|| python::venv(&top)).map(str::to_owned));
        let clue = evidence.map(|evidence| python::clue(&top, &top, &evidence));
        clue.map(|clue| project(&top, clue)).into_iter().collect()
    }
}

fn project(files: &ProjectFiles, (tool, evidence): Clue) -> Project {
    Project { folder: files.folder.clone(), tool, evidence }
}

/// These manifests settle the matter by themselves.
fn by_manifest(files: &ProjectFiles) -> Option<Clue> {
    compiled::cargo(files).or_else(|| javascript::package(files)).or_else(|| compiled::go(files))
}

/// The others are weighed, since most projects hold a Makefile or a Python script, whatever their language.
fn by_tests(files: &ProjectFiles, top: &ProjectFiles, below: &[Project]) -> Option<Clue> {
    let is_own = |folder: &str| below.iter().all(|project| files.path(folder).as_ref() != Some(&project.folder));
    let test_file = files.walk(is_own).find(|path| is_python_test(files, path));
    let python = |evidence: &str| python::clue(files, top, evidence);
    let manifest = python::manifest(files);
    let declared = manifest.filter(|name| *name != "requirements.txt");
    if let (Some(manifest), Some(test_file)) = (declared, &test_file) {
        return Some(python(&format!("{manifest}, {test_file}")));
    }
    if let Some(config) = python::pytest_config(files) {
        return Some(python(config));
    }
    let with_requirements = || Some(python(&format!("{}, {}", manifest?, test_file.as_ref()?)));
    by_build_tool(files)
        .or_else(with_requirements)
        .or_else(|| javascript::without_script(files))
        .or_else(|| compiled::make(files).filter(|_| test_file.is_none() || has_c(files)))
        .or_else(|| test_file.as_deref().map(python))
        .or_else(|| {
            // With nothing better, the project's own tool will say what it lacks.
            let is_last_chance = below.is_empty() && files.folder == top.folder;
            let npm = || (TestTool::fixed("npm test"), "package.json, though it has no test script".to_owned());
            let has_only_package = files.exists("package.json") && python::venv(files).is_none();
            declared.map(python).or_else(|| has_only_package.then(npm)).filter(|_| is_last_chance)
        })
}

fn by_build_tool(files: &ProjectFiles) -> Option<Clue> {
    compiled::maven(files).or_else(|| compiled::gradle(files)).or_else(|| compiled::cmake(files))
}

fn has_c(files: &ProjectFiles) -> bool {
    let is_c = |path: String| [".c", ".cc", ".cpp", ".cxx"].iter().any(|end| path.ends_with(end));
    files.walk(|folder| matches!(folder, "src" | "lib")).any(is_c)
}

/// A script such as `test_connection.py` is no test, unless it defines or imports some.
fn is_python_test(files: &ProjectFiles, path: &str) -> bool {
    let signs = ["def test", "class Test", "unittest", "pytest", "TestCase", "import *"];
    python::is_test_file(path) && files.text(path).is_some_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

/// The projects one or two folders down, as in `backend` and `services/api`.
fn subprojects(top: &ProjectFiles) -> Vec<Project> {
    let (mut projects, mut folders) = (Vec::new(), vec![String::new()]);
    for next in 0..SUBFOLDERS {
        let Some(folder) = folders.get(next).cloned() else { break };
        let entries = top.entries(&folder);
        let has_project_file = entries.iter().any(|(name, _)| PROJECT_FILES.split(' ').any(|known| known == name));
        let files = top.below(&folder).filter(|_| has_project_file && !folder.is_empty());
        if let Some(files) = files
            && let Some(clue) = by_manifest(&files).or_else(|| by_tests(&files, top, &[]))
        {
            projects.push(project(&files, clue));
        } else if folder.matches('/').count() < 2 {
            let subfolders =
                entries.into_iter().filter(|(name, kind)| *kind == FileKind::Folder && may_be_project(name));
            folders.extend(subfolders.map(|(name, _)| format!("{folder}{name}/")));
        }
    }
    projects
}

fn may_be_project(folder: &str) -> bool {
    !folder.starts_with('.') && !NOT_PROJECTS.split(' ').any(|name| name == file_name(folder))
}
