//! Hints for a log that shows a refusal: of the network, a write, a read, or more space.

use camino::Utf8Path;

use super::HintContext;
use super::evidence::words;
use crate::sandbox::{EffectiveMode, Grant};
use crate::settings::commands::NamedCommand;
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

/// Cargo names a path this many lines before it says what went wrong with it.
const LEAD_LINES: usize = 3;
const NO_NETWORK: [&str; 21] = [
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
    "network connectivity is disabled",
    "network was disabled",
    "network access disabled",
    "blocked because of your configuration settings",
    "err_pnpm_no_offline",
    "unknownhostexception",
    "in offline mode",
];
const NO_WRITE: [&str; 5] = ["read-only file system", "erofs", "resource busy", "ebusy", "invalid cross-device link"];
const NO_SPACE: [&str; 2] = ["no space left", "disk quota exceeded"];
const DENIED: [&str; 2] = ["permission denied", "eacces"];
const MISSING: [&str; 6] = ["doesn't exist", "no such file", "enoent", "not found", "cannot find", "does not exist"];

const TOP_FOLDERS: [&str; 14] =
    ["home", "root", "opt", "srv", "var", "etc", "usr", "mnt", "media", "data", "run", "snap", "work", "workspace"];

/// A disk with less room than this may be what filled up, even if the command has since removed its files.
const LOW_DISK_BYTES: u64 = 1024 * MIB as u64;
const LOW_DISK_FILES: u64 = 1000;

impl HintContext<'_> {
    /// Judges paths by the text alone. Looking at the host would tell a model which files exist there.
    pub(super) fn refusals(&self) -> Vec<String> {
        let mut hints: Vec<(Topic, String)> = Vec::new();
        let lines: Vec<&str> = self.run.log.lines().collect();
        let lead = |number: usize| &lines[number.saturating_sub(LEAD_LINES)..number];
        for hint in lines.iter().enumerate().filter_map(|(number, line)| self.refusal(line, lead(number))) {
            if hints.iter().all(|(topic, _)| *topic != hint.0) {
                hints.push(hint);
            }
        }
        hints.into_iter().map(|(_, text)| text).collect()
    }

    fn workspace(&self) -> &Utf8Path {
        self.commands.jail.location()
    }

    fn refusal(&self, line: &str, lead: &[&str]) -> Option<(Topic, String)> {
        let lower = line.to_ascii_lowercase();
        let shows = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let has_mounts = self.run.mode == EffectiveMode::Namespaces;
        if !self.command().has_network() && shows(&NO_NETWORK) {
            Some((Topic::Network, self.network_hint()))
        } else if shows(if has_mounts { &NO_WRITE } else { &DENIED }) {
            Some((Topic::Write, self.write_hint(line, lead)))
        } else if shows(&NO_SPACE) {
            Some((Topic::Space, self.space_hint(line, shows(&["quota"]))?))
        } else {
            let path = (shows(&MISSING) || shows(&DENIED)).then(|| self.unseen_path(line))??;
            let remedy = "the user can add it to `read` under [sandbox]";
            Some((Topic::Read, format!("The sandbox does not show {path}; {remedy}.")))
        }
    }

    fn network_hint(&self) -> String {
        let has_loopback = self.run.mode == EffectiveMode::Namespaces;
        let loopback = if has_loopback { "but for its own loopback" } else { "not even loopback" };
        let setting = match self.table() {
            Some(table) => format!("the user can set `network = true` under {table}"),
            None => "the user can name a command with `network = true`".to_owned(),
        };
        let command =
            self.other_commands(NamedCommand::has_network).map(|names| format!("`run` {names}, which has it, or "));
        format!("The sandbox gives this command no network, {loopback}; {}{setting}.", command.unwrap_or_default())
    }

    fn space_hint(&self, line: &str, is_quota: bool) -> Option<String> {
        let has_mounts = self.run.mode == EffectiveMode::Namespaces;
        let disk = |place: &str| format!("The disk that holds {place} seems to be full; ask the user to make room.");
        let path = absolute_paths(line).next();
        let outside = path.filter(|path| !path.starts_with(self.workspace()));
        match outside.map(|path| (path, self.commands.sandbox.grants().grant_at(path))) {
            Some((path, Some(Grant::Write))) => return Some(disk(&clipped(path.as_str(), 150))),
            Some((_, Some(Grant::Private | Grant::Overlay))) => {}
            Some(_) => return None,
            None if has_mounts && self.commands.rules.is_read_only() => {}
            None if is_quota || path.is_some() || self.is_disk_low() => return Some(disk("the workspace")),
            None => {}
        }
        let remedy = "if they filled up, the user can raise `memory_mb` under [sandbox]";
        has_mounts.then(|| format!("The sandbox keeps /tmp and HOME in memory; {remedy}."))
    }

    /// Whether the workspace's disk would fill up sooner than the private folders.
    fn is_disk_low(&self) -> bool {
        let Ok(folder) = self.commands.jail.folder_file(&RelPath::root()) else { return false };
        let low = self.commands.sandbox.limits().private_folder_bytes.min(LOW_DISK_BYTES);
        rustix::fs::fstatvfs(&folder).is_ok_and(|disk| {
            disk.f_bavail.saturating_mul(disk.f_frsize) < low || (disk.f_files > 0 && disk.f_favail < LOW_DISK_FILES)
        })
    }

    /// For a line that names a path which is another shell's, or another agent's.
    fn reservation_hint(&self, line: &str) -> Option<String> {
        let folder = self.workspace().join(&self.command().cwd);
        line.split(|letter: char| letter.is_whitespace() || "'\"`‘’:,()".contains(letter)).find_map(|word| {
            let place = folder.join(word.trim_start_matches("./"));
            let path: RelPath = place.strip_prefix(self.workspace()).ok()?.as_str().parse().ok()?;
            let is_path =
                word.contains('/') || (!word.is_empty() && matches!(self.commands.jail.stat(&path), Ok(Some(_))));
            let rule = &self.commands.rules.reservation(&path, true).filter(|_| is_path)?.rule;
            Some(format!("{} is {rule}, so commands cannot change it.", clipped(&path.to_string(), 150)))
        })
    }

    fn write_hint(&self, line: &str, lead: &[&str]) -> String {
        let is_cause = lead.last().is_some_and(|before| before.trim() == "Caused by:");
        let named = lead.first().filter(|_| is_cause).unwrap_or(&line);
        if let Some(hint) = self.reservation_hint(named).filter(|_| self.run.mode == EffectiveMode::Namespaces) {
            return hint;
        }
        let outside = absolute_paths(named).find(|path| !path.starts_with(self.workspace()));
        let outside = outside.map(|path| clipped(path.as_str(), 150));
        match (outside, self.run.mode) {
            (None, _) if self.commands.rules.is_read_only() => {
                "Under --read-only, commands cannot change the workspace.".to_owned()
            }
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
                self.commands.sandbox.grants().grant_at(path),
                Some(Grant::Read | Grant::Overlay | Grant::Write | Grant::Link(_))
            );
            // Anything else is more likely a URL's path.
            let is_on_disk = path.iter().nth(1).is_some_and(|top| TOP_FOLDERS.contains(&top));
            is_on_disk && !is_granted && !path.starts_with(self.workspace())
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
}

/// With two names at least, since `/health` is more likely a URL's path.
fn absolute_paths(line: &str) -> impl Iterator<Item = &Utf8Path> {
    let paths = words(line).filter(|word| word.starts_with('/') && !word.starts_with("//")).map(Utf8Path::new);
    paths.filter(|path| path.iter().count() > 2)
}
