//! `select` for pytest and unittest.

use super::selection::{Pick, Rewording, Selection, operand};
use crate::command::detect::is_python_test_file;
use crate::command::project_files::{ProjectFiles, file_name};
use crate::text::pattern;

/// How many test files are searched for a class that was named without its file.
const FILES_READ: usize = 2000;

enum PytestTarget {
    Path(String),
    NodeId(String),
    /// A value for `-k`.
    Keywords(String),
}

pub fn pytest(selection: &Selection) -> Rewording {
    let targets: Vec<PytestTarget> = selection.picks.iter().flat_map(|pick| targets(pick, selection)).collect();
    let has_keywords = targets.iter().any(|target| matches!(target, PytestTarget::Keywords(_)));
    let has_node = targets.iter().any(|target| matches!(target, PytestTarget::NodeId(_)));
    // `-k` narrows the paths beside it. That suits a file and a name in it, but would hide a test that is named in full.
    let only_keywords = has_keywords && (has_node || selection.picks.iter().any(Pick::is_suite));
    let (mut added, mut expressions) = (Vec::new(), Vec::new());
    for target in targets {
        match target {
            PytestTarget::Keywords(expression) => expressions.push(expression),
            PytestTarget::Path(word) | PytestTarget::NodeId(word) if only_keywords => expressions.push(keywords(&word)),
            PytestTarget::Path(word) | PytestTarget::NodeId(word) => added.push(operand(&word)),
        }
    }
    let names_failure = !added.is_empty() && selection.picks.iter().any(|pick| pick.failure.is_some());
    let dropped = if names_failure { own_paths(&selection.command.words, selection.files) } else { Vec::new() };
    if !expressions.is_empty() {
        added.extend(["-k".to_owned(), expressions.join(" or ")]);
    }
    Rewording { dropped, ..Rewording::adding(added) }
}

fn targets(pick: &Pick, selection: &Selection) -> Vec<PytestTarget> {
    let (files, mut word) = (selection.files, pick.word);
    if files.exists(word) {
        return vec![PytestTarget::Path(word.to_owned())];
    }
    // A subtest is shown as `id [message] (n=1)`, and a long id loses its middle.
    if let Some(found) = pattern!(r"^(.*::\w+(?:\[.*?\])?) (?:\[.*[\])]|\(.*\))$|^([^\[]+)\[.*….*$").captures(word) {
        word = found.extract::<1>().1[0];
    }
    let (head, parameters) = word.split_at(word.find('[').unwrap_or(word.len()));
    if let Some(id) = pick.failure.and_then(|_| from_junit_name(head, files)) {
        return vec![PytestTarget::NodeId(format!("{id}{parameters}"))];
    }
    let is_bare = pattern!(r"^\w+(?:::\w+)*$|^[A-Z]\w*(?:\.\w+)+$").is_match(head) && !head.ends_with(".py");
    let first = head.split("::").next().unwrap_or(head);
    if !is_bare || files.exists(first) {
        let target = if word.contains("::") { PytestTarget::NodeId } else { PytestTarget::Path };
        return vec![target(word.to_owned())];
    }
    let names: Vec<&str> = head.split([':', '.']).filter(|name| !name.is_empty()).collect();
    let inside = format!("{}{parameters}", names.join("::"));
    let found = if names.len() > 1 || !parameters.is_empty() { files_defining(&names, files) } else { Vec::new() };
    if found.is_empty() {
        return vec![PytestTarget::Keywords(keywords(&inside))];
    }
    found.into_iter().map(|path| PytestTarget::NodeId(format!("{path}::{inside}"))).collect()
}

/// A JUnit file names `tests/test_a.py::TestK::test_m` as `tests.test_a.TestK.test_m`.
fn from_junit_name(dotted: &str, files: &ProjectFiles) -> Option<String> {
    dotted.match_indices('.').filter(|_| !dotted.contains("::")).find_map(|(at, _)| {
        let path = format!("{}.py", dotted[..at].replace('.', "/"));
        files.exists(&path).then(|| format!("{path}::{}", dotted[at + 1..].replace('.', "::")))
    })
}

