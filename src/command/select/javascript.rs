//! `select` for Node, Jest, Vitest, Bun and Mocha. They take files as words, and names only through an option.

use super::selection::{Pick, Rewording, Selection, literal, operand};
use crate::command::project_files::ProjectFiles;
use crate::command::recognise::Route;
use crate::text::pattern;
use crate::verdict::RunnerKind;

/// Ends a title. Runners show one without its trailing spaces, and some show only its first line.
const TITLE_END: &str = " *(?!.)";

pub fn node(selection: &Selection) -> Rewording {
    let (paths, names) = paths_and_names(selection);
    let (mut patterns, mut wanted) = (Vec::new(), Vec::new());
    for pick in names {
        let titles: Vec<&str> = pick.word.split(" > ").collect();
        let Some((test, parents)) = titles.split_last() else { continue };
        // A suite is always entered, but a subtest runs only if the test that starts it matches too.
        let path = pick.failure.and_then(|failure| failure.path.as_deref());
        let source = path.and_then(|path| selection.files.top().text(path)).unwrap_or_default();
        let suites = pattern!(r#"\b(?:describe|suite)(?:\.\w+)?\(\s*['"`](.*?)['"`]\s*,"#).captures_iter(&source);
        let suites: Vec<&str> = suites.map(|found| found.extract::<1>().1[0]).collect();
        let tests = parents.iter().filter(|parent| !suites.contains(parent)).chain([test]);
        // The separator may be part of a title.
        let tails = (0..parents.len()).map(|from| titles[from..].join(" > "));
        let exact = pick.failure.is_some() || !parents.is_empty();
        let (start, end) = if exact { ("^", TITLE_END) } else { ("", "") };
        let titles = tests.map(|title| title.to_string()).chain(tails);
        // Node shows a line break as an escape.
        let regex = |title: &str| Vec::from_iter(title.split(r"\n").map(js_literal)).join("[^]{1,2}");
        patterns.extend(titles.map(|title| format!("{start}{}{end}", regex(&title))));
        wanted.push(if exact { format!("(?:^| > ){}(?: > |$)", literal(test)) } else { literal(test) });
    }
    // Node would read a pattern between slashes as a regex with flags.
    let leading = patterns.iter().map(|pattern| format!("--test-name-pattern=(?:{pattern})")).collect();
    let wanted = (!wanted.is_empty()).then(|| wanted.join("|"));
    Rewording { leading, wanted, ..Rewording::adding(paths) }
}

pub fn mocha(selection: &Selection) -> Option<Rewording> {
    let (mut added, names) = paths_and_names(selection);
    if !names.is_empty() && may_invert(selection) {
        return None;
    }
    let regex = |pick: &Pick| match pattern!(r#"^(.*?) ?"(?:before|after) (?:all|each)" hook"#).captures(pick.word) {
        // A hook runs with the tests of its suite.
        Some(hook) => format!("^{}", js_literal(&hook[1])),
        None if pick.failure.is_some() => format!("^{}{TITLE_END}", js_literal(pick.word)),
        None => js_literal(pick.word),
    };
    if !names.is_empty() {
        added.insert(0, format!("--grep=(?:{})", Vec::from_iter(names.iter().map(regex)).join("|")));
    }
    Some(Rewording::adding(added))
}

/// Mocha's `invert` would turn our pattern into its opposite, and old versions have no way to switch it off.
fn may_invert(Selection { files, command, .. }: &Selection) -> bool {
    let names = files.entries("").into_iter().map(|(name, _)| name).filter(|name| name.starts_with(".mocharc"));
    let usual = names.chain(["package.json", "test/mocha.opts"].map(str::to_owned));
    let named = command.words.iter().filter_map(|word| word.rsplit('=').next());
    let named = named.filter(|word| word.contains("mocharc") || word.ends_with(".opts") || word.contains("config"));
    let sets_it = |text: &str| pattern!(r#"(?m)--invert\b|^-i\s*$|\binvert["']?\s*:"#).is_match(text);
    command.words.iter().any(|word| sets_it(word))
        || usual.chain(named.map(str::to_owned)).filter_map(|path| files.text(&path)).any(|text| sets_it(&text))
}

fn paths_and_names<'a>(selection: &Selection<'a>) -> (Vec<String>, Vec<Pick<'a>>) {
    let is_path = |pick: &&Pick| match pick.failure {
        Some(failure) => failure.is_suite && selection.files.exists(pick.word),
        None => {
            let is_glob = pick.word.contains('*') && !pick.word.contains(' ');
            is_glob || ["", ".js"].iter().any(|end| selection.files.exists(&format!("{}{end}", pick.word)))
        }
    };
    let (paths, names): (Vec<&Pick>, Vec<&Pick>) = selection.picks.iter().partition(is_path);
    // A pattern would hide the tests of a file that failed as a whole.
    if paths.iter().any(|pick| pick.is_suite()) && !names.is_empty() {
        return (Vec::new(), Vec::new());
    }
    (paths.into_iter().map(|pick| pick.word.to_owned()).collect(), names.into_iter().copied().collect())
}

/// For the runners whose failures are named as a file, its suites and the test, with `separator` between them.
pub fn by_file_and_title(selection: &Selection, separator: &str) -> Rewording {
    let Selection { files, command, .. } = selection;
    let is_jest = command.runner == RunnerKind::Jest;
    // Jest takes a regex. npm's shell would expand one with brackets as a glob, so any character stands for those.
    let as_regex = |path: &str| pattern!(r"\\.").replace_all(&literal(path), ".").into_owned();
    let as_filter = |path: &str| operand(&if is_jest { as_regex(path) } else { path.to_owned() });
    let (mut paths, mut patterns, mut own_files) = (Vec::new(), Vec::new(), Vec::new());
    for pick in &selection.picks {
        let is_name = pick.word.contains(separator) || (pick.failure.is_some() && !pick.is_suite());
        if !is_name && (pick.is_suite() || may_match_a_file(pick.word, selection)) {
            paths.push(if pick.is_suite() { as_filter(pick.word) } else { pick.word.to_owned() });
            continue;
        }
        let (first, rest) = pick.word.split_once(separator).unwrap_or(("", pick.word));
        let names_file = pattern!(r"\.(?:[cm]?[jt]sx?|vue|svelte|coffee)$").is_match(first) || files.exists(first);
        let title = if names_file && !first.is_empty() { rest } else { pick.word };
        // The runner joins the titles with spaces, though one may hold the separator itself.
        let joined = Vec::from_iter(title.split(separator).map(js_literal)).join(&format!("(?:{separator}| )"));
        patterns.push(if is_name { format!("^ ?{joined}{TITLE_END}") } else { joined });
        let path = existing_end(first, files).filter(|_| command.route != Route::EachPackage);
        own_files.push(path.map(as_filter));
    }
    // The tests' files save time, but only if they leave out none of the tests.
    paths.extend(own_files.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default());
    paths.dedup();
    let option = if command.runner == RunnerKind::Bun { "--test-name-pattern" } else { "--testNamePattern" };
    // A pattern would hide the tests of a file that failed as a whole.
    if !patterns.is_empty() && !selection.picks.iter().any(Pick::is_suite) {
        paths.insert(0, format!("{option}={}", patterns.join("|")));
    }
    Rewording::adding(paths)
}

/// A project's name may stand before the path.
fn existing_end<'a>(text: &'a str, files: &ProjectFiles) -> Option<&'a str> {
    let mut ends = std::iter::successors(Some(text), |text| Some(text.split_once(' ')?.1));
    ends.find(|path| !path.is_empty() && files.exists(path))
}

/// These runners take any part of a path. Beside the script's own paths, one that matched nothing would go unnoticed.
fn may_match_a_file(word: &str, selection: &Selection) -> bool {
    let files = selection.files;
    let path = pattern!(r":[0-9]+$").replace(word.trim_start_matches("./"), "").to_lowercase();
    let is_regex = !word.contains(' ') && word.contains(['*', '|', '$', '^', '\\']);
    let has_own_paths = selection.command.words.iter().any(|word| !word.starts_with('-') && word != "run");
    let is_part = || files.walk(|_| true).any(|file| file.to_lowercase().contains(&path));
    is_regex || files.exists(word) || !has_own_paths || is_part()
}

/// As `literal`, but with no backslash, since pnpm doubles those on their way to a script.
fn js_literal(name: &str) -> String {
    let without_backslash = |escape: &regex::Captures| match &escape[1] {
        "]" => "]".to_owned(),
        "^" | "\\" => ".".to_owned(),
        letter => format!("[{letter}]"),
    };
    pattern!(r"\\(.)").replace_all(&literal(name), without_backslash).into_owned()
}
