//! The words of the test command: given or detected, and then fitted to `select`.

use super::detect::{Project, TestTool, needs_pytest};
use super::probe::ImportProbe;
use super::project_files::ProjectFiles;
use super::recognise::{Recognised, needs_dashes, recognise};
use super::seen::SeenTests;
use super::select::{Narrowing, Pick, Selection, add_words, narrow};
use super::words::check_words;
use crate::jail::Jail;
use crate::settings::commands::{NamedCommand, TEST};
use crate::text::pattern;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::clipped;
use crate::verdict::RunnerKind;

/// How many of a workspace's projects a message lists.
const PROJECTS_LISTED: usize = 10;

/// What the verdict must know of how the words came about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestPlan {
    /// The command without `select`, to know it again.
    pub identity: String,
    pub recognised: Option<Recognised>,
    pub narrowing: Narrowing,
    /// Why pytest is run in a Python that did not have it.
    pub pytest_reason: Option<String>,
    /// Every test is to be named, with its result.
    pub names_tests: bool,
}

pub struct TestPlanner<'a> {
    pub jail: &'a Jail,
    pub command: &'a NamedCommand,
    pub seen: &'a SeenTests,
    pub select: &'a [String],
    pub is_offline: bool,
}

impl TestPlanner<'_> {
    /// The one that `select` is about.
    pub fn choose(&self, mut projects: Vec<Project>) -> Result<Project> {
        let holds = |project: &Project, word: &String| match self.seen.failures.get(word) {
            Some(failure) => failure.folder == project.folder,
            None => below(word, &project.folder).is_some(),
        };
        let mut named = (0..projects.len()).filter(|&at| self.select.iter().any(|word| holds(&projects[at], word)));
        match (projects.len(), named.next(), named.next()) {
            (0, ..) => Err(no_test_command()),
            (1, ..) => Ok(projects.remove(0)),
            (_, Some(at), None) => Ok(projects.remove(at)),
            _ => Err(several_projects(&projects)),
        }
    }

    /// Set if only a probe can tell the project's command.
    pub fn probe(project: &Project) -> Option<ImportProbe> {
        let TestTool::Python { pythons } = &project.tool else { return None };
        Some(ImportProbe { project: project.clone(), pythons: pythons.clone() })
    }

    pub fn plan(&self, detected: Option<&Project>) -> Result<(Vec<String>, TestPlan)> {
        let folder = detected.map_or(&self.command.cwd, |project| &project.folder);
        let files = ProjectFiles::new(self.jail, folder.clone());
        let (mut plan, mut tool) = (TestPlan::default(), detected.map(|project| project.tool.clone()));
        // Asked at each run, since the tests that unittest would pass over may be new.
        if let Some(TestTool::Unittest { python, start }) = &tool
            && let Some(reason) = needs_pytest(&files, start.as_deref())
        {
            (plan.pytest_reason, tool) = (Some(reason), Some(TestTool::Pytest { python: python.clone() }));
        }
        let mut argv = tool.map_or_else(|| self.command.argv.clone(), |tool| tool.argv(self.is_offline));
        plan.identity = format!("{folder}: {}", argv.join(" "));
        plan.recognised = recognise(&argv, &files);
        if let Some(command) = plan.recognised.as_ref().filter(|command| self.hides_counts(command, &files)) {
            argv = add_words(argv, command, vec!["--verbosity=-1".to_owned()]);
            plan.recognised = recognise(&argv, &files);
        }
        self.check_select(plan.recognised.as_ref())?;
        let picks = self.picks(&files);
        if picks.is_empty() {
            return Ok((argv, plan));
        }
        (argv, plan.narrowing) = match &plan.recognised {
            Some(command) => {
                narrow(&argv, Selection { picks, files: &files, command, is_detected: detected.is_some() })
            }
            None if detected.is_some() => unrecognised(argv, &picks)?,
            None => ([&argv, self.select].concat(), Narrowing::default()),
        };
        Ok((argv, plan))
    }

    /// A test's title may start with `-` or `@`. That is harmless where it only ever becomes part of a pattern.
    fn check_select(&self, command: Option<&Recognised>) -> Result<()> {
        let takes_titles = command
            .is_some_and(|command| matches!(command.runner, RunnerKind::Node | RunnerKind::Mocha | RunnerKind::Ctest));
        let is_title = |word: &String| takes_titles && self.seen.failures.get(word).is_some_and(|it| !it.is_suite);
        let words = self.select.iter().map(|word| if is_title(word) { format!("^{word}") } else { word.clone() });
        check_words(TEST, self.command, &Vec::from_iter(words))
    }

    /// Results show paths from the workspace's root, so those work too in a command that runs below it.
    fn picks(&self, files: &ProjectFiles) -> Vec<Pick<'_>> {
        let picks = self.select.iter().map(|word| match self.seen.failures.get(word) {
            None if !files.exists(word) => Pick { word: below(word, &files.folder).unwrap_or(word), failure: None },
            failure => Pick { word, failure },
        });
        picks.filter(|pick| !pick.word.is_empty()).collect()
    }

    /// pytest's `-q`s add up, and at two of them only its progress is left, which `-s` takes away too.
    fn hides_counts(&self, command: &Recognised, files: &ProjectFiles) -> bool {
        if command.runner != RunnerKind::Pytest {
            return false;
        }
        let names =
            ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
        let config: String = names.iter().filter_map(|name| files.text(name)).map(|text| text + "\n").collect();
        let added =
            pattern!(r"(?m)^\s*addopts\s*[=:].*(?:\n[ \t].*|\n-.*)*").find(&config).map_or("", |it| it.as_str());
        let variable = self.command.env.get("PYTEST_ADDOPTS").map_or("", String::as_str);
        let options = format!("{added} {variable} {}", command.words.join(" "));
        let options: Vec<&str> = options.split([' ', '\t', '\n', '\r', '"', '\'', ',', '[', ']', '=']).collect();
        let letters: String = options.iter().filter(|it| pattern!("^-[qvsxl]+$").is_match(it)).copied().collect();
        let quiet = letters.matches('q').count() + options.iter().filter(|it| **it == "--quiet").count();
        let has_no_progress = letters.contains('s')
            || options.iter().any(|option| matches!(*option, "--capture" | "no:capture"))
            || config.contains("console_output_style");
        quiet >= 2 + letters.matches('v').count() && has_no_progress
    }
}