/// The test files that define the first of `names` at their top, and the others inside something.
fn files_defining(names: &[&str], files: &ProjectFiles) -> Vec<String> {
    let defines = |text: &str| {
        let definitions = pattern!(r"(?m)^([ \t]*)(?:class|def|async def) (\w+)").captures_iter(text);
        let found: Vec<_> =
            definitions.map(|it| it.extract().1).map(|[indent, name]| (indent.is_empty(), name)).collect();
        names.iter().enumerate().all(|(depth, name)| found.contains(&(depth == 0, name)))
    };
    let paths = files.walk(|folder| file_name(folder) != "build").filter(|path| is_python_test_file(path));
    paths.take(FILES_READ).filter(|path| files.text(path).is_some_and(|text| defines(&text))).collect()
}

/// A `-k` expression that matches this path or node id.
fn keywords(id: &str) -> String {
    let (head, parameters) = id.split_at(id.find('[').unwrap_or(id.len()));
    let names = head.split("::").map(|name| file_name(name.trim_end_matches('/'))).chain([parameters]);
    // An expression can hold only these characters, so the rest of a name is matched in pieces.
    let pieces = names.flat_map(|name| pattern!(r"[\w:+.\[\]-]+").find_iter(name)).map(|piece| piece.as_str());
    let pieces: Vec<&str> = pieces.filter(|piece| !matches!(*piece, "and" | "or" | "not")).collect();
    if pieces.len() > 1 { format!("({})", pieces.join(" and ")) } else { pieces.concat() }
}

/// The positions of the paths that the command names as tests, and not as some option's value.
fn own_paths(words: &[String], files: &ProjectFiles) -> Vec<usize> {
    let takes_no_value =
        |word: &str| !word.starts_with('-') || word.contains('=') || pattern!("^-[qvxsl]+$|^-r.").is_match(word);
    let is_path = |&at: &usize| files.exists(&words[at]) && (at == 0 || takes_no_value(&words[at - 1]));
    (0..words.len()).filter(is_path).collect()
}

/// Discovery takes no names, only patterns for the dotted ones that it finds.
pub fn unittest(selection: &Selection) -> Option<Rewording> {
    let words = &selection.command.words;
    let discovers = words.iter().any(|word| word == "discover");
    let start = words.windows(2).find(|pair| matches!(&*pair[0], "-s" | "--start-directory")).map(|pair| &*pair[1]);
    let mut added = Vec::new();
    for pick in &selection.picks {
        let is_folder = selection.files.is_folder(pick.word);
        if pick.is_suite() && pick.word == "unittest" {
            return None;
        } else if selection.is_detected || pick.failure.is_some() || (discovers && !is_folder) {
            // In one word, so that no pattern can be read as an option.
            added.push(format!("-k{}", unittest_pattern(pick, start)));
        } else {
            added.push(pick.word.to_owned());
        }
    }
    Some(Rewording::adding(added))
}

fn unittest_pattern(pick: &Pick, start: Option<&str>) -> String {
    // unittest shows a failure as `test_a (module.Class.test_a)`, and we show a subtest as `module.Class.test_a (n=2)`.
    let word = match pick.word.split_once(' ') {
        Some((dotted, _)) if dotted.contains('.') => dotted,
        Some((_, rest)) => rest.strip_prefix('(').and_then(|rest| rest.split(')').next()).unwrap_or(pick.word),
        None => pick.word,
    };
    if pick.failure.is_some() && !pick.is_suite() {
        // With a star, a pattern must match to the name's end.
        return format!("*{}", word.replace('…', "*"));
    }
    let fixtures = [".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule"];
    let word = fixtures.iter().find_map(|fixture| word.strip_suffix(fixture)).unwrap_or(word);
    let (file, inside) = word.split_once("::").unwrap_or((word, ""));
    let file = file.trim_start_matches("./");
    let module = file.strip_suffix(".py").map_or(file.to_owned(), |module| format!("{module}."));
    let dotted = format!("{module}{}", inside.replace("::", ".")).replace('/', ".");
    let below_start =
        start.and_then(|folder| dotted.strip_prefix(folder)).filter(|rest| rest.is_empty() || rest.starts_with('.'));
    match below_start.map_or(&*dotted, |rest| rest.trim_start_matches('.')) {
        "" => "*".to_owned(),
        pattern => pattern.to_owned(),
    }
}
