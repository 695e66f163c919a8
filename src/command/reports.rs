//! The reports that a recognised runner writes, and the options that make it name every test.

use std::collections::BTreeMap;

use super::commands::Commands;
use super::invocation::Invocation;
use super::junit::read_report;
use super::project_files::{ProjectFiles, file_name};
use super::recognise::{Recognised, Route};
use super::select::add_words;
use crate::jail::{Jail, Stat};
use crate::policy::FileRules;
use crate::text::pattern;
use crate::verdict::{self, Findings, RunnerKind};

/// How far below the top a module of a Maven or Gradle build may lie.
const MODULE_DEPTH: usize = 4;

/// What is to be read once the command has ended.
pub enum ExpectedReports {
    None,
    /// The name of a file in the sandbox's cache folder.
    Json(RunnerKind, String),
    /// How each class's JUnit file stood before the run, so that one left by an earlier run is known.
    ClassFiles(RunnerKind, BTreeMap<String, (String, Stat)>),
}

impl Commands {
    /// Adds the options for a run that is to name every test. They hold a private path, so planning cannot add them.
    pub(super) fn expect_reports(&self, invocation: &mut Invocation) -> ExpectedReports {
        let Some(command) = &invocation.test.recognised else { return ExpectedReports::None };
        let runner = command.runner;
        if matches!(runner, RunnerKind::Maven | RunnerKind::Gradle) {
            let files = ProjectFiles::new(&self.jail, invocation.command.cwd.clone());
            return ExpectedReports::ClassFiles(runner, class_files(runner, &files));
        }
        if !invocation.test.names_tests {
            return ExpectedReports::None;
        }
        let name = format!("tests-{:016x}.json", getrandom::u64().unwrap_or_default());
        // Each package of a monorepo would write over the last one's file.
        let folder = self.sandbox.cache_folder().filter(|_| command.route != Route::EachPackage);
        let path = folder.map(|folder| folder.join(&name).into_string());
        invocation.argv = naming(std::mem::take(&mut invocation.argv), command, path.as_deref());
        let writes_json = matches!(runner, RunnerKind::Jest | RunnerKind::Vitest | RunnerKind::Mocha);
        if writes_json && path.is_some() { ExpectedReports::Json(runner, name) } else { ExpectedReports::None }
    }

    /// Puts the reports' results in place of the log's. An error completes "was not used: ...".
    pub(super) fn read_reports(
        &self,
        expected: ExpectedReports,
        files: &ProjectFiles,
        findings: &mut Findings,
    ) -> Result<(), String> {
        let folder = self.jail.location().join(&files.folder);
        let log = || verdict::log_ends(findings, usize::MAX / 2);
        match expected {
            ExpectedReports::None => Ok(()),
            ExpectedReports::Json(runner, name) => {
                // Before version 9, Mocha can only print its report.
                let printed =
                    |why| log().rfind("{\n  \"stats\": {").map(|at| log().split_off(at).into_bytes()).ok_or(why);
                let json = self.take_from_cache(&name).or_else(printed)?;
                verdict::json_report(&json, runner, folder.as_str(), findings)
            }
            ExpectedReports::ClassFiles(runner, before) => {
                // Gradle leaves a module's files as they are when nothing that they depend on has changed.
                let log = log();
                let tasks = pattern!(r"(?m)^(?:> Task )?(\S*):test UP-TO-DATE$").captures_iter(&log);
                let current: Vec<String> =
                    tasks.map(|task| task[1].rsplit(':').next().unwrap_or("").to_owned()).collect();
                let mut fresh = class_files(runner, files);
                fresh.retain(|path, file| {
                    before.get(path) != Some(file) || current.iter().any(|it| it == file_name(&file.0))
                });
                if fresh.is_empty() {
                    return Ok(());
                }
                let read = |(path, (module, _)): (String, (String, Stat))| {
                    let path = files.path(&path).unwrap_or_default();
                    Ok((module, read_report(&self.jail, &self.rules, path.as_str(), None)?))
                };
                verdict::junit_files(fresh.into_iter().map(read), runner, folder.as_str(), findings)
            }
        }
    }

    /// A command could leave anything under that name, so it is opened as a workspace's file would be.
    fn take_from_cache(&self, name: &str) -> Result<Vec<u8>, String> {
        let folder = self.sandbox.cache_folder().ok_or("there is no private folder for it")?;
        let jail = Jail::open(folder).map_err(|error| error.to_string())?;
        let rules = FileRules::new(&Default::default()).map_err(|_| "it cannot be read")?;
        let json = read_report(&jail, &rules, name, None);
        let _ = name.parse().map(|path| jail.remove_file(&path));
        json
    }
}

/// `argv` with what makes its runner name every test. `json` is where it may write a report.
pub fn naming(mut argv: Vec<String>, command: &Recognised, json: Option<&str>) -> Vec<String> {
    let lacks = |wanted: &str| !command.words.iter().any(|word| word == wanted);
    let options = match (command.runner, json) {
        (RunnerKind::Pytest, _) => vec!["--verbosity=1".to_owned(), "-rfEp".to_owned()],
        (RunnerKind::Unittest | RunnerKind::Go, _) if lacks("-v") => vec!["-v".to_owned()],
        (RunnerKind::Nextest, _) if lacks("--") => vec!["--status-level=skip".to_owned()],
        (RunnerKind::Jest, Some(path)) => vec!["--json".to_owned(), format!("--outputFile={path}")],
        (RunnerKind::Vitest, Some(path)) => {
            vec!["--reporter=default".to_owned(), "--reporter=json".to_owned(), format!("--outputFile.json={path}")]
        }
        (RunnerKind::Mocha, Some(path)) => {
            vec!["--reporter=json".to_owned(), format!("--reporter-option=output={path}")]
        }
        _ => Vec::new(),
    };
    if command.route == Route::Direct && command.runner == RunnerKind::Cargo {
        argv.retain(|word| !matches!(word.as_str(), "-q" | "--quiet"));
        let own_end = argv.iter().position(|word| word == "--").unwrap_or(argv.len());
        argv.splice(own_end..own_end, lacks("--no-fail-fast").then(|| "--no-fail-fast".to_owned()));
    } else if command.route == Route::Direct && command.runner == RunnerKind::Node {
        let dots = argv.iter_mut().filter(|word| matches!(word.as_str(), "dot" | "--test-reporter=dot"));
        dots.for_each(|word| *word = word.replace("dot", "tap"));
    }
    add_words(argv, command, options)
}

/// Each JUnit file in the build's modules, with its module's folder.
fn class_files(runner: RunnerKind, files: &ProjectFiles) -> BTreeMap<String, (String, Stat)> {
    let enter =
        |folder: &str| folder.matches('/').count() < MODULE_DEPTH && !matches!(file_name(folder), "src" | "build");
    let mut found = BTreeMap::new();
    for module in files.folders(enter) {
        let folders = if runner == RunnerKind::Maven {
            vec![format!("{module}target/surefire-reports"), format!("{module}target/failsafe-reports")]
        } else {
            let results = format!("{module}build/test-results");
            files.entries(&results).into_iter().map(|(task, _)| format!("{results}/{task}")).collect()
        };
        for folder in folders {
            let names = files.entries(&folder).into_iter().map(|(name, _)| name);
            for name in names.filter(|name| name.starts_with("TEST-") && name.ends_with(".xml")) {
                let path = format!("{folder}/{name}");
                found.extend(files.stat(&path).map(|stat| (path, (module.trim_end_matches('/').to_owned(), stat))));
            }
        }
    }
    found
}
