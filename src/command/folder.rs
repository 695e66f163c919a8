//! A command's working folder. A model names every path from the workspace root, and the command from its own folder.

use regex::Captures;

use super::invocation::Invocation;
use crate::jail::{FileKind, FinalLink, Jail};
use crate::policy::{FileRules, check_visible};
use crate::settings::commands::{NamedCommand, TEST};
use crate::text::pattern;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::Reply;

/// Where the command starts, free of symlinks. Ask only when it is about to run: a command that it needs may make it.
pub fn starting_folder(jail: &Jail, rules: &FileRules, invocation: &Invocation) -> Result<RelPath> {
    let (cwd, name) = (&invocation.command.cwd, &invocation.name);
    if cwd.is_root() {
        return Ok(RelPath::root());
    }
    let found = jail.resolve(cwd.as_str(), FinalLink::Follow)?;
    found.aliases.iter().chain([&found.path]).try_for_each(|path| check_visible(rules, path, true))?;
    if found.stat.is_some_and(|stat| stat.kind == FileKind::Folder) {
        return Ok(found.path);
    }
    let advice = format!("Make it, or ask the user to change `cwd` under [commands.{name}]");
    Err(Failure::new(Code::NoCommand, format!("`{name}` runs in {cwd}, but there is no such folder. {advice}.")))
}

/// The words that a model added, as the command needs them. The test command's planner does this for `select`.
pub fn words_for_command(
    jail: &Jail,
    rules: &FileRules,
    name: &str,
    command: &NamedCommand,
    words: &[String],
) -> Vec<String> {
    if name == TEST || command.cwd.is_root() {
        return words.to_vec();
    }
    let folder = CommandFolder { jail, rules, path: &command.cwd };
    words.iter().map(|word| folder.word_for_command(word)).collect()
}

/// Rewords what a named command printed. The tests' verdict has its own paths, and `exec` shows its output as it is.
pub fn show_from_root(reply: &mut Reply, jail: &Jail, rules: &FileRules, invocation: &Invocation, max_output: usize) {
    let path = &invocation.command.cwd;
    if !path.is_root() && invocation.name != TEST && !invocation.is_exec() {
        let output = CommandFolder { jail, rules, path }.output_from_root(&reply.output);
        reply.output = without_middle(&output, max_output);
    }
}

/// Longer paths can take a reply past its cap. Both of its ends matter more than what lies between.
fn without_middle(text: &str, bytes: usize) -> String {
    const GAP: &str = "[… lines left out …]\n";
    if text.len() <= bytes {
        return text.to_owned();
    }
    let half = bytes.saturating_sub(GAP.len()) / 2;
    let line_starts = || text.match_indices('\n').map(|(at, _)| at + 1);
    let head = line_starts().take_while(|&at| at <= half).last().unwrap_or(0);
    let tail = line_starts().find(|&at| text.len() - at <= half).unwrap_or(text.len());
    [&text[..head], GAP, &text[tail..]].concat()
}

struct CommandFolder<'a> {
    jail: &'a Jail,
    rules: &'a FileRules,
    path: &'a RelPath,
}

impl CommandFolder<'_> {
    /// `word` as the command needs it, if it is a path or a test's name from the root. A word with no `/`
    /// or `.` may be anything, so it stays.
    fn word_for_command(&self, word: &str) -> String {
        let (path, _) = word.split_once("::").unwrap_or((word, ""));
        let is_from_root = path.contains(['/', '.'])
            && !path.starts_with('/')
            && self.find(path).is_some_and(|(found, _)| !found.is_root());
        if !is_from_root {
            return word.to_owned();
        }
        match word.trim_start_matches("./").strip_prefix(&format!("{}/", self.path.as_str())) {
            Some(rest) if rest.starts_with(char::is_alphanumeric) => rest.to_owned(),
            // It must not turn into an option, or into an absolute path.
            Some(rest) => format!("./{rest}"),
            None => "../".repeat(self.path.names().count()) + word,
        }
    }

    /// `output` with its files named from the root. A bare name with no line number stays, since it may be any word,
    /// and so does the name of a test.
    fn output_from_root(&self, output: &str) -> String {
        let from_root = |found: &Captures| {
            let (path, after) = (&found[1], found.get(2).map_or("", |after| after.as_str()));
            let is_path = if after.is_empty() { path.contains('/') } else { after != "::" };
            let moved = is_path.then(|| self.file_from_root(path)).flatten();
            format!("{}{after}", moved.as_ref().map_or(path, RelPath::as_str))
        };
        // A word that could be a path, and what follows if that is a line number or the rest of a test's name.
        pattern!(r#"([\w.@+/~-]*\w)(::|[:(][0-9]|", line [0-9])?"#).replace_all(output, from_root).into_owned()
    }

    fn file_from_root(&self, path: &str) -> Option<RelPath> {
        let (found, kind) = self.find(&format!("{}/{path}", self.path.as_str()))?;
        (kind != FileKind::Folder && !path.starts_with('/')).then_some(found)
    }

    fn find(&self, path: &str) -> Option<(RelPath, FileKind)> {
        let found = self.jail.resolve(path, FinalLink::Keep).ok()?;
        let kind = found.stat?.kind;
        // Otherwise the rewording would tell which hidden names exist.
        found
            .aliases
            .iter()
            .chain([&found.path])
            .try_for_each(|it| check_visible(self.rules, it, kind == FileKind::Folder))
            .ok()?;
        Some((found.path, kind))
    }
}
