//! From a test command and a `select` to the command that runs those tests.

use super::selection::{Pick, Rewording, Selection};
use super::{compiled, javascript, python};
use crate::command::project_files::is_on_path;
use crate::command::recognise::{Recognised, Route, needs_dashes, needs_run};
use crate::text::pattern;
use crate::types::path::RelPath;
use crate::verdict::RunnerKind;

/// The options whose value selects tests.
const TAKES_A_NAME: &str =
    "-k -m -t -g -f -R -E -L -p -run --grep --fgrep --tests --testNamePattern --test-name-pattern --package --test";

/// What was made of `select`, as far as the verdict must know.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Narrowing {
    /// It became options of ours, so only the runner's counts can show that it matched.
    pub is_translated: bool,
    /// See `Rewording::wanted`.
    pub wanted: Option<String>,
    /// It could not be said, so every test runs.
    pub runs_all: bool,
}

pub fn narrow(argv: &[String], mut selection: Selection) -> (Vec<String>, Narrowing) {
    let as_given: Vec<String> = selection.picks.iter().map(|pick| pick.word.to_owned()).collect();
    let has_failure = selection.picks.iter().any(|pick| pick.failure.is_some());
    let (mut argv, mut command) = (argv.to_vec(), selection.command.clone());
    // The operator's `pytest -k` is written to take `select` as its value.
    if command.words.last().is_some_and(|word| takes_a_name(word, command.runner)) {
        if !has_failure || command.route != Route::Direct {
            let values = as_given.iter().map(|word| word.trim_start_matches(['-', '@']).to_owned());
            return (add_words(argv, &command, values.collect()), Narrowing::default());
        }
        argv.pop();
        command.words.pop();
    }
    let options = take_options(&mut selection.picks, command.runner);
    let selection = Selection { command: &command, ..selection };
    let Some(mut rewording) = reword(&selection) else {
        return (add_words(argv, &command, options), Narrowing { runs_all: true, ..Narrowing::default() });
    };
    let is_translated = !rewording.leading.is_empty() || rewording.added.iter().any(|word| !as_given.contains(word));
    let narrowing = Narrowing { is_translated, wanted: rewording.wanted.take(), runs_all: false };
    if !is_translated && !has_failure && !selection.is_detected {
        return ([argv, as_given].concat(), narrowing);
    }
    if command.runner == RunnerKind::Cargo {
        rewording.added = compiled::with_cargo_options(rewording.added, options, &command.words);
    } else {
        rewording.added.splice(0..0, options);
    }
    match apply(argv.clone(), &command, rewording) {
        Some(argv) => (argv, narrowing),
        None if has_failure => (argv, Narrowing { runs_all: true, ..Narrowing::default() }),
        None => (add_words(argv, &command, as_given), Narrowing::default()),
    }
}

/// `None` if only a run of everything is sure to hold what was selected.
fn reword(selection: &Selection) -> Option<Rewording> {
    use RunnerKind::*;
    let runner = selection.command.runner;
    // A crash, or an error outside any test, is reported under a name that no runner takes.
    let is_nameless =
        |pick: &Pick| pick.is_suite() && !selection.files.exists(pick.word) && !pick.word.contains("\" hook");
    if !matches!(runner, Go | Unittest | Maven | Gradle) && selection.picks.iter().any(is_nameless) {
        return None;
    }
    if matches!(runner, Go | Node | Jest | Vitest | Bun | Mocha) && has_path_and_test_elsewhere(selection) {
        return None;
    }
    Some(match runner {
        Pytest => python::pytest(selection),
        Unittest => python::unittest(selection)?,
        Cargo => compiled::cargo(selection),
        Go => compiled::go(selection),
        Ctest => compiled::ctest(selection),
        Maven => compiled::maven(selection),
        Gradle => compiled::gradle(selection),
        Node => javascript::node(selection),
        Jest => javascript::by_file_and_title(selection, " › "),
        Vitest | Bun => javascript::by_file_and_title(selection, " > "),
        Mocha => javascript::mocha(selection)?,
        Nextest => compiled::nextest(selection),
        Junit => return None,
    })
}

/// These runners apply a name to every path, which would hide the tests of a path that the name is not in.
fn has_path_and_test_elsewhere(selection: &Selection) -> bool {
    let Selection { picks, files, .. } = selection;
    let file_of = |pick: &Pick| match pick.failure {
        Some(failure) if failure.is_suite => None,
        Some(failure) => Some(failure.path.as_deref().and_then(|path| files.top().path(path))),
        None => {
            let (first, _) = pick.word.split_once(" › ").or_else(|| pick.word.split_once(" > "))?;
            files.exists(first).then(|| files.path(first))
        }
    };
    let paths = picks.iter().filter(|pick| pick.failure.is_none() && files.exists(pick.word));
    paths.filter_map(|pick| files.path(pick.word)).any(|path| {
        let is_within = |file: &RelPath| path.names().zip(file.names()).all(|(ours, theirs)| ours == theirs);
        picks.iter().filter_map(file_of).any(|file| !file.as_ref().is_some_and(is_within))
    })
}

fn takes_a_name(word: &str, runner: RunnerKind) -> bool {
    let is_switch = matches!((runner, word), (RunnerKind::Node, "--test") | (RunnerKind::Unittest, "-f"));
    !is_switch && TAKES_A_NAME.split(' ').any(|option| option == word)
}

/// Takes out the options that the command's `flags` allowed, with their values.
fn take_options(picks: &mut Vec<Pick>, runner: RunnerKind) -> Vec<String> {
    let (mut options, mut is_value) = (Vec::new(), false);
    picks.retain(|pick| {
        let is_option = is_value || (pick.word.starts_with('-') && pick.failure.is_none());
        is_value = !is_value && is_option && takes_a_name(pick.word, runner);
        options.extend(is_option.then(|| pick.word.to_owned()));
        !is_option
    });
    options
}

/// `None` if the words cannot be put where the runner needs them.
fn apply(mut argv: Vec<String>, command: &Recognised, rewording: Rewording) -> Option<Vec<String>> {
    let Rewording { dropped, leading, added, .. } = rewording;
    if command.route == Route::Direct {
        let own = argv.split_off(argv.len() - command.words.len());
        let kept = own.into_iter().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, word)| word);
        return Some(argv.into_iter().chain(leading).chain(kept).chain(added).collect());
    }
    if leading.is_empty() || command.words.iter().all(|word| word.starts_with('-')) {
        return Some(add_words(argv, command, [leading, added].concat()));
    }
    // Node reads no option after a file, and the script ends in one. npm can run the script's line with ours put in.
    let Route::Script { line: Some(line) } = &command.route else { return None };
    let at = pattern!(r"\s--test(?:\s|$)").find_iter(line).last().filter(|_| is_on_path("npm"))?.start();
    let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str)).ok();
    let line = format!("{} {}{} {}", &line[..at], quoted(&leading)?, &line[at..], quoted(&added)?);
    Some(["npm", "exec", "--call", line.trim()].map(str::to_owned).into())
}

/// `argv` with `words` at the end of the runner's own.
pub fn add_words(mut argv: Vec<String>, command: &Recognised, words: Vec<String>) -> Vec<String> {
    if !words.is_empty() && command.route != Route::Direct && needs_dashes(&argv) {
        argv.push("--".to_owned());
    }
    let has_option = command.route != Route::Direct && words.iter().any(|word| word.starts_with('-'));
    if let Some(at) = needs_run(&argv).filter(|_| has_option) {
        argv.splice(at..=at, ["run", "test"].map(str::to_owned));
    }
    argv.extend(words);
    argv
}
