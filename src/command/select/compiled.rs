//! `select` for Cargo, Go, ctest, Maven and Gradle.

use super::selection::{Pick, Rewording, Selection, literal};
use crate::text::pattern;

/// The options that belong to the test binaries, and not to Cargo.
const HARNESS_OPTIONS: &str =
    "--exact --nocapture --no-capture --show-output --ignored --include-ignored --test-threads --skip";

pub fn cargo(selection: &Selection) -> Rewording {
    let Selection { picks, command, .. } = selection;
    let has_failure = picks.iter().any(|pick| pick.failure.is_some());
    let doctests: Vec<Option<&str>> = picks.iter().map(|pick| doctest_item(pick.word)).collect();
    let has_doctest = doctests.iter().any(Option::is_some);
    let filters = picks.iter().zip(&doctests).map(|(pick, item)| item.unwrap_or(pick.word));
    let mut added: Vec<String> = filters.map(|filter| filter.split('…').next().unwrap_or(filter).to_owned()).collect();
    let is_whole_name = |pick: &Pick| pick.failure.is_some() && !pick.word.contains('…');
    let has_word = |wanted: &str| command.words.iter().any(|word| word == wanted);
    if has_failure && !has_doctest && picks.iter().all(is_whole_name) && !has_word("--exact") {
        added.push("--exact".to_owned());
    }
    if (selection.is_detected || has_failure || has_doctest) && !added.is_empty() && !has_word("--") {
        added.insert(0, "--".to_owned());
        let picks_targets =
            command.words.iter().any(|word| pattern!("^--(?:doc|lib|bin|test|all-t|example|bench)").is_match(word));
        if doctests.iter().all(Option::is_some) && !picks_targets {
            added.insert(0, "--doc".to_owned());
        }
    }
    Rewording::adding(added)
}

pub fn nextest(selection: &Selection) -> Rewording {
    // A JUnit file puts the binary's name and a dot before the test's.
    let name = |pick: &Pick| {
        let test = pick.failure.and_then(|_| pick.word.rsplit('.').next());
        test.unwrap_or(pick.word).trim_start_matches(['-', '@']).to_owned()
    };
    Rewording::adding(selection.picks.iter().map(name).collect())
}

/// rustdoc splits a filter at its spaces, so `src/lib.rs - add (line 3)` would match every doctest.
fn doctest_item(name: &str) -> Option<&str> {
    let found = pattern!(r"^(\S+) - (?:(\S+).* )?\(line [0-9]+\)$").captures(name)?;
    Some(found.get(2).or(found.get(1))?.as_str().trim_start_matches(['-', '@']))
}

/// Puts each of `options` on its own side of `--`.
pub fn with_cargo_options(added: Vec<String>, options: Vec<String>, own: &[String]) -> Vec<String> {
    let is_for_harness = |option: &String| HARNESS_OPTIONS.split(' ').any(|name| option.starts_with(name));
    let (harness, cargo): (Vec<String>, Vec<String>) = options.into_iter().partition(is_for_harness);
    let lacks_dashes = !harness.is_empty() && !added.iter().chain(own).any(|word| word == "--");
    cargo.into_iter().chain(added).chain(lacks_dashes.then(|| "--".to_owned())).chain(harness).collect()
}

/// Packages stay packages, and the rest are names of tests.
pub fn go(selection: &Selection) -> Rewording {
    let Selection { picks, files, command, is_detected } = selection;
    let (mut packages, mut patterns, mut depth) = (Vec::new(), Vec::new(), usize::MAX);
    for pick in picks {
        let word = pick.word;
        let first = word.split('/').next().unwrap_or_default();
        let is_test = pattern!(r"^(?:Test|Example|Fuzz|Benchmark)\w*$").is_match(first) && !files.is_folder(first);
        let package = match word.strip_suffix(".go") {
            _ if pick.is_suite() => Some(word.to_owned()),
            _ if pick.failure.is_some() || is_test => None,
            _ if !is_detected => Some(word.to_owned()),
            Some(file) => Some(file.rsplit_once('/').map_or(".".to_owned(), |(folder, _)| format!("./{folder}"))),
            None if first.starts_with('.') || (first.contains('.') && first != word) => Some(word.to_owned()),
            None => files.is_folder(first).then(|| format!("./{word}")),
        };
        match package {
            Some(package) => packages.push(package),
            None => {
                patterns.extend(go_patterns(pick));
                depth = depth.min(if word.contains('|') { 0 } else { word.matches('/').count() });
            }
        }
    }
    let has_suite = picks.iter().any(Pick::is_suite);
    // A pattern would hide the tests of a package that failed as a whole.
    if has_suite && !patterns.is_empty() {
        return Rewording::default();
    }
    let replaces_own = *is_detected || has_suite;
    let dropped: Vec<usize> =
        (0..command.words.len()).filter(|&at| replaces_own && command.words[at].ends_with("/...")).collect();
    if packages.is_empty() {
        packages.extend(dropped.iter().map(|&at| command.words[at].clone()));
    }
    let mut rewording = Rewording { dropped, ..Rewording::default() };
    let has_word = |wanted: &[&str]| command.words.iter().any(|word| wanted.contains(&word.as_str()));
    let mut options = Vec::new();
    if !patterns.is_empty() {
        // Without it, Go does not say which tests ran.
        options.extend((!has_word(&["-v", "-json"])).then(|| "-v".to_owned()));
        options.extend(["-run".to_owned(), patterns.join("|")]);
        // A parent passes when none of its subtests matched.
        rewording.wanted = (depth > 0).then(|| format!("(?:/.*){{{depth}}}"));
    }
    // Packages must stand together, and of two `-run`s the last one counts.
    rewording.added = if *is_detected { [options, packages] } else { [packages, options] }.concat();
    rewording
}

