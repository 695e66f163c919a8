//! Which paths may be seen and changed.

use super::reservations::{Ownership, Reservation, Reservations};
use crate::settings::globs::{BadGlob, GlobMatch, Globs, Lineage};
use crate::settings::rules::FileSettings;
use crate::types::path::RelPath;

/// The strictest rule that fits a path, with the glob or built-in rule behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access<'a> {
    Hidden(&'a str),
    Protected(&'a str),
    OutOfScope,
    Ask(&'a str),
    Open,
}

pub const CONFIG_FILE_RULE: &str = "the config file";

pub struct FileRules {
    write: Option<Globs>,
    protect: Globs,
    hide: Globs,
    /// Only an exception that names `.env` lifts the default, not one such as `!src/**`.
    dotenv_exceptions: Globs,
    hiding: Lineage,
    ask: Globs,
    read_only: bool,
    config_file: Vec<RelPath>,
    state_folder: Vec<RelPath>,
    owners: Ownership,
    others: Reservations,
    settings: FileSettings,
}

impl FileRules {
    pub fn new(settings: &FileSettings) -> Result<Self, BadGlob> {
        let names_dotenv = |glob: &&String| glob.starts_with('!') && glob.to_ascii_lowercase().contains(".env");
        Ok(Self {
            write: settings.write.as_deref().map(Globs::new).transpose()?,
            protect: Globs::new(&settings.protect)?,
            hide: Globs::new(&settings.hide)?,
            dotenv_exceptions: Globs::new(&Vec::from_iter(settings.hide.iter().filter(names_dotenv).cloned()))?,
            hiding: Lineage::default(),
            ask: Globs::new(&settings.ask)?,
            read_only: settings.read_only,
            config_file: settings.config_file.clone(),
            state_folder: settings.state_folder.clone(),
            owners: Ownership::new(&settings.owners, settings.agent.as_deref(), None)?,
            others: Reservations::default(),
            settings: settings.clone(),
        })
    }

    /// The same rules, with what other shells hold now as protected. `None` if that makes no difference.
    pub fn with_reservations(&self, others: Reservations) -> Option<Self> {
        if others == self.others || (others.is_empty() && self.others.is_empty()) {
            return None;
        }
        Some(Self { others, ..Self::new(&self.settings).expect("these settings were read before") })
    }

    /// Whether `[owners]` gives the path to this shell's agent.
    pub fn is_own(&self, path: &RelPath, is_folder: bool) -> bool {
        self.owners.is_own(path, is_folder)
    }

    /// Whose the path is, if it is another shell's or another agent's.
    pub fn reservation(&self, path: &RelPath, is_folder: bool) -> Option<&Reservation> {
        self.owners.find(path, is_folder).or_else(|| self.others.find(path, is_folder))
    }

    /// Holds for every path, whatever `access` says.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn write_scope(&self) -> Option<&[String]> {
        self.write.as_ref().map(Globs::written)
    }

    pub fn access(&self, path: &RelPath, is_folder: bool) -> Access<'_> {
        if let Some(rule) = self.hiding_rule(path, is_folder) {
            Access::Hidden(rule)
        } else if path.names().any(is_git) {
            Access::Protected(".git")
        } else if self.config_file.iter().any(|file| same_but_for_case(file, path)) {
            Access::Protected(CONFIG_FILE_RULE)
        } else if let Some(glob) = self.protect.covering(path, is_folder) {
            Access::Protected(glob)
        } else if let Some(reservation) = self.reservation(path, is_folder) {
            Access::Protected(&reservation.rule)
        } else if self.write.as_ref().is_some_and(|scope| !scope.grants(path, is_folder)) {
            Access::OutOfScope
        } else {
            self.ask.covering(path, is_folder).map_or(Access::Open, Access::Ask)
        }
    }

    pub fn hiding_rule(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        self.hiding.find(path, is_folder, |path, is_folder| self.rule_hiding_entry(path, is_folder))
    }

    /// For walks, which have already judged the folders above `path`.
    pub fn hides_entry(&self, path: &RelPath, is_folder: bool) -> bool {
        self.rule_hiding_entry(path, is_folder).is_some()
    }

    fn rule_hiding_entry(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        if self.state_folder.iter().any(|folder| same_but_for_case(folder, path)) {
            return Some("the state folder");
        }
        match self.hide.last_match(path, is_folder) {
            GlobMatch::Matched(glob) => Some(glob),
            _ => dotenv_rule(path.name())
                .filter(|_| !matches!(self.dotenv_exceptions.last_match(path, is_folder), GlobMatch::Excepted)),
        }
    }
}

// Built-in rules ignore letter case, since some file systems do.

pub fn is_git(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
}

fn dotenv_rule(name: &str) -> Option<&'static str> {
    let rest = name.split_at_checked(4).filter(|(start, _)| start.eq_ignore_ascii_case(".env"))?.1;
    let is_template = [".example", ".sample", ".template"].iter().any(|end| rest.eq_ignore_ascii_case(end));
    match rest {
        "" => Some(".env"),
        _ if rest.starts_with('.') && !is_template => Some(".env.*"),
        _ => None,
    }
}

fn same_but_for_case(a: &RelPath, b: &RelPath) -> bool {
    let (a, b) = (a.as_str().chars(), b.as_str().chars());
    a.flat_map(char::to_lowercase).eq(b.flat_map(char::to_lowercase))
}