/// The rest of `word`, if it starts with `folder`.
fn below<'a>(word: &'a str, folder: &RelPath) -> Option<&'a str> {
    let rest = word.trim_start_matches("./").strip_prefix(folder.as_str()).filter(|_| !folder.is_root())?;
    let rest = rest.strip_prefix('/').or(rest.is_empty().then_some(""))?;
    (!rest.starts_with(['-', '@', '/'])).then_some(rest)
}

/// For a detected command whose runner is hidden behind a script.
fn unrecognised(mut argv: Vec<String>, picks: &[Pick]) -> Result<(Vec<String>, Narrowing)> {
    if picks.iter().any(|pick| pick.failure.is_some()) {
        return Ok((argv, Narrowing { runs_all: true, ..Narrowing::default() }));
    }
    // To make, a word would be another target, or would set a variable.
    if argv[0] == "make" {
        let command = argv.join(" ");
        return Err(Failure::arguments(format!(
            "`{command}` takes no names of tests. Leave `select` out to run them all."
        )));
    }
    argv.extend(needs_dashes(&argv).then(|| "--".to_owned()));
    argv.extend(picks.iter().map(|pick| pick.word.to_owned()));
    Ok((argv, Narrowing::default()))
}

fn no_test_command() -> Failure {
    let message = "no test command is set, and none was detected: when this session began, the workspace had no \
        Cargo.toml, package.json, go.mod, pom.xml, Gradle build, CMakeLists.txt with tests or Makefile with a `test` \
        target, and it has no Python tests. A new session detects again. Or ask the user to pass --test 'COMMAND', \
        or to set `argv` under [commands.test] in the config.";
    Failure::new(Code::NoCommand, message)
}

fn several_projects(projects: &[Project]) -> Failure {
    let describe = |project: &Project| match &project.tool {
        TestTool::Python { .. } => format!("\n  {}: Python, from {}", project.folder, project.evidence),
        tool => format!("\n  {}: `{}`, from {}", project.folder, tool.argv(false).join(" "), project.evidence),
    };
    let listed: String = projects.iter().take(PROJECTS_LISTED).map(describe).collect();
    let (count, first) = (projects.len(), clipped(projects[0].folder.as_str(), 200));
    let message = format!(
        "the workspace holds {count} projects, and no one command tests them all:{listed}\nTest one at a time, with its \
        folder in `select`, as in [{first:?}]. For one verdict, ask the user to set `argv` and `cwd` under \
        [commands.test], and to add the others as commands with `gate = true`. A new session detects again."
    );
    Failure::new(Code::NoCommand, message)
}
