//! Rules that can be read in two ways. To guess could leave a path open, so each is refused with both readings.

use camino::Utf8Path;

use super::braces::active_characters;
use super::list::Globs;
use super::normalise::{from_root, names};
use super::site::Site;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// The names that a glob starts with, up to its first wildcard or escape.
pub fn literal_start(glob: &str) -> Vec<&str> {
    names(glob).take_while(|name| !name.contains(WILDCARDS) && !name.contains('\\')).collect()
}

/// A glob that matches just this path.
pub fn escaped(path: &str) -> String {
    let needs_escape = |character: char| "*?[]{}\\,|".contains(character);
    path.chars().flat_map(|character| needs_escape(character).then_some('\\').into_iter().chain([character])).collect()
}

/// For an unsigned glob, whole, from the workspace root.
pub fn check_syntax(glob: &str, site: &dyn Site) -> Result<(), String> {
    let checks = [quoted, url_or_comment, other_language, backslashes, several_globs, name_with_brackets];
    checks.iter().find_map(|check| check(glob, site)).map_or(Ok(()), Err)
}

/// For one alternative of an unsigned glob, as it was spelled.
pub fn check_start(glob: &str, forbids: bool, site: &dyn Site) -> Result<(), String> {
    let doubt = match from_root(glob, site.spellings()) {
        Some(inside) => repeats_the_workspace(glob, &inside, site),
        None if names(glob).next().is_none_or(|first| site.holds(first)) => None,
        None if glob.starts_with('/') => elsewhere(glob, site),
        None => from_outside(glob, forbids, site),
    };
    doubt.map_or(Ok(()), Err)
}

fn either(first: impl AsRef<str>, second: impl AsRef<str>) -> Option<String> {
    Some(format!("it could mean {}, or {}", first.as_ref(), second.as_ref()))
}

fn quoted(glob: &str, _: &dyn Site) -> Option<String> {
    let inner = ['\'', '"'].iter().find_map(|&quote| glob.strip_prefix(quote)?.strip_suffix(quote))?;
    either(format!("`{inner}` (leave out the quotes)"), format!("a name with quotes (write `\\{glob}`)"))
}

fn url_or_comment(glob: &str, site: &dyn Site) -> Option<String> {
    if let Some(path) = glob.strip_prefix("file://") {
        return either(format!("a path (write `{path}`)"), format!("a folder named file: (write `./{glob}`)"));
    }
    let (rule, comment) = glob.split_once(" # ").filter(|_| !site.holds(glob))?;
    either(format!("`{rule}` (leave out the comment)"), format!("one path (write `{rule} \\# {comment}`)"))
}

fn other_language(glob: &str, _: &dyn Site) -> Option<String> {
    let has_bar = active_characters(glob).any(|(_, character, _)| character == '|');
    let is_negation = |(at, character, depth): (usize, char, usize)| {
        character == '!' && (glob[at..].starts_with("!(") || depth > 0 && glob[..at].trim_end().ends_with(['{', ',']))
    };
    let is_regex = glob.starts_with('^') || (glob.starts_with(".*") && glob.ends_with('$'));
    let is_extended = names(glob).any(|name| ["@(", "+("].iter().any(|start| name.starts_with(start)));
    if !has_bar && !is_regex && !is_extended && !active_characters(glob).any(is_negation) {
        return None;
    }
    either(
        "a regex or an extended glob (write alternatives as `{a,b}`, and an exception as a `!` rule of its own)",
        "a name with `^`, `|` or `!` (put a backslash before that)",
    )
}

fn backslashes(glob: &str, site: &dyn Site) -> Option<String> {
    let parts_folders = |at: usize| match glob[at + 1..].chars().next() {
        Some('*') => at > 0 && !glob[..at].ends_with('/'),
        Some('.') => at > 0 && site.holds(&glob[..at]),
        next => next.is_none_or(|next| next.is_alphanumeric() || next == '_'),
    };
    active_characters(glob).find(|&(at, character, _)| character == '\\' && parts_folders(at))?;
    either(
        format!("folders (write `{}`)", glob.replace('\\', "/")),
        "an escaped character (put that in brackets, as in `[*]`)",
    )
}

