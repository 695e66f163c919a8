//! The steps before and after a command, in order.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::{Duration, SystemTime};

use super::baseline::Baseline;
use super::compare::{Difference, differences};
use super::keep::{Kept, keep};
use super::marker::{self, OthersChange, RunHeader};
use super::set_aside::{SetAside, set_aside};
use crate::history::Store;
use crate::history::observe::observe;
use crate::host::lock::WorkspaceLock;
use crate::host::markers::MarkerFile;
use crate::host::state::StateFolder;
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::search::{Stamp, Tree};
use crate::types::cancel::Cancel;
use crate::types::change::{FileNode, Step};
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

/// How long after its shell's last sign of life a command may still have been writing.
const DYING_TIME: Duration = Duration::from_secs(5);

/// Where a session works. The lock keeps other shells' changes apart from each look at the tree.
pub struct Workplace<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub state: &'a StateFolder,
    pub session: &'a SessionName,
    pub _lock: &'a WorkspaceLock,
}

/// Keeps the baseline open from one command to the next.
#[derive(Default)]
pub struct Tracker {
    baseline: Option<Baseline>,
}

/// One command whose changes are yet to be recorded. Dropping it removes its marker.
pub struct Capture {
    header: RunHeader,
    marker: MarkerFile,
    /// What changed after this is not the command's.
    ended_ns: Option<i64>,
}

#[derive(Default)]
pub struct CapturedChanges {
    /// Sorted by path.
    pub steps: Vec<Step>,
    /// Changed, but not recorded.
    pub uncovered: Vec<RelPath>,
    pub set_aside: SetAside,
    /// Changed meanwhile, but not by the command.
    pub by_others: HashSet<RelPath>,
    /// A session whose command is running here too, so that their changes cannot be told apart.
    pub running_beside: Option<SessionName>,
}

impl CapturedChanges {
    /// Every file and symlink that the command changed.
    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.steps.iter().filter(|step| step.has_content()).map(|step| &step.path).chain(&self.uncovered)
    }
}

impl Capture {
    pub fn edits(&self) -> bool {
        self.header.edits
    }

    pub fn log(&self) -> u64 {
        self.header.log
    }

    pub fn reports(&self) -> &[RelPath] {
        &self.header.reports
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.marker.remove();
    }
}

impl Tracker {
    /// Call just before the command with this log number starts.
    pub fn begin(
        &mut self,
        place: &Workplace,
        log: u64,
        edits: bool,
        reports: Vec<RelPath>,
        cancel: &dyn Cancel,
    ) -> Result<Capture> {
        let unrecorded = |error| Failure::io("keep the workspace's files in the state folder", error);
        let baseline = self.current_baseline(place).map_err(unrecorded)?;
        baseline.update(place.jail, &place.tree.inventory(), cancel)?;
        let header = RunHeader {
            session: place.session.clone(),
            workspace: place.jail.location().to_owned(),
            log,
            edits,
            reports,
            started_ns: nanoseconds(SystemTime::now()),
            baseline: baseline.folder.name().to_owned(),
            manifest_length: baseline.is_saved.then(|| baseline.manifest.length()),
        };
        let marker = marker::create(place.state, &header).map_err(unrecorded)?;
        Ok(Capture { header, marker, ended_ns: None })
    }

    /// Takes up the command with this log number, whose shell died. `None` if what came before it is not known.
    pub fn resume(&mut self, place: &Workplace, log: u64, last_alive: SystemTime) -> Option<Capture> {
        let marker = place.state.marker(place.session)?;
        let header = marker::header_of(&marker)?;
        let capture = Capture { header, marker, ended_ns: Some(nanoseconds(last_alive + DYING_TIME)) };
        let length = capture.header.manifest_length.filter(|_| capture.header.log == log)?;
        let mut baseline =
            Baseline::open(place.state.baseline(place.jail.location(), &capture.header.baseline)).ok()?;
        baseline.manifest.read_to(length).ok().filter(|()| baseline.manifest.length() == length)?;
        self.baseline = Some(baseline);
        Some(capture)
    }

