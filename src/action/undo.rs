use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::reverse::{finish_reversal, reverse, summary};
use super::tool::Action;
use super::workbench::decisions_among;
use crate::history::Standing;
use crate::policy::check_change;
use crate::types::caches::is_cache;
use crate::types::change::{Reversal, Step, UndoScope};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::{RelPath, listed};

/// Take back your last change; repeat to go further back.
#[derive(Deserialize, JsonSchema)]
pub struct Undo {
    /// Take back all changes after this change number; 0 takes back all
    to: Option<u64>,
    /// Also commands' side effects in other files
    #[serde(default)]
    all: bool,
}

impl Action for Undo {
    fn plan(self, context: &Context) -> Result<Plan> {
        let log = context.changes;
        let last = log.numbers().next_back();
        let to = self.to.unwrap_or(last.unwrap_or(1) - 1);
        let mut scope = UndoScope { to, all: self.all, with_earlier: self.to.is_some(), left: BTreeSet::new() };
        let wanted = log.to_undo(&scope);
        let mut numbers: Vec<u64> = wanted.iter().filter_map(|change| change.number).collect();
        numbers.dedup();

        let (forbidden, overwritten) = (forbidden(&wanted, context), overwritten(&wanted, context)?);
        let decisions = decisions_among(&wanted, context);
        scope.left = forbidden.iter().chain(&overwritten).chain(&decisions).cloned().collect();
        let mut draft = Draft::new(context);
        for change in log.to_undo(&scope).iter().rev() {
            let not_empty = reverse(&mut draft, &change.steps, context, |path| stale(path, change, context))?;
            scope.left.extend(not_empty);
        }

        let command = format!("action-shell undo {}", context.session);
        let mut notes = Vec::from_iter(side_effects_taken(&scope, &command, context));
        for (paths, why) in [
            (forbidden, &*format!("the file rules keep you from changing them (the user can run `{command} --all`)")),
            (overwritten, "someone else has changed them since"),
            (decisions, "a decision can only be superseded"),
        ] {
            let paths: Vec<_> = paths.iter().filter(|path| !is_cache(path)).collect();
            notes.extend((!paths.is_empty()).then(|| format!("Not taken back, since {why}: {}.", listed(paths))));
        }
        notes.extend(side_effects_left(&scope, context));
        if !log.uncovered().iter().all(is_cache) {
            let paths = listed(log.uncovered().iter().filter(|path| !is_cache(path)));
            notes.push(format!("What commands did to {paths} was not recorded, so it stays."));
        }

        let mut proposal = finish_reversal(draft, Reversal::Undo(scope), context)?;
        let steps = &proposal.change.steps;
        let what = match numbers[..] {
            [] if steps.is_empty() => return Err(nothing_to_undo(to, last, notes)),
            [] => "side effects".to_owned(),
            [only] => format!("change {only}"),
            [first, .., last] => format!("changes {first} to {last}"),
        };
        let state = match log.numbers().rfind(|&number| number <= to) {
            Some(number) => format!("The last change is now {number}."),
            None => "No change is left.".to_owned(),
        };
        proposal.reply.output = format!("undid {what}: {}. {state}", summary(steps));
        proposal.reply.notes.extend(notes);
        Ok(Plan::Change(proposal))
    }
}

/// The paths that only commands changed, and that no action may. Refusing the whole undo for them would help nobody.
fn forbidden(changes: &[Standing], context: &Context) -> BTreeSet<RelPath> {
    let steps_by = |by_command| changes.iter().filter(move |it| it.by_command == by_command).flat_map(|it| &it.steps);
    let is_forbidden = |step: &&Step| {
        let is_folder = !step.has_content();
        check_change(context.view.rules, &step.path, is_folder, false).is_err()
    };
    let mut paths: BTreeSet<RelPath> = steps_by(true).filter(is_forbidden).map(|step| step.path.clone()).collect();
    for step in steps_by(false) {
        paths.remove(&step.path);
    }
    // A folder that comes or goes with its files is judged by those.
    let files =
        changes.iter().flat_map(|it| &it.steps).filter(|step| step.has_content() && !paths.contains(&step.path));
    let holding_allowed: BTreeSet<RelPath> = files.flat_map(|step| step.path.folders_above()).collect();
    let changes_mode: BTreeSet<&RelPath> = steps_by(true).filter(|it| it.keeps_folder()).map(|it| &it.path).collect();
    paths.retain(|path| !holding_allowed.contains(path) || changes_mode.contains(path));
    paths
}

