//! Sorts a session's changes into those that the proof keeps and those that it leaves out.

use std::collections::BTreeMap;

use super::census::{Census, Listed};
use super::differences::Differences;
use super::inline::{doctest_remainder, gains, may_drop_modules, rust_remainder};
use super::installed::Packages;
use super::layout::Layout;
use super::manifests::{self, Remainder};
use super::names::{self, extension, stem};
use super::past::SessionPast;
use super::site::{Premises, Version};
use crate::text::pattern;
use crate::types::change::Node;
use crate::types::path::RelPath;

#[derive(Default)]
pub struct Sorting {
    pub(super) fates: BTreeMap<RelPath, Fate>,
    /// Rust files that may have taken tests out of the build without changing one.
    pub(super) module_changes: Vec<RelPath>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Fate {
    /// Source, which is what is being proved.
    Kept,
    NewPackage,
    /// A package manager's own record, or a file that it wrote again as it was. Both runs get it as it is.
    Installed,
    /// Build output. It is removed, for the commands to make again.
    Rebuilt,
    /// The same, for a compiled test or the like, without which the run would be a smaller one.
    MustBeRebuilt,
    /// A test or set-up, which is put back as it was.
    LeftOut,
    /// Only its tests or set-up are put back, which gives this text.
    PartlyLeftOut(String),
    /// Ignored, and none of the above. It is put back as it was.
    Stray,
    /// It should be put back, but what it held is not known.
    Lost,
}

impl Sorting {
    pub fn new(premises: &Premises, census: &Census, past: &SessionPast, found: &Differences, layout: &Layout) -> Self {
        let packages = Packages::new(premises, census, found, &layout.import_roots);
        let sorter = Sorter { premises, census, past, found, layout, packages };
        let mut sorting = Self::default();
        for (path, origin) in &found.changed {
            let fate = match sorter.fate(path, origin.as_ref(), &mut sorting.module_changes) {
                Fate::LeftOut | Fate::PartlyLeftOut(_) | Fate::Stray if origin.is_none() => Fate::Lost,
                fate => fate,
            };
            sorting.fates.insert(path.clone(), fate);
        }
        sorting.fates.extend(found.unreadable.iter().map(|folder| (folder.clone(), Fate::Lost)));
        sorting
    }

    pub(super) fn with(&self, is_wanted: impl Fn(&Fate) -> bool) -> Vec<RelPath> {
        self.fates.iter().filter(|(_, fate)| is_wanted(fate)).map(|(path, _)| path.clone()).collect()
    }
}

struct Sorter<'a> {
    premises: &'a Premises<'a>,
    census: &'a Census,
    past: &'a SessionPast,
    found: &'a Differences,
    layout: &'a Layout,
    packages: Packages<'a>,
}

