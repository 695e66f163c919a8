//! When a failure looks like the sandbox's doing, names the setting that would allow it.

use camino::Utf8Path;

use crate::sandbox::{EffectiveMode, Grant, GrantTable};
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const MAX_HINTS: usize = 2;
/// Cargo names a path this many lines before it says what went wrong with it.
const LEAD_LINES: usize = 3;
const NO_NETWORK: [&str; 14] = [
    "network is unreachable",
    "temporary failure in name resolution",
    "name or service not known",
    "could not resolve host",
    "couldn't resolve host",
    "address family not supported",
    "connection refused",
    "eai_again",
    "enetunreach",
    "econnrefused",
    "enotcached",
    "--offline was specified",
    "offline mode (--offline)",
    "goproxy=off",
];
const NO_WRITE: [&str; 5] = ["read-only file system", "erofs", "resource busy", "ebusy", "invalid cross-device link"];
const DENIED: [&str; 2] = ["permission denied", "eacces"];
const MISSING: [&str; 5] = ["no such file", "enoent", "not found", "cannot find", "does not exist"];

const TOP_FOLDERS: [&str; 14] =
    ["home", "root", "opt", "srv", "var", "etc", "usr", "mnt", "media", "data", "run", "snap", "work", "workspace"];

pub struct HintContext<'a> {
    pub mode: EffectiveMode,
    pub command: &'a str,
    pub network: bool,
    pub read_only: bool,
    pub workspace: &'a Utf8Path,
    pub grants: &'a GrantTable,
    pub hidden: &'a [RelPath],
}

impl HintContext<'_> {
    /// Judges by the text alone. Looking at the host would tell a model which files exist there.
    pub fn hints(&self, log: &str) -> Vec<String> {
        let mut hints: Vec<(Topic, String)> = Vec::new();
        let lines: Vec<&str> = log.lines().collect();
        let lead = |number: usize| &lines[number.saturating_sub(LEAD_LINES)..number];
        for hint in lines.iter().enumerate().filter_map(|(number, line)| self.hint(line, lead(number))) {
            if hints.len() < MAX_HINTS && hints.iter().all(|(topic, _)| *topic != hint.0) {
                hints.push(hint);
            }
        }
        hints.into_iter().map(|(_, text)| text).collect()
    }

    fn hint(&self, line: &str, lead: &[&str]) -> Option<(Topic, String)> {
        let lower = line.to_ascii_lowercase();
        let shows = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let has_mounts = self.mode == EffectiveMode::Namespaces;
        let unseen = || (shows(&MISSING) || shows(&DENIED)).then(|| self.unseen_path(line)).flatten();
        if !self.network && shows(&NO_NETWORK) {
            let loopback = if has_mounts { "but for its own loopback" } else { "not even loopback" };
            let remedy = format!("the user can set `network = true` under [commands.{}]", self.command);
            Some((Topic::Network, format!("The sandbox gives this command no network, {loopback}; {remedy}.")))
        } else if shows(if has_mounts { &NO_WRITE } else { &DENIED }) {
            Some((Topic::Write, self.write_hint(line, lead)))
        } else if has_mounts && shows(&["no space left"]) {
            let remedy = "the user can raise `memory_mb` under [sandbox]";
            Some((Topic::Space, format!("The sandbox keeps /tmp and HOME in memory; {remedy}.")))
        } else if let Some(path) = unseen() {
            let remedy = "the user can add it to `read` under [sandbox]";
            Some((Topic::Read, format!("The sandbox does not show {path}; {remedy}.")))
        } else {
            let path = self.hidden.iter().find(|path| words(line).any(|word| is_mention(word, path)))?;
            let path = clipped(&path.to_string(), 150);
            let remedy = "the user can make an exception with `!` in `hide` under [files]";
            Some((Topic::Hidden, format!("{path} is hidden, so commands see it empty; {remedy}.")))
        }
    }

    fn write_hint(&self, line: &str, lead: &[&str]) -> String {
        let is_cause = lead.last().is_some_and(|before| before.trim() == "Caused by:");
        let named = lead.first().filter(|_| is_cause).unwrap_or(&line);
        let outside = absolute_paths(named).find(|path| !path.starts_with(self.workspace));
        let outside = outside.map(|path| clipped(path.as_str(), 150));
        match (outside, self.mode) {
            (None, _) if self.read_only => "Under --read-only, commands cannot change the workspace.".to_owned(),
            (None, EffectiveMode::Namespaces) => {
                "The sandbox keeps commands from changing .git, and whatever --write, or \
                `write`, `protect`, `ask` or `hide` under [files], rules out; only the user can alter those."
                    .to_owned()
            }
            (Some(path), EffectiveMode::Namespaces) => {
                format!("The sandbox keeps {path} from changing; the user can add it to `write` under [sandbox].")
            }
            (path, _) => {
                let path = path.as_deref().unwrap_or("a path, a terminal or /dev/shm");
                format!("The sandbox may have refused {path}; the user can add to `read` or `write` under [sandbox].")
            }
        }
    }

    fn unseen_path(&self, line: &str) -> Option<String> {
        let is_unseen = |path: &&Utf8Path| {
            let is_granted = matches!(
                self.grants.grant_at(path),
                Some(Grant::Read | Grant::Overlay | Grant::Write | Grant::Link(_))
            );
            // Anything else is more likely a URL's path.
            let is_on_disk = path.iter().nth(1).is_some_and(|top| TOP_FOLDERS.contains(&top));
            is_on_disk && !is_granted && !path.starts_with(self.workspace)
        };
        absolute_paths(line).find(is_unseen).map(|path| clipped(path.as_str(), 150))
    }
}

#[derive(PartialEq)]
enum Topic {
    Network,
    Write,
    Space,
    Read,
    Hidden,
}

fn is_mention(word: &str, path: &RelPath) -> bool {
    Utf8Path::new(word).ancestors().any(|above| above.ends_with(path.as_str()))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| letter.is_whitespace() || "'\"`‘’()[]<>:,;".contains(letter))
}

/// With two names at least, since `/health` is more likely a URL's path.
fn absolute_paths(line: &str) -> impl Iterator<Item = &Utf8Path> {
    let paths = words(line).filter(|word| word.starts_with('/') && !word.starts_with("//")).map(Utf8Path::new);
    paths.filter(|path| path.iter().count() > 2)
}
