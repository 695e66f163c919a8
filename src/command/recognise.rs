//! Which test runner a command starts, looking through launchers and package scripts.

use super::package::{PackageJson, tested_members};
use super::project_files::{ProjectFiles, file_name};
use crate::text::pattern;
use crate::verdict::RunnerKind;

/// Programs that start one of their arguments.
const LAUNCHERS: &str = "env nice timeout time xvfb-run uv uvx poetry pdm hatch pipenv conda pixi rye coverage \
    npx pnpx bunx npm pnpm yarn bun node tsx c8 nyc cross-env dotenv";
/// How many scripts may start one another.
const SCRIPT_DEPTH: usize = 4;

/// A runner, and the way to give it more words.
#[derive(Clone, Debug, PartialEq)]
pub struct Recognised {
    pub runner: RunnerKind,
    /// The words that it has already, after its own name.
    pub words: Vec<String>,
    pub route: Route,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// `words` are the end of the command itself.
    Direct,
    /// Words that are added to the command reach it through a package script. `line` is a shell line that does what
    /// the command does, if there is a simple one.
    Script { line: Option<String> },
    /// Words that are added to the command reach it in each package of a monorepo.
    EachPackage,
}

pub fn recognise(argv: &[String], files: &ProjectFiles) -> Option<Recognised> {
    through(argv, files, SCRIPT_DEPTH)
}

/// npm and turbo keep for themselves the options that come before `--`.
pub fn needs_dashes(argv: &[String]) -> bool {
    let keeps_options = |word: &String| matches!(file_name(word), "npm" | "turbo");
    argv.iter().take(3).any(keeps_options) && !argv.iter().any(|word| word == "--")
}

/// `pnpm test` refuses options that it does not know, and `pnpm run test` passes them on. Gives the place for `run`.
pub fn needs_run(argv: &[String]) -> Option<usize> {
    argv.first().filter(|program| file_name(program) == "pnpm")?;
    argv.iter().take_while(|word| *word != "run").position(|word| word == "test" || word == "t")
}

fn through(argv: &[String], files: &ProjectFiles, depth: usize) -> Option<Recognised> {
    if let Some((runner, start)) = direct(argv) {
        return Some(Recognised { runner, words: argv[start..].to_vec(), route: Route::Direct });
    }
    let depth = depth.checked_sub(1)?;
    if fans_out(argv) {
        let test = ["npm".to_owned(), "test".to_owned()];
        let members: Option<Vec<_>> = tested_members(files).iter().map(|it| through(&test, it, depth)).collect();
        let members = members?;
        let runner = members.first().map(|first| first.runner).filter(|it| members.iter().all(|m| m.runner == *it))?;
        let words = members.into_iter().flat_map(|member| member.words).collect();
        return Some(Recognised { runner, words, route: Route::EachPackage });
    }
    let package = PackageJson::read(files)?;
    let (name, added) = script_name(argv)?;
    let script = package.script(name)?;
    // Added words go to the script's last command.
    let (earlier, last) = script.split_at(script.rfind("&&").map_or(0, |at| at + 2));
    let last_words = shlex::split(last)?;
    if last_words.iter().any(|word| pattern!(r"^(?:\|\|?|&|[0-9]?>.*)$|;$").is_match(word)) {
        return None;
    }
    let mut inner = through(&last_words, files, depth)?;
    // The inner npm or pnpm would take added options as its own.
    if inner.route != Route::Direct && (needs_dashes(&last_words) || needs_run(&last_words).is_some()) {
        return None;
    }
    if inner.route != Route::EachPackage {
        let is_plain = inner.route == Route::Direct && added.is_empty() && file_name(&argv[0]) != "yarn";
        let first = package.script(&format!("pre{name}")).map(|script| format!("({script}) && ")).unwrap_or_default();
        let line = is_plain.then(|| format!("{first}{earlier}{last}"));
        inner.route = Route::Script { line };
    }
    inner.words.extend(added.iter().filter(|word| *word != "--").cloned());
    Some(inner)
}

