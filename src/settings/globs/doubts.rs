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
    let checks = [quoted, other_language, backslashes, several_globs, name_with_brackets];
    checks.iter().find_map(|check| check(glob, site)).map_or(Ok(()), Err)
}

/// For one alternative of an unsigned glob, as it was spelled.
pub fn check_start(glob: &str, site: &dyn Site) -> Result<(), String> {
    let doubt = match from_root(glob, site.spellings()) {
        Some(inside) => repeats_the_workspace(glob, &inside, site),
        None if names(glob).next().is_none_or(|first| site.holds(first)) => None,
        None if glob.starts_with('/') => elsewhere(glob, site),
        None => from_outside(glob, site),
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

fn other_language(glob: &str, _: &dyn Site) -> Option<String> {
    let has_bar = active_characters(glob).any(|(_, character, _)| character == '|');
    let is_negation = |(at, character, depth): (usize, char, usize)| {
        character == '!' && (glob[at..].starts_with("!(") || depth > 0 && glob[..at].trim_end().ends_with(['{', ',']))
    };
    if !has_bar && !glob.starts_with('^') && !active_characters(glob).any(is_negation) {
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
                is_glob(before) && is_glob(after) && !before.ends_with('/') && !after.starts_with('*')
                    || [before, after].iter().all(|part| part.contains('*') && part.contains(['.', '/']))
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
    if !site.holds(path.trim_start_matches('/')) {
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
fn from_outside(glob: &str, site: &dyn Site) -> Option<String> {
    let (first, rest) = glob.trim_start_matches("./").split_once('/')?;
    let is_variable = matches!(first, "$HOME" | "$PWD") || first.starts_with("${") || first.starts_with("$(");
    if is_variable && !glob.starts_with("./") {
        return either(
            "a variable, which is not expanded here (write the path)",
            format!("a folder (write `./{glob}`)"),
        );
    }
    let root = site.spellings().iter().find(|root| root.file_name() == Some(first))?;
    literal_start(rest).first().filter(|name| site.holds(name))?;
    either(
        format!("a path from above the workspace {root} (write `./{rest}`)"),
        format!("a folder {first}/ in it that does not exist yet (write `/{first}/{rest}`)"),
    )
}