fn several_globs(glob: &str, site: &dyn Site) -> Option<String> {
    let is_glob = |part: &str| part.contains(WILDCARDS) || site.holds(part.trim());
    let is_list = |&(at, character, depth): &(usize, char, usize)| {
        let (before, after) = (&glob[..at], &glob[at + character.len_utf8()..]);
        let name_end = at + glob[at..].find('/').unwrap_or(glob.len() - at);
        let separates = match character {
            '\n' => true,
            ',' | ';' => is_glob(after) || after.contains(['/', '.', ' ']),
            ' ' => {
                // In `**/my docs/*.md`, the space is inside a plain name.
                let last_name = before.rsplit('/').next().unwrap_or_default();
                let ends_a_glob = last_name.contains(WILDCARDS) || before.ends_with('/') || site.holds(before.trim());
                let looks_whole = |part: &str| part.contains('*') && part.contains(['.', '/']);
                ends_a_glob
                    && ((is_glob(after) || before.ends_with('/')) && !after.starts_with('*')
                        || looks_whole(before) && looks_whole(after))
            }
            _ => false,
        };
        depth == 0 && separates && !site.holds(&glob[..name_end])
    };
    let (at, ..) = active_characters(glob).find(is_list)?;
    let (before, after) = (&glob[..at], &glob[at + 1..]);
    either(
        format!("`{before}` and `{}` (give each as a rule of its own)", after.trim()),
        format!("one path (write `{before}\\{}`)", &glob[at..]),
    )
}

/// Such as `app/[id]/page.tsx`, which as a glob does not match the file of that name.
fn name_with_brackets(glob: &str, site: &dyn Site) -> Option<String> {
    let (at, ..) = active_characters(glob).find(|(_, character, _)| matches!(character, '[' | '{'))?;
    let (path, rest) = glob.split_at(at + glob[at..].find('/').unwrap_or(glob.len() - at));
    // What is plainly a glob stays one, or a model could stop the next start by making a file of that name.
    let starts_a_name = at == 0 || glob[..at].ends_with('/');
    if !starts_a_name || path.contains(['*', '?', ',']) || !site.holds(path.trim_start_matches('/')) {
        return None;
    }
    either(
        format!("the path of that name (write `{}{rest}`)", escaped(path)),
        "a choice of characters or names (give each as a rule of its own)",
    )
}

/// Such as `/app/**` in a workspace at `/app` that holds `app/`.
fn repeats_the_workspace(glob: &str, inside: &str, site: &dyn Site) -> Option<String> {
    let root: Vec<_> = names(glob).take(names(glob).count() - names(inside).count()).collect();
    let (root, start) = (root.join("/"), literal_start(inside).join("/"));
    let only_absolute_fits = !start.is_empty() && site.holds(&start) && !site.holds(&format!("{root}/{start}"));
    if root.is_empty() || !site.holds(&root) || only_absolute_fits {
        return None;
    }
    either(
        format!("an absolute path (write `{inside}`)"),
        format!("the workspace's own folder {root}/ (write `.{glob}`)"),
    )
}

/// An absolute path that does not spell the workspace, and whose first name the workspace lacks.
fn elsewhere(glob: &str, site: &dyn Site) -> Option<String> {
    let start = literal_start(glob);
    let is_real = start.len() >= 2 && site.on_machine(Utf8Path::new(&format!("/{}/{}", start[0], start[1]))).is_some();
    let may_enter = !start.is_empty() && site.spellings().iter().any(|root| leads_into(glob, root));
    if !is_real && !may_enter {
        return None;
    }
    either(
        format!(
            "an absolute path, which does not start with the workspace {} (write it from there)",
            site.spellings()[0]
        ),
        format!("a path in the workspace that does not exist yet (write `.{glob}`)"),
    )
}

/// Whether the wildcards of an absolute glob could stand for the path of `root`, with something left for inside it.
fn leads_into(glob: &str, root: &Utf8Path) -> bool {
    let mut patterns = names(glob);
    for name in names(root.as_str()) {
        let fits = |pattern: &str| {
            let (globs, name) = (Globs::new(&[format!("/{pattern}")]).ok()?, name.parse().ok()?);
            globs.covering(&name, true).map(drop)
        };
        match patterns.next() {
            Some("**") => break,
            Some(pattern) if fits(pattern).is_some() => {}
            _ => return false,
        }
    }
    patterns.next().is_some()
}

/// A relative glob that seems to start somewhere else, and whose first name the workspace lacks.
fn from_outside(glob: &str, forbids: bool, site: &dyn Site) -> Option<String> {
    let (first, rest) = glob.trim_start_matches("./").split_once('/')?;
    let is_variable = first.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
    });
    if is_variable && !glob.starts_with("./") {
        return either(
            "a variable, which is not expanded here (write the path)",
            format!("a folder (write `./{glob}`)"),
        );
    }
    let root = site.spellings().iter().find(|root| root.file_name() == Some(first))?;
    // With nothing to go by, a grant may well be for a folder that is yet to be made.
    if !literal_start(rest).first().map_or(forbids, |name| site.holds(name)) {
        return None;
    }
    either(
        format!("a path from above the workspace {root} (write `./{rest}`)"),
        format!("a folder {first}/ in it that does not exist yet (write `/{first}/{rest}`)"),
    )
}
