//! The workspace set against the starting tree, at one moment.

use super::census::Census;
use super::compare::SuiteRun;
use super::differences::Differences;
use super::layout::Layout;
use super::names::may_be_test_library;
use super::past::SessionPast;
use super::site::Premises;
use super::sorting::{Fate, Sorting};
use crate::command::Invocation;
use crate::settings::verify::VerifySettings;
use crate::text::pattern;
use crate::types::change::Node;
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;

pub struct Inspection {
    census: Census,
    past: SessionPast,
    pub(super) found: Differences,
    pub(super) layout: Layout,
    pub sorting: Sorting,
}

impl Inspection {
    /// `commands` ends with the test command. `None` if the session has no census.
    pub fn new(
        premises: &Premises,
        commands: &[&Invocation],
        settings: &VerifySettings,
        reports: Vec<RelPath>,
    ) -> Result<Option<Self>> {
        let Ok(census) = Census::load(premises) else { return Ok(None) };
        let past = SessionPast::read(premises.folder).map_err(|error| Failure::io("read the journal", error))?;
        let found = Differences::find(premises, &census, &past)?;
        let layout = Layout::new(premises, &found, commands, settings, reports);
        let sorting = Sorting::new(premises, &census, &past, &found, &layout);
        Ok(Some(Self { census, past, found, layout, sorting }))
    }

    /// Sorts again, now that it is known which files hold the starting tests.
    pub fn learn(&mut self, premises: &Premises, start: &SuiteRun) {
        self.layout.learn(premises, &self.found, &start.list);
        self.sorting = Sorting::new(premises, &self.census, &self.past, &self.found, &self.layout);
    }

    /// Sorts again, now that it is known which tests must pass. A library that they are about is source.
    pub fn learn_subjects(&mut self, premises: &Premises, names: &[String]) {
        let found = names.iter().flat_map(|name| pattern!(r"\btest_(\w+)[./]").captures_iter(name));
        self.layout.subjects = found.map(|found| found[1].to_owned()).collect();
        self.sorting = Sorting::new(premises, &self.census, &self.past, &self.found, &self.layout);
    }

    /// Whether the workspace already is the new source with the starting tests.
    pub fn keeps_all(&self) -> bool {
        let is_kept = |fate: &Fate| matches!(fate, Fate::Kept | Fate::NewPackage | Fate::Installed | Fate::Rebuilt);
        self.sorting.fates.values().all(is_kept)
    }

    /// The same, and its caches and build output can be trusted too.
    pub fn is_plain(&self) -> bool {
        self.keeps_all() && !self.past.may_have_forged_caches
    }

    /// The changed tests and set-up.
    pub fn left_out(&self) -> Vec<RelPath> {
        self.sorting.with(|fate| matches!(fate, Fate::LeftOut | Fate::PartlyLeftOut(_)))
    }

    /// Those that only their names left out, and that may be source.
    pub fn doubtful(&self) -> Vec<RelPath> {
        let layout = &self.layout;
        let is_old = |path: &RelPath| self.found.changed.get(path) != Some(&Some(Node::Absent));
        let is_by_name = |path: &RelPath| layout.is_test_by_name(path) && !layout.marks(path);
        let mut paths = self.left_out();
        paths.retain(|it| may_be_test_library(it) && is_old(it) && is_by_name(it) && !layout.holders.contains(it));
        paths
    }

    /// Those whose starting content is not known.
    pub fn lost(&self) -> Vec<RelPath> {
        self.sorting.with(|fate| *fate == Fate::Lost)
    }

    pub fn has_new_packages(&self) -> bool {
        self.sorting.fates.values().any(|fate| *fate == Fate::NewPackage)
    }
}