/// `-run` is an unanchored regex for each level of a name.
fn go_patterns(pick: &Pick) -> Vec<String> {
    let (word, is_failure) = (pick.word, pick.failure.is_some());
    let levels = word.split('…').next().unwrap_or(word).split('/');
    let end = if word.contains('…') { "" } else { "$" };
    let exact = format!("^{}{end}", Vec::from_iter(levels.map(literal)).join("$/^"));
    // Another word is a regex as well, if it is a valid one, but may be a subtest such as `TestAdd/1+1`.
    let is_regex = !is_failure && word.split('/').all(|level| regex::Regex::new(level).is_ok());
    let is_name = !is_regex || (word.contains('/') && literal(word) != word);
    is_name.then_some(exact).into_iter().chain(is_regex.then(|| word.to_owned())).collect()
}

pub fn ctest(selection: &Selection) -> Rewording {
    let regex =
        |pick: &Pick| if pick.failure.is_some() { format!("^{}$", literal(pick.word)) } else { literal(pick.word) };
    let regexes: Vec<String> = selection.picks.iter().map(regex).collect();
    Rewording::adding(if regexes.is_empty() { regexes } else { vec!["-R".to_owned(), regexes.join("|")] })
}

pub fn maven(selection: &Selection) -> Rewording {
    let (tests, mut added) = java_tests(selection, '#');
    if !tests.is_empty() {
        added.push(format!("-Dtest={}", tests.join(",")));
        // Most modules of a build hold none of them.
        added.extend(["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"].map(str::to_owned));
    }
    Rewording::adding(added)
}

pub fn gradle(selection: &Selection) -> Rewording {
    let (tests, others) = java_tests(selection, '.');
    let filters = || tests.iter().flat_map(|test| ["--tests".to_owned(), test.clone()]);
    // A module with no test that matches fails the build, so only the failures' own modules are asked.
    let modules = selection.picks.iter().map(|pick| Some(&pick.failure?.scope));
    let mut modules: Vec<&String> = modules.collect::<Option<_>>().unwrap_or_default();
    modules.sort();
    modules.dedup();
    let task = selection.command.words.iter().position(|word| word == "test").filter(|_| !tests.is_empty());
    let tasks: Vec<String> = match (task, &modules[..]) {
        (None, _) => vec![String::new()],
        (_, []) => vec!["test".to_owned()],
        _ => modules.iter().map(|module| format!(":{}:test", module.replace('/', ":")).replace("::", ":")).collect(),
    };
    // A filter belongs to the task just before it.
    let added = tasks.into_iter().flat_map(|task| [task].into_iter().filter(|task| !task.is_empty()).chain(filters()));
    Rewording { dropped: Vec::from_iter(task), ..Rewording::adding(added.chain(others).collect()) }
}

/// The picks that are classes or methods, with `joiner` before a method, and the other words.
fn java_tests(selection: &Selection, joiner: char) -> (Vec<String>, Vec<String>) {
    let (mut tests, mut others) = (Vec::new(), Vec::new());
    for pick in &selection.picks {
        let source = pattern!(r"^(?:.*src/\w+/(?:java|kotlin|groovy|scala)/)?(.+)\.(?:java|kt|groovy|scala)$");
        let word = source.captures(pick.word).map_or(pick.word.to_owned(), |found| found[1].replace('/', "."));
        // A name that is no identifier is a display name, and then only the class can be selected.
        let name = pattern!(r"^((?:[a-z_]\w*\.)*[A-Z*][\w$*]*)(?:[.#]([\w$*]+)(?:$|[(\[{]))?");
        match name.captures(&word) {
            Some(found) => {
                let method = found
                    .get(2)
                    .map(|it| it.as_str())
                    .filter(|it| !matches!(*it, "initializationError" | "classMethod"));
                tests.push(method.map_or(found[1].to_owned(), |method| format!("{}{joiner}{method}", &found[1])));
                // JUnit 4 makes the parameters a part of the method's name.
                let with_parameters = method.filter(|_| found[0].ends_with('['));
                tests.extend(with_parameters.map(|method| format!("{}{joiner}{method}[*]", &found[1])));
            }
            // Any other word would be taken as a goal or a task.
            None if selection.is_detected || pick.failure.is_some() => {
                let is_package = word.contains('.') && !word.contains(' ');
                tests.push(if is_package { format!("{word}.*") } else { format!("*{joiner}{word}") });
            }
            None => others.push(word),
        }
    }
    (tests, others)
}
