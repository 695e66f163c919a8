//! The user's git name and email, and nothing else of their git settings.
//!
//! The files are read here and not by git, since the `git` on PATH could be one that a command has put there.

use std::fs;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::GitignoreBuilder;

use super::host::{trusted_text, variable};
use crate::sandbox::grants::{Grant, GrantTable};
use crate::sandbox::private_folder::PrivateFolder;

/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;

#[derive(Default)]
struct GitIdentity {
    name: Option<String>,
    email: Option<String>,
}

/// Gives the identity as git's system config. That has the lowest rank, so a test that sets its own is obeyed, which
/// it would not be with `GIT_AUTHOR_NAME` and the like.
pub fn add(grants: &mut GrantTable) -> Option<()> {
    let mut identity = GitIdentity::default();
    for file in config_files() {
        identity.read(grants, &file, 0);
    }
    let text = identity.as_config()?;
    let parent = PrivateFolder::parent();
    grants.trace(&parent)?;
    PrivateFolder::remove_abandoned(&parent);
    let folder = PrivateFolder::new(&parent).ok()?;
    let file = folder.path().join("gitconfig");
    fs::write(&file, text).ok()?;
    grants.grant(&file, Grant::Read)?;
    grants.variables.extend([("GIT_CONFIG_SYSTEM", file.into()), ("GIT_CONFIG_NOSYSTEM", "0".to_owned())]);
    grants.made_folders.push(Arc::new(folder));
    Some(())
}

/// In git's order, where a later file wins.
fn config_files() -> Vec<Utf8PathBuf> {
    let in_home = |name: &str| Some(variable("HOME")?.join(name));
    let mut files = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
    if let Some(file) = variable("GIT_CONFIG_GLOBAL") {
        files.push(file);
    } else {
        files.extend(variable("XDG_CONFIG_HOME").or_else(|| in_home(".config")).map(|it| it.join("git/config")));
        files.extend(in_home(".gitconfig"));
    }
    files
}

impl GitIdentity {
    fn read(&mut self, grants: &GrantTable, file: &Utf8Path, depth: usize) {
        let Some(text) = trusted_text(grants, file).filter(|_| depth <= MAX_INCLUDE_DEPTH) else { return };
        for (section, key, value) in settings(&text) {
            let (kind, condition) = section.split_once(' ').unwrap_or((&section, ""));
            let is_included = match (kind.to_ascii_lowercase().as_str(), key.as_str()) {
                ("user", "name") if condition.is_empty() => {
                    self.name = Some(value);
                    continue;
                }
                ("user", "email") if condition.is_empty() => {
                    self.email = Some(value);
                    continue;
                }
                ("include", "path") => true,
                ("includeif", "path") => holds_for(condition, grants.workspace()),
                _ => false,
            };
            if is_included {
                self.read(grants, &file.with_file_name(with_home(&value)), depth + 1);
            }
        }
    }

    fn as_config(&self) -> Option<String> {
        let line = |key: &str, value: &Option<String>| {
            let escaped = value.as_ref()?.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            Some(format!("\t{key} = \"{escaped}\"\n"))
        };
        let lines: String = [line("name", &self.name), line("email", &self.email)].into_iter().flatten().collect();
        (!lines.is_empty()).then(|| format!("[user]\n{lines}"))
    }
}

fn with_home(path: &str) -> Utf8PathBuf {
    path.strip_prefix("~/").and_then(|rest| Some(variable("HOME")?.join(rest))).unwrap_or_else(|| path.into())
}

/// Whether a condition such as `"gitdir:~/work/"` holds. Conditions of other kinds never do.
fn holds_for(condition: &str, workspace: &Utf8Path) -> bool {
    let Some((kind @ ("gitdir" | "gitdir/i"), glob)) = condition.trim().trim_matches('"').split_once(':') else {
        return false;
    };
    let glob = with_home(glob);
    let glob = if glob.is_absolute() { glob.into_string() } else { format!("**/{glob}") };
    let mut rules = GitignoreBuilder::new("/");
    let added = rules.case_insensitive(kind == "gitdir/i").and_then(|rules| rules.add_line(None, &glob));
    let rules = added.and_then(|rules| rules.build());
    rules.is_ok_and(|rules| rules.matched_path_or_any_parents(workspace.join(".git"), true).is_ignore())
}

/// Each section, lower-case key and value of a git config.
fn settings(text: &str) -> Vec<(String, String, String)> {
    let text = text.replace("\r\n", "\n").replace("\\\n", "");
    let (mut section, mut settings) = ("", Vec::new());
    for mut line in text.lines().map(str::trim) {
        if let Some((heading, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (section, line) = (heading.trim(), rest);
        }
        if let Some((key, value)) = line.split_once('=') {
            settings.push((section.to_owned(), key.trim().to_ascii_lowercase(), unquoted(value)));
        }
    }
    settings
}

fn unquoted(written: &str) -> String {
    let (mut value, mut is_quoted, mut letters) = (String::new(), false, written.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => value.extend(letters.next().map(|next| if matches!(next, 'n' | 't') { ' ' } else { next })),
            _ => value.push(letter),
        }
    }
    value.trim().to_owned()
}
