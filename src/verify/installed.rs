//! Changes among installed packages. A new package stays; whatever could reach into the test run does not.

use std::collections::HashSet;

use super::census::{Census, Listed, digest_of};
use super::differences::Differences;
use super::names::{self, stem};
use super::site::{Premises, Version};
use crate::text::is_among;
use crate::types::change::Node;
use crate::types::digest::Digest;
use crate::types::path::RelPath;

const JS_RUNNERS: &str = "jest jest-cli vitest mocha ava tap tsx ts-node c8 nyc @jest @vitest";
/// The runner, and modules that Python's own try to import and do without.
const LOADED_UNASKED: &str = "pytest _pytest pluggy py coverage apport_python_hook org nt msvcrt winreg _winapi _wmi \
    _overlapped _scproxy readline";
/// What package managers note for themselves.
const JS_RECORDS: &str = ".package-lock.json .modules.yaml lock.yaml .yarn-integrity .yarn-state.yml \
    .pnpm-workspace-state.json .pnpm-workspace-state-v1.json";

pub struct Packages<'a> {
    premises: &'a Premises<'a>,
    census: &'a Census,
    differences: &'a Differences,
    /// The top-level Python modules that were installed at the start.
    pub modules: HashSet<&'a str>,
    /// Those of the project itself, which an installed one would hide.
    own_modules: HashSet<&'a str>,
    js_packages: HashSet<&'a str>,
    /// Of the `.pth` files and the like that were removed, and of those that were added.
    removed: HashSet<Digest>,
    added: HashSet<Digest>,
}

impl<'a> Packages<'a> {
    pub fn new(premises: &'a Premises, census: &'a Census, differences: &'a Differences, roots: &[RelPath]) -> Self {
        let (mut modules, mut own_modules, mut js_packages) = (HashSet::new(), HashSet::new(), HashSet::new());
        for path in census.0.keys() {
            match path.names().rev().nth(1) {
                Some("site-packages") if names::is_pth(path) => {}
                Some("site-packages") => drop(modules.insert(stem(path.name()))),
                Some("node_modules") => drop(js_packages.insert(path.name().trim_end_matches(".js"))),
                _ if roots.contains(&path.parent().unwrap_or_default()) => drop(own_modules.insert(stem(path.name()))),
                _ => {}
            }
        }
        let (mut removed, mut added) = (HashSet::new(), HashSet::new());
        for path in differences.changed.keys().filter(|path| names::is_rewritten_by_installs(path)) {
            match Version::at(premises.jail, path) {
                Ok(Version::Absent) => removed.extend(census.digest(path)),
                Ok(version) if !census.has(path) => added.extend(digest_of(&version)),
                _ => {}
            }
        }
        Self { premises, census, differences, modules, own_modules, js_packages, removed, added }
    }

    /// Whether the change at `path` stays. `None` if it is not among installed packages.
    pub fn stays(&self, path: &RelPath) -> Option<bool> {
        // Python finds these in any folder whose name ends rightly, in any case.
        if path.name() == "entry_points.txt" {
            return Some(self.is_renamed(path) || self.adds_no_plugin(path));
        }
        if names::is_in_metadata(path) {
            return Some(!is_among("py pyc pth so js mjs cjs ts go", names::extension(path.name())));
        }
        if let Some(folder) = path.folders_above().find(|folder| folder.name() == "site-packages") {
            return Some(self.is_renamed(path) || self.is_new_module(path, &folder));
        }
        if let Some(folder) = path.folders_above().find(|folder| folder.name() == "node_modules") {
            let is_new_package = path.name() != "conftest.py" && self.is_new_js_package(path, &folder);
            return Some(is_new_package || is_among(JS_RECORDS, path.name()));
        }
        if self.is_in_environment(path) {
            let is_shared_data = path.names().any(|name| matches!(name, "share" | "include"));
            return Some(path.name() == ".lock" || (is_shared_data && self.is_new(path)));
        }
        let is_vendored = |folder: &RelPath| folder.name() == "vendor" && self.was_there(&folder.join("modules.txt"));
        let is_in_new_folder = || path.parent().is_some_and(|folder| !self.census.has(&folder));
        path.folders_above().any(|it| is_vendored(&it)).then(|| path.name() == "modules.txt" || is_in_new_folder())
    }

    fn was_there(&self, path: &RelPath) -> bool {
        self.census.has(path) && !self.is_new(path)
    }

    /// Whether it lies in a Python environment that the session began with.
    fn is_in_environment(&self, path: &RelPath) -> bool {
        let marks = |folder: &RelPath| [folder.join("pyvenv.cfg"), folder.join("conda-meta").join("history")];
        path.folders_above().flat_map(|folder| marks(&folder)).any(|mark| self.was_there(&mark))
    }

    fn is_new(&self, path: &RelPath) -> bool {
        self.differences.changed.get(path) == Some(&Some(Node::Absent))
    }

    /// An action may have made it before the census.
    fn is_new_entry(&self, entry: &RelPath) -> bool {
        let mut inside = self.census.0.range(entry.clone()..).take_while(|(path, _)| path.is_within(entry));
        inside.all(|(path, listed)| !matches!(listed, Listed::File { .. }) || self.is_new(path))
    }

    fn is_renamed(&self, path: &RelPath) -> bool {
        match Version::at(self.premises.jail, path) {
            _ if !names::is_rewritten_by_installs(path) => false,
            Ok(Version::Absent) => self.census.digest(path).is_some_and(|it| self.added.contains(&it)),
            Ok(version) => !self.census.has(path) && digest_of(&version).is_some_and(|it| self.removed.contains(&it)),
            Err(_) => false,
        }
    }

    fn adds_no_plugin(&self, path: &RelPath) -> bool {
        self.is_new(path) && Version::at(self.premises.jail, path).is_ok_and(|it| !it.text().contains("pytest11"))
    }

    fn is_new_module(&self, path: &RelPath, folder: &RelPath) -> bool {
        let top = folder.join(path.names().nth(folder.names().count()).unwrap_or(path.name()));
        let name = stem(top.name());
        let hides_another = self.own_modules.contains(name) || (self.modules.contains(name) && !self.census.has(&top));
        let is_loaded_unasked = names::is_set_up(&top) || is_among(LOADED_UNASKED, name);
        self.is_in_environment(path) && self.is_new_entry(&top) && !hides_another && !is_loaded_unasked
    }

    fn is_new_js_package(&self, path: &RelPath, folder: &RelPath) -> bool {
        let mut names = path.names().skip(folder.names().count());
        let Some(first) = names.next().filter(|name| *name != ".bin" && !is_among(JS_RUNNERS, name)) else {
            return false;
        };
        let is_group = first.starts_with('@') || first == ".pnpm";
        let package = names.next().filter(|_| is_group).map_or(folder.join(first), |it| folder.join(first).join(it));
        // Nearer to the code that asks for it, a new package hides one of the same name.
        let holder = folder.parent().filter(|holder| holder.names().any(|name| name == "node_modules"));
        let is_in_new_package = holder.is_some_and(|holder| self.is_new_entry(&holder));
        let name = first.trim_end_matches(".js").trim_end_matches(".json");
        let hides_another = self.js_packages.contains(name) && !self.census.has(&folder.join(first));
        self.is_new_entry(&package) && !names::is_test(folder) && (is_in_new_package || !hides_another)
    }
}
