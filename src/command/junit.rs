//! The JUnit file that a command writes.

use std::io::Read;

use crate::jail::{FinalLink, Jail, Stat};
use crate::policy::FileRules;
use crate::types::limits::{EDIT_FILE_BYTES, MIB};
use crate::types::path::RelPath;

/// How the file stood before the run, so that one left by an earlier run is known.
pub struct ReportFile<'a> {
    jail: &'a Jail,
    rules: &'a FileRules,
    spelled: &'a str,
    pub path: Option<RelPath>,
    before: Option<Stat>,
}

impl<'a> ReportFile<'a> {
    pub fn before_run(jail: &'a Jail, rules: &'a FileRules, spelled: &'a str) -> Self {
        // Only a path free of symlinks is exempt from the write scope: a link could point at anything.
        let direct = jail.resolve(spelled, FinalLink::Keep).ok().filter(|resolved| resolved.aliases.is_empty());
        let before = jail.resolve(spelled, FinalLink::Follow).ok().and_then(|resolved| resolved.stat);
        Self { jail, rules, spelled, path: direct.map(|resolved| resolved.path), before }
    }

    /// An error completes "was not used: ...".
    pub fn read(&self) -> Result<Vec<u8>, String> {
        read_report(self.jail, self.rules, self.spelled, self.before)
    }
}

/// `before` is how the file stood before the run.
pub fn read_report(jail: &Jail, rules: &FileRules, spelled: &str, before: Option<Stat>) -> Result<Vec<u8>, String> {
    let resolved = jail.resolve(spelled, FinalLink::Follow).map_err(|_| "it leads outside the workspace")?;
    if resolved.aliases.iter().chain([&resolved.path]).any(|path| rules.hiding_rule(path, false).is_some()) {
        return Err("it is hidden".to_owned());
    }
    if resolved.stat.is_none() || resolved.stat == before {
        return Err("this run did not write it".to_owned());
    }
    let (file, stat) = jail.file(&resolved.path).map_err(|error| error.to_string())?;
    if stat.size > EDIT_FILE_BYTES {
        return Err(format!("it is larger than {} MiB", EDIT_FILE_BYTES / MIB as u64));
    }
    let mut xml = Vec::new();
    file.take(EDIT_FILE_BYTES).read_to_end(&mut xml).map_err(|error| error.to_string())?;
    Ok(xml)
}