/// The files that have only side effects to take back, and that are no longer as those left them.
fn overwritten(changes: &[Standing], context: &Context) -> Result<BTreeSet<RelPath>> {
    let mut by_path: HashMap<&RelPath, Vec<(&Standing, &Step)>> = HashMap::new();
    for change in changes {
        for step in &change.steps {
            by_path.entry(&step.path).or_default().push((change, step));
        }
    }
    let mut paths = BTreeSet::new();
    for (path, history) in by_path {
        context.cancel.check()?;
        let Some((_, last)) = history.last() else { continue };
        if history.iter().any(|(change, _)| change.number.is_some()) || !history.iter().any(|(_, it)| it.has_content())
        {
            continue;
        }
        let is_unbroken = history.windows(2).all(|pair| pair[0].1.after.same_state(&pair[1].1.before));
        if !is_unbroken || !context.view.node(path).is_ok_and(|now| now.same_state(&last.after)) {
            paths.insert(path.clone());
        }
    }
    Ok(paths)
}

fn side_effects(scope: &UndoScope, context: &Context) -> impl Iterator<Item = Step> + use<> {
    let changes = context.changes.to_undo(scope).into_iter().filter(|change| change.number.is_none());
    changes.flat_map(|change| change.steps).filter(|step| step.has_content() && !is_cache(&step.path))
}

fn side_effects_taken(scope: &UndoScope, command: &str, context: &Context) -> Option<String> {
    let paths: BTreeSet<RelPath> = side_effects(scope, context).map(|step| step.path).collect();
    let advice = format!("If some of that was the user's own work, `{command} --redo` puts it back");
    (!paths.is_empty())
        .then(|| format!("This includes what changed in {} while commands ran. {advice}.", listed(&paths)))
}

fn side_effects_left(scope: &UndoScope, context: &Context) -> Option<String> {
    let mut counts: BTreeMap<RelPath, usize> = BTreeMap::new();
    for step in side_effects(&UndoScope { all: true, ..scope.clone() }, context) {
        *counts.entry(step.path).or_default() += 1;
    }
    for step in side_effects(scope, context) {
        counts.entry(step.path).and_modify(|count| *count -= 1);
    }
    counts.retain(|_, count| *count > 0);
    let advice = "`all`: true takes those back too";
    (!counts.is_empty()).then(|| format!("Commands' side effects in {} stay; {advice}.", listed(counts.keys())))
}

fn stale(path: &RelPath, change: &Standing, context: &Context) -> Failure {
    let since = change.number.map_or("a command last did".to_owned(), |number| format!("change {number} was made"));
    let cause = if context.changes.uncovered().contains(path) {
        format!("a command changed {path} in a way that was not recorded")
    } else if context.view.tree.is_ignored(path, false) {
        format!("someone else, or a command, has changed the ignored file {path} since {since}")
    } else {
        format!("someone else has changed {path} since {since}")
    };
    let advice = "Put that file back as the change left it, or reverse the change by editing.";
    Failure::new(Code::Stale, format!("{cause}. Nothing was changed. {advice}"))
}

fn nothing_to_undo(to: u64, last: Option<u64>, notes: Vec<String>) -> Failure {
    let advice = "Give a lower `to`, or leave it out to take back the last change.";
    let message = match last {
        Some(last) => format!("nothing to undo after change {to}: the last one is {last}. {advice}"),
        None => "nothing to undo: none of this session's changes is in effect.".to_owned(),
    };
    let mut failure = Failure::new(Code::NothingToUndo, message);
    failure.reply.notes = notes;
    failure
}
