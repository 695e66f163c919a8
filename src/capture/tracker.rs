//! The steps before and after a command, in order.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::time::{Duration, SystemTime};

use super::authors::{leave_announced, leave_later, leave_to_running, leave_unwritable};
use super::baseline::Baseline;
use super::compare::differences;
use super::keep::{Kept, keep};
use super::marker::{self, OthersChange, RunHeader};
use super::set_aside::{SetAside, set_aside};
use super::workplace::Workplace;
use crate::history::Store;
use crate::host::markers::MarkerFile;
use crate::sandbox::MountRule;
use crate::types::cancel::Cancel;
use crate::types::change::{FileNode, Step};
use crate::types::failure::{Failure, Result};
use crate::types::limits::{CAPTURE_BYTES, SIDE_EFFECT_BYTES};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

/// How long after its shell's last sign of life a command may still have been writing.
const DYING_TIME: Duration = Duration::from_secs(5);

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
    /// Those that the command ran under, where they are known.
    pub mount_rules: HashMap<RelPath, MountRule>,
}

#[derive(Default)]
pub struct CapturedChanges {
    /// Sorted by path.
    pub steps: Vec<Step>,
    /// Changed, but not recorded.
    pub uncovered: Vec<RelPath>,
    /// Why those are not recorded.
    pub causes: BTreeSet<&'static str>,
    pub set_aside: SetAside,
    /// Changed meanwhile, but not by the command.
    pub by_others: HashSet<RelPath>,
    /// Those of them that were only likely to be someone else's.
    pub left: Vec<RelPath>,
    /// Removals that may have come after the shell died.
    pub undated: HashSet<RelPath>,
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
    /// Call just before the command with this log number starts. `edited` are the files of the session's numbered
    /// changes, which are followed even if they are ignored.
    pub fn begin(
        &mut self,
        place: &Workplace,
        log: u64,
        edits: bool,
        reports: Vec<RelPath>,
        edited: &HashSet<&RelPath>,
        cancel: &dyn Cancel,
    ) -> Result<Capture> {
        let unrecorded = |error| Failure::io("keep the workspace's files in the state folder", error);
        let baseline = self.current_baseline(place).map_err(unrecorded)?;
        baseline.update(place, edited, cancel)?;
        let header = RunHeader {
            session: place.session.clone(),
            workspace: place.jail.location().to_owned(),
            log,
            edits,
            reports,
            started_ns: nanoseconds(SystemTime::now()),
            baseline: baseline.folder.name().to_owned(),
            manifest_length: baseline.manifest.is_saved().then(|| baseline.manifest.length()),
        };
        let marker = marker::create(place.state, &header).map_err(unrecorded)?;
        Ok(Capture { header, marker, ended_ns: None, mount_rules: HashMap::new() })
    }

    /// Takes up the command with this log number, whose shell died. `None` if what came before it is not known.
    pub fn resume(&mut self, place: &Workplace, log: u64, last_alive: SystemTime) -> Option<Capture> {
        let marker = place.state.marker(place.session)?;
        let header = marker::header_of(&marker)?;
        let capture = Capture {
            header,
            marker,
            ended_ns: Some(nanoseconds(last_alive + DYING_TIME)),
            mount_rules: HashMap::new(),
        };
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
        let mut by_others = leave_announced(&mut found, &others, place);
        by_others.extend(leave_unwritable(&mut found, &capture.mount_rules, place));
        let overlapping = marker::overlapping(state, jail.location(), place.session).into_iter();
        let running: Vec<RunHeader> = overlapping.filter(|(_, marker)| marker.is_live()).map(|(it, _)| it).collect();
        let mut left = Vec::from_iter(running.iter().flat_map(|it| leave_to_running(&mut found, header, it, place)));
        let (later, undated) = capture.ended_ns.map(|end| leave_later(&mut found, end, jail)).unwrap_or_default();
        left.extend(later);
        left.sort();
        by_others.extend(left.iter().cloned());

        let keep_folder = state.session(place.session).keep_folder(header.log);
        let set_aside = set_aside(&mut found, header, jail, rules, &keep_folder);
        let mut stores = HashMap::new();
        let mut old_content = |path: &RelPath, content: &FileNode| match others.get(path) {
            Some(OthersChange { session, .. }) => {
                stores.entry(session.as_str()).or_insert_with(|| Store::new(state.session(session))).read(content)
            }
            None => baseline.read(content),
        };
        // A session that runs a command thousands of times must not fill the disk with versions of its output.
        let session_room = if header.edits { u64::MAX } else { SIDE_EFFECT_BYTES.saturating_sub(store.bytes()) };
        let room = CAPTURE_BYTES.min(session_room).min(state.free_bytes() / 2);
        let Kept { steps, uncovered, causes } = keep(found, jail, store, room, &mut old_content);
        let running_beside = running.into_iter().next().map(|other| other.session);
        CapturedChanges { steps, uncovered, causes, set_aside, by_others, left, undated, running_beside }
    }

    fn current_baseline(&mut self, place: &Workplace) -> io::Result<&mut Baseline> {
        let (state, workspace) = (place.state, place.jail.location());
        let latest = state.latest_baseline(workspace)?;
        let open = self.baseline.take().filter(|open| open.manifest.is_saved() && open.folder.name() == latest.name());
        let mut baseline = open.map_or_else(|| Baseline::open(latest), Ok)?;
        baseline.manifest.read_to(u64::MAX)?;
        if baseline.is_wasteful() {
            baseline = Baseline::open(state.new_baseline(workspace)?)?;
        }
        Ok(self.baseline.insert(baseline))
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}