    /// Finds what the command changed, and adds the old and new contents to `store`.
    pub fn finish(&mut self, capture: &Capture, place: &Workplace, store: &mut Store) -> CapturedChanges {
        let (Workplace { jail, rules, state, .. }, header) = (place, &capture.header);
        let Some(baseline) = &mut self.baseline else { return CapturedChanges::default() };
        let mut found = differences(&baseline.manifest, &place.tree.inventory(), jail, rules, header.started_ns);

        let others = marker::others_changes(&capture.marker);
        let mut by_others = leave_to_others(&mut found, &others, place);
        let running = marker::overlapping(state, jail.location(), place.session);
        let beside = running.into_iter().filter(|(_, marker)| marker.is_live()).map(|(header, _)| header);
        let beside = beside.max_by_key(|other| other.edits);
        // Of two commands that run at once, the one that is meant to edit is the likelier author.
        let editor_start = beside.as_ref().filter(|other| other.edits && !header.edits).map(|other| other.started_ns);
        if let Some(end) = capture.ended_ns.or(editor_start) {
            let is_later = |it: &mut Difference| it.now.is_some_and(|stat| Stamp::new(&stat).changed_ns() > end);
            by_others.extend(found.extract_if(.., is_later).map(|it| it.path));
        }

        let keep_folder = state.session(place.session).keep_folder(header.log);
        let set_aside = set_aside(&mut found, header, jail, rules, &keep_folder);
        let mut stores = HashMap::new();
        let mut old_content = |path: &RelPath, content: &FileNode| match others.get(path) {
            Some(OthersChange { session, .. }) => {
                stores.entry(session.as_str()).or_insert_with(|| Store::new(state.session(session))).read(content)
            }
            None => baseline.read(content),
        };
        let Kept { steps, uncovered } = keep(found, jail, store, &mut old_content);
        let running_beside = beside.filter(|_| editor_start.is_none()).map(|other| other.session);
        CapturedChanges { steps, uncovered, set_aside, by_others, running_beside }
    }

    fn current_baseline(&mut self, place: &Workplace) -> io::Result<&mut Baseline> {
        let (state, workspace) = (place.state, place.jail.location());
        let latest = state.latest_baseline(workspace)?;
        let open = self.baseline.take().filter(|open| open.is_saved && open.folder.name() == latest.name());
        let mut baseline = open.map_or_else(|| Baseline::open(latest), Ok)?;
        baseline.manifest.read_to(u64::MAX)?;
        if baseline.is_wasteful() {
            baseline = Baseline::open(state.new_baseline(workspace)?)?;
        }
        Ok(self.baseline.insert(baseline))
    }
}

/// Takes out of `found` what other shells have announced, and returns those paths. Where the command changed a file
/// after another shell did, its step starts from that shell's version.
fn leave_to_others(
    found: &mut Vec<Difference>,
    others: &HashMap<RelPath, OthersChange>,
    place: &Workplace,
) -> HashSet<RelPath> {
    let mut announced: HashMap<RelPath, Difference> =
        found.extract_if(.., |it| others.contains_key(&it.path)).map(|it| (it.path.clone(), it)).collect();
    let mut by_others = HashSet::new();
    for (path, change) in others {
        let (Ok(node), Ok(now)) = (observe(place.jail, path), place.jail.stat(path)) else { continue };
        let difference = announced.remove(path);
        let is_unseen =
            || place.rules.hiding_rule(path, false).is_some() || place.tree.is_ignored(path, node.is_folder());
        if difference.as_ref().map_or_else(is_unseen, |it| it.is_ignored) {
            by_others.insert(path.clone());
        } else if !node.same_state(&change.last_after) {
            let before = Some(change.last_after.clone());
            found.push(Difference { path: path.clone(), before, now, is_ignored: false });
        } else if difference.and_then(|it| it.before).is_some_and(|start| !start.same_state(&change.first_before)) {
            // The other shell has built on the command's work, which can no longer be taken back alone.
            found.push(Difference { path: path.clone(), before: None, now, is_ignored: false });
        } else {
            by_others.insert(path.clone());
        }
    }
    by_others
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}
