//! From the operator's globs to the rules that are enforced and stored. Each holds as meant, or is refused.

use camino::Utf8PathBuf;
use regex::Captures;

use super::braces::trimmed;
use super::doubts::{check_start, check_syntax, escaped, literal_start};
use super::list::{BadGlob, Globs, stored_line};
use super::normalise::{Reach, alternatives, from_root, names, normalise, split_sign};
use super::site::Site;
use crate::text::pattern;

/// What a list does to the paths that it matches. A `!` rule in it does the opposite.
#[derive(Clone, Copy, PartialEq)]
pub enum RuleKind {
    Grants,
    Forbids,
}

/// The result depends on nothing outside it, so a journal can store it, and `Globs::new` takes it.
pub fn read_rules(written: &[String], kind: RuleKind, site: &dyn Site) -> Result<Vec<String>, BadGlob> {
    let mut rules = Vec::new();
    for glob in written {
        let lines = read_rule(glob, kind, site).map_err(|cause| BadGlob::new(glob, cause))?;
        // Messages quote a rule, so it keeps its spelling where that does no harm.
        let is_plain = stored_line(glob).is_ok_and(|line| lines == [line]);
        rules.extend(if is_plain { vec![glob.clone()] } else { lines });
    }
    Globs::new(&rules)?;
    if kind == RuleKind::Grants { with_exceptions_in_force(rules) } else { Ok(rules) }
}

fn read_rule(written: &str, kind: RuleKind, site: &dyn Site) -> Result<Vec<String>, String> {
    let (sign, glob) = split_sign(written);
    let glob = trimmed(glob);
    let forbids = (kind == RuleKind::Forbids) == sign.is_empty();
    let reach = if forbids { Reach::Wide } else { Reach::Narrow };
    let inside = from_root(glob, site.spellings());
    // `!(a)` is an extended glob, not an exception for `(a)`, unless there is a folder of that name.
    let is_extended = !sign.is_empty() && glob.starts_with('(') && !names(glob).take(1).any(|name| site.holds(name));
    check_syntax(inside.as_deref().unwrap_or(if is_extended { written } else { glob }), site)?;

    let mut lines = Vec::new();
    for alternative in alternatives(glob, site.spellings(), reach)? {
        let alternative = with_real_start(alternative, site)?;
        check_start(&alternative, forbids, site)?;
        // A `!` that is left is part of a name.
        let escape = if alternative.starts_with('!') { "\\" } else { "" };
        lines.extend(normalise(&format!("{sign}{escape}{alternative}"), site.spellings(), reach)?);
    }
    let literal: Vec<_> = lines.iter().filter(|_| forbids).filter_map(|line| with_literal_brackets(line)).collect();
    lines.extend(literal);
    // A grant never follows a symlink, or whoever may make one could widen it.
    let targets: Vec<_> = lines.iter().filter(|_| forbids).filter_map(|line| past_symlinks(line, site)).collect();
    lines.extend(targets);
    Ok(lines)
}

/// Spells out `~`, and any symlink outside the workspace through which an absolute glob enters it.
fn with_real_start(glob: String, site: &dyn Site) -> Result<String, String> {
    let is_from_home = glob.starts_with("~/");
    // Never settled by what the workspace holds, or a new folder could change a rule's meaning at the next start.
    let unless_held = |start: &str, meant: String| match site.holds(start) {
        true => Err(format!(
            "it could mean a way into the workspace (write it from there), or its own folder {start}/ (write `./{}`)",
            glob.trim_start_matches('/')
        )),
        false => Ok(meant),
    };
    let absolute = match site.home() {
        Some(home) if is_from_home => format!("{home}{}", &glob[1..]),
        _ => glob.clone(),
    };
    if from_root(&absolute, site.spellings()).is_some() {
        return if is_from_home { unless_held("~", absolute) } else { Ok(absolute) };
    }
    let mut path = Utf8PathBuf::from("/");
    let start = if absolute.starts_with('/') { literal_start(&absolute) } else { Vec::new() };
    for (index, name) in start.iter().enumerate() {
        path.push(name);
        let Some(real) = site.on_machine(&path) else { break };
        if let Ok(below) = real.strip_prefix(&site.spellings()[0]) {
            let way = if is_from_home { "~".to_owned() } else { start[..=index].join("/") };
            return unless_held(&way, format!("./{}", with_start(&absolute, index + 1, below.as_str())));
        }
    }
    if is_from_home {
        let workspace = &site.spellings()[0];
        return Err(format!(
            "it could mean a path in the home folder, which is not in the workspace {workspace} (write it from \
             there), or a folder named ~ (write `./{glob}`)"
        ));
    }
    Ok(glob)
}

/// Web frameworks name folders like `[id]`. A rule that forbids holds for that reading too.
fn with_literal_brackets(line: &str) -> Option<String> {
    let (sign, glob) = split_sign(line);
    if !glob.contains('[') {
        return None;
    }
    let bracketed = pattern!(r"(^|[/{,])(\[+[\w.-]+\]+)");
    let literal = bracketed.replace_all(glob, |found: &Captures| format!("{}{}", &found[1], escaped(&found[2])));
    (literal != glob).then(|| format!("{sign}{literal}"))
}

/// The same rule for the place where its path really leads, if that is elsewhere in the workspace.
fn past_symlinks(line: &str, site: &dyn Site) -> Option<String> {
    let (sign, glob) = split_sign(line);
    let start = literal_start(glob);
    let lead = |count: usize| Some((count, site.in_workspace(&start[..count].join("/"))?));
    let (count, real) = (1..=start.len()).rev().find_map(lead)?;
    let is_elsewhere = !real.is_root() && real.as_str() != start[..count].join("/");
    is_elsewhere.then(|| format!("{sign}/{}", with_start(glob, count, real.as_str())))
}

/// `glob` with `path` in place of its first `count` names.
fn with_start(glob: &str, count: usize, path: &str) -> String {
    let path = escaped(path);
    let all: Vec<_> = names(&path).chain(names(glob).skip(count)).collect();
    all.join("/") + if glob.ends_with('/') && !all.is_empty() { "/" } else { "" }
}

/// The last rule that matches wins, so an exception before the rule that it limits would do nothing. It goes last.
fn with_exceptions_in_force(rules: Vec<String>) -> Result<Vec<String>, BadGlob> {
    let Some(first_grant) = rules.iter().position(|rule| !rule.starts_with('!')) else {
        let cause = "with exceptions alone, it could mean everything else (put `*` before it), or nothing (write `[]`)";
        return rules.first().map_or(Ok(Vec::new()), |rule| Err(BadGlob::new(rule, cause)));
    };
    let all = Globs::new(&rules)?;
    let is_overruled = |glob: &str| {
        // A path that the exception matches, and that no rule names by chance.
        let path = names(glob).collect::<Vec<_>>().join("/").replace(['*', '?'], "\u{1}");
        let (Ok(path), Ok(alone)) = (path.parse(), Globs::new(&[glob.to_owned()])) else { return false };
        alone.covering(&path, true).is_some() && all.grants(&path, true)
    };
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for (index, rule) in rules.into_iter().enumerate() {
        let is_idle = rule.strip_prefix('!').is_some_and(|glob| index < first_grant || is_overruled(glob));
        // A path that is named outright is an exception to the exceptions before it.
        let is_named =
            !moved.is_empty() && !rule.starts_with('!') && literal_start(&rule).len() == names(&rule).count();
        if is_idle || is_named { moved.push(rule) } else { kept.push(rule) }
    }
    kept.extend(moved);
    Ok(kept)
}