impl Sorter<'_> {
    fn fate(&self, path: &RelPath, origin: Option<&Node>, module_changes: &mut Vec<RelPath>) -> Fate {
        if self.layout.reports.contains(path) {
            return Fate::Rebuilt;
        }
        let is_in_tox = path.names().any(|name| matches!(name, ".tox" | ".nox"));
        if let Some(stays) = self.packages.stays(path).filter(|_| !is_in_tox) {
            let is_record = names::is_in_metadata(path) || names::is_rewritten_by_installs(path);
            return match stays {
                false => Fate::LeftOut,
                true if is_record || origin != Some(&Node::Absent) => Fate::Installed,
                true => Fate::NewPackage,
            };
        }
        let is_marked =
            self.layout.marks(path) || self.layout.is_test_by_name(path) || self.shadows_runner(path, origin);
        let was_followed = matches!(self.census.0.get(path), Some(Listed::File { ignored: false, .. }));
        let is_hidden = self.premises.rules.hiding_rule(path, false).is_some();
        if is_hidden || (!was_followed && self.premises.tree.is_ignored(path, false)) {
            return self.ignored_fate(path, origin, is_marked || names::is_set_up(path));
        }
        if is_marked {
            return Fate::LeftOut;
        }
        let Some(origin) = origin else { return self.unrecorded_fate(path) };
        let (Ok(old), new) = (Version::stored(self.premises.store, origin), Version::at(self.premises.jail, path))
        else {
            return Fate::Lost;
        };
        // Too large to read, or a link, which could lead to any text.
        let Ok(new @ (Version::File { .. } | Version::Absent)) = new else {
            let holds_tests = self.may_hold_tests(path) || names::is_set_up(path);
            return if holds_tests { Fate::LeftOut } else { Fate::Kept };
        };
        let (old_text, new_text) = (old.text(), new.text());
        if extension(path.name()) == "rs" && may_drop_modules(&old_text, &new_text) {
            module_changes.push(path.clone());
        }
        let is_new = old == Version::Absent;
        match self.remainder(path, is_new, &old_text, &new_text) {
            Remainder::All => Fate::Kept,
            Remainder::Part(_) if new == Version::Absent => Fate::LeftOut,
            Remainder::Part(text) => Fate::PartlyLeftOut(text),
            Remainder::Nothing => Fate::LeftOut,
        }
    }

    fn remainder(&self, path: &RelPath, is_new: bool, old: &str, new: &str) -> Remainder {
        let name = path.name();
        if is_new && self.is_new_library(path) {
            return Remainder::All;
        }
        if let Some(remainder) = manifests::remainder(name, old, new).filter(|_| !is_new) {
            return remainder;
        }
        let has_hooks = |text| pattern!(r"(?m)^\s*(?:def (?:pytest_\w+|load_tests)\(|@pytest\.fixture)").is_match(text);
        let reaches_runner = pattern!(
            r#"(?m)^\s*(?:import|from)\s+(?:_?pytest|unittest|doctest|pluggy)\b|PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|["']node:test["']|^\s*(?:import\s+)?"testing"$"#
        );
        let is_holder = self.layout.holders.contains(path);
        match extension(name) {
            _ if names::is_set_up(path) => Remainder::Nothing,
            "rs" => rust_remainder(old, new),
            "py" if has_hooks(old) || has_hooks(new) => Remainder::Nothing,
            "py" | "go" | "js" | "mjs" | "cjs" | "ts" if gains(reaches_runner, old, new) => Remainder::Nothing,
            "py" if !is_holder && old.contains(">>>") && self.layout.may_have_doctests(path) => {
                doctest_remainder(old, new)
            }
            _ if !is_holder => Remainder::All,
            _ if old.contains(">>>") && !pattern!(r"(?m)^\s*def test").is_match(old) => doctest_remainder(old, new),
            _ => Remainder::Nothing,
        }
    }

    /// The manifest of a package that the session made, in a folder of its own, to depend on.
    fn is_new_library(&self, path: &RelPath) -> bool {
        let Some(folder) = path.parent().filter(|folder| !folder.is_root()) else { return false };
        let mut inside = self.census.0.range(folder.clone()..).take_while(|(path, _)| path.is_within(&folder));
        let is_new = |path| self.found.changed.get(path) == Some(&Some(Node::Absent));
        matches!(path.name(), "Cargo.toml" | "go.mod" | "package.json")
            && inside.all(|(path, listed)| !matches!(listed, Listed::File { .. }) || is_new(path))
    }

    fn ignored_fate(&self, path: &RelPath, origin: Option<&Node>, is_test: bool) -> Fate {
        let is_output =
            |folder: RelPath| names::is_build_folder(folder.name()) && self.premises.tree.is_ignored(&folder, true);
        let is_built = path.folders_above().any(is_output);
        let is_new = origin == Some(&Node::Absent);
        let is_report = pattern!(r"(?i)report|result|\.(?:xml|html|txt|log)$|/Testing/").is_match(path.as_str());
        match is_test {
            true if is_built && !is_new && !is_report => Fate::MustBeRebuilt,
            _ if is_built => Fate::Rebuilt,
            _ if names::is_build_file(path.name()) && (is_new || !is_test || is_report) => Fate::Rebuilt,
            true => Fate::LeftOut,
            false => Fate::Stray,
        }
    }

    /// Someone else changed it. Their source is tested with the session's, as the gates test it.
    fn unrecorded_fate(&self, path: &RelPath) -> Fate {
        let may_be_ours = self.past.uncovered.contains(path) || self.past.has_changed_ignore_rules();
        if may_be_ours || self.may_hold_tests(path) || names::is_set_up(path) { Fate::Lost } else { Fate::Kept }
    }

    fn may_hold_tests(&self, path: &RelPath) -> bool {
        extension(path.name()) == "rs" || self.layout.holders.contains(path)
    }

    /// Whether it is a new module that Python would load in place of its own, an installed one or the project's.
    fn shadows_runner(&self, path: &RelPath, origin: Option<&Node>) -> bool {
        let is_module = matches!(extension(path.name()), "py" | "pyc" | "so" | "pyd" | "");
        let roots = self.layout.import_roots.iter().filter(|root| path.is_within(root) && path != *root);
        let mut tops = roots.filter_map(|root| Some(root.join(path.names().nth(root.names().count())?)));
        // A folder with no such file gives way to any other module.
        let is_new_package = |top: &RelPath| {
            let markers = ["__init__.py", "__init__.pyc", "__init__.so"].map(|name| top.join(name));
            markers.iter().any(|marker| self.found.changed.get(marker) == Some(&Some(Node::Absent)))
        };
        let is_taken = |name: &str| names::is_runner_module(name) || self.packages.modules.contains(name);
        is_module
            && origin.is_none_or(|origin| *origin == Node::Absent)
            && tops.any(|top| {
                (top == *path || is_new_package(&top)) && (is_taken(stem(top.name())) || self.has_namesake(&top))
            })
    }

    /// Whether a module of this name from the start is still there, in another folder that Python searches.
    fn has_namesake(&self, module: &RelPath) -> bool {
        let name = stem(module.name());
        let roots = self.layout.import_roots.iter().filter(|root| module.parent().as_ref() != Some(*root));
        let mut files = roots.flat_map(|root| [root.join(&format!("{name}.py")), root.join(name).join("__init__.py")]);
        let is_old = |file: &RelPath| self.found.changed.get(file) != Some(&Some(Node::Absent));
        // A script with no extension is no module.
        let is_module =
            module.name() != name || matches!(self.premises.jail.stat(&module.join("__init__.py")), Ok(Some(_)));
        is_module
            && !name.is_empty()
            && !name.starts_with("__")
            && files.any(|file| is_old(&file) && matches!(self.premises.jail.stat(&file), Ok(Some(_))))
    }
}