/// The runner among the words themselves, and where its own words begin.
fn direct(argv: &[String]) -> Option<(RunnerKind, usize)> {
    for (at, word) in argv.iter().enumerate() {
        let rest = &argv[at + 1..];
        let position = |wanted: &str| rest.iter().position(|word| word == wanted).map(|found| at + found + 2);
        let subcommand = rest.iter().find(|word| !word.starts_with(['+', '-'])).map(String::as_str);
        let name = file_name(word);
        let found = match pattern!(r"\.[cm]?js$|-3$|@.*").replace(name, "").as_ref() {
            "pytest" | "py.test" => Some((RunnerKind::Pytest, at + 1)),
            "unittest" if at > 0 && argv[at - 1] == "-m" => Some((RunnerKind::Unittest, at + 1)),
            "cargo" if subcommand == Some("test") => position("test").map(|start| (RunnerKind::Cargo, start)),
            "cargo" if subcommand == Some("nextest") => position("run").map(|start| (RunnerKind::Nextest, start)),
            "go" if subcommand == Some("test") => position("test").map(|start| (RunnerKind::Go, start)),
            "node" | "tsx" if position("--test").is_some() => Some((RunnerKind::Node, at + 1)),
            "bun" if rest.first().is_some_and(|word| word == "test") => Some((RunnerKind::Bun, at + 2)),
            "jest" => Some((RunnerKind::Jest, at + 1)),
            "react-scripts" | "craco" if subcommand == Some("test") => {
                position("test").map(|it| (RunnerKind::Jest, it))
            }
            "vitest" => Some((RunnerKind::Vitest, at + 1)),
            "mocha" | "_mocha" | "ts-mocha" => Some((RunnerKind::Mocha, at + 1)),
            "ctest" => Some((RunnerKind::Ctest, at + 1)),
            "mvn" | "mvnw" => Some((RunnerKind::Maven, at + 1)),
            "gradle" | "gradlew" => Some((RunnerKind::Gradle, at + 1)),
            _ => None,
        };
        let is_launcher =
            LAUNCHERS.split(' ').any(|it| it == name) || pattern!(r"^(?:python|pypy)[0-9.]*$").is_match(name);
        let is_first = argv[..at].iter().all(|word| is_assignment(word)) && !is_assignment(word);
        // `npm run jest` names a script.
        let names_script = at == 2 && argv[1] == "run" && is_package_manager(&argv[0]);
        if found.is_some() && !names_script {
            return found;
        } else if is_first && !is_launcher {
            return None;
        }
    }
    None
}

fn is_assignment(word: &str) -> bool {
    pattern!(r"^\w+=").is_match(word)
}

fn is_package_manager(program: &str) -> bool {
    matches!(file_name(program), "npm" | "pnpm" | "yarn" | "bun")
}

/// Whether it runs a script in each package of a monorepo.
fn fans_out(argv: &[String]) -> bool {
    let fanning = ["-r", "--recursive", "--workspaces", "-ws", "workspaces", "--filter", "-F"];
    let has_option = argv.iter().any(|word| fanning.contains(&word.split('=').next().unwrap_or(word)));
    let is_turbo = argv.iter().take(3).any(|word| file_name(word) == "turbo");
    argv.iter().any(|word| word == "test") && (is_turbo || (has_option && is_package_manager(&argv[0])))
}

/// The script that a package manager is told to run, and the words after it.
fn script_name(argv: &[String]) -> Option<(&str, &[String])> {
    argv.first().filter(|program| is_package_manager(program))?;
    let is_name = |word: &String| !word.starts_with('-') && !matches!(word.as_str(), "run" | "run-script");
    let at = 1 + argv[1..].iter().position(is_name)?;
    Some((if argv[at] == "t" { "test" } else { &argv[at] }, &argv[at + 1..]))
}
