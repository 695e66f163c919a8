//! Runs permitted commands, and records what each of them changes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::command_changes::CommandChanges;
use super::execute::{Edited, Executed, Executor, RequestScope};
use super::planner::{check_workspace, executor_view};
use super::recorder::Recorder;
use crate::capture::{Capture, CapturedChanges, Workplace, announce};
use crate::command::{Commands, Invocation, RunContext};
use crate::history::record::{Commit, Launch, Purpose, Ran, Record};
use crate::host::lock::WorkspaceLock;
use crate::host::state::{LOG_SCHEME, SessionFolder};
use crate::host::stdio;
use crate::policy::{FileRules, Permit};
use crate::settings::commands::TEST;
use crate::settings::rules::FileSettings;
use crate::types::caches::is_cache;
use crate::types::cancel::{Cancel, Never};
use crate::types::change::Step;
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::Reply;
use crate::types::status::Status;

/// A `Workplace` that borrows only the executor's fields that it needs.
macro_rules! workplace {
    ($executor:ident, $lock:expr) => {
        Workplace {
            jail: &$executor.jail,
            rules: &$executor.rules,
            tree: &$executor.tree,
            claims: &$executor.claims,
            state: &$executor.state,
            session: &$executor.session,
            _lock: $lock,
        }
    };
}

impl Executor {
    /// Hooks follow only a command that is meant to edit, and never the tests, whose verdict they would outdate.
    pub(super) fn run_commands(
        &mut self,
        permits: Permit<Vec<Invocation>>,
        scope: &mut RequestScope,
    ) -> Result<Executed> {
        let editor = permits.effect().last().filter(|last| last.edits() && last.name() != TEST);
        let editor = editor.map(|last| last.name().to_owned());
        let reply = self.run_in_order(permits, scope)?;
        Ok(match editor.and_then(|name| self.hooks_after_command(&name, &scope.recorder.by_commands)) {
            Some((number, hooks)) => Executed::Edited(Edited { number, hooks, reply }),
            None => Executed::Ran(reply),
        })
    }

    /// Runs each in turn. The last is the one that was asked for, and the first that fails is the result.
    pub(super) fn run_in_order(&mut self, permits: Permit<Vec<Invocation>>, scope: &mut RequestScope) -> Result<Reply> {
        let max_output = scope.recorder.max_output;
        self.run_sequence(permits, scope, CommandChanges::default(), max_output)
    }

    pub(super) fn run_sequence(
        &mut self,
        permits: Permit<Vec<Invocation>>,
        scope: &mut RequestScope,
        mut changes: CommandChanges,
        max_output: usize,
    ) -> Result<Reply> {
        let wanted = permits.effect().last().map(|last| last.name().to_owned()).unwrap_or_default();
        let mut result = Ok(Reply::default());
        for permit in permits.into_each() {
            let (name, started) = (permit.effect().name().to_owned(), Instant::now());
            result = self.run_within(permit, scope, &mut changes, max_output);
            scope.time_left = scope.time_left.map(|left| left.saturating_sub(started.elapsed()));
            let has_passed = result.as_ref().is_ok_and(|reply| reply.data.status == Some(Status::Passed));
            if name != wanted && !has_passed {
                let note = format!("`{wanted}` did not run: it needs `{name}`, and this is the result of that.");
                reply_of(&mut result).notes.insert(0, note);
                break;
            }
        }
        changes.add_to(reply_of(&mut result));
        result
    }

    /// Records what a command had done when its shell died. `None` if that cannot be known.
    pub(super) fn record_interrupted(
        &mut self,
        launch: &Launch,
        rules_then: &FileSettings,
        joins: Option<u64>,
        recorder: &mut Recorder,
    ) -> Option<CommandChanges> {
        // Under today's rules, a file that was hidden from the baseline would seem new, and an undo would remove it.
        let rules_now = std::mem::replace(&mut self.rules, Arc::new(FileRules::new(rules_then).ok()?));
        let changes = self.capture_interrupted(launch, joins, recorder);
        self.rules = rules_now;
        changes
    }

    fn capture_interrupted(
        &mut self,
        launch: &Launch,
        joins: Option<u64>,
        recorder: &mut Recorder,
    ) -> Option<CommandChanges> {
        let last_alive = self.folder.log_time(launch.log).ok()?;
        let lock = self.lock_workspace(&Never).ok()?;
        let capture = self.tracker.resume(&workplace!(self, &lock), launch.log, last_alive)?;
        let mut changes = joins.map(CommandChanges::joining).unwrap_or_default();
        self.record_changes(&capture, &lock, recorder, &mut changes).ok()?;
        Some(changes)
    }

    pub(super) fn run(
        &mut self,
        permit: Permit<Invocation>,
        scope: &mut RequestScope,
        changes: &mut CommandChanges,
    ) -> Result<Reply> {
        let max_output = scope.recorder.max_output;
        self.run_within(permit, scope, changes, max_output)
    }

    fn run_within(
        &mut self,
        permit: Permit<Invocation>,
        scope: &mut RequestScope,
        changes: &mut CommandChanges,
        max_output: usize,
    ) -> Result<Reply> {
        self.take_census(scope)?;
        let (recorder, invocation) = (&mut *scope.recorder, permit.effect());
        let whole = invocation.is_whole().then(|| invocation.name().to_owned());
        let reports = self.commands.report_files(invocation);
        let number = recorder.ledger.last_log() + 1;
        let capture = if self.commands.can_write()? {
            let lock = self.lock_and_follow_claims(scope.cancel)?;
            let edited = recorder.ledger.changes.edited_paths();
            Some(self.tracker.begin(
                &workplace!(self, &lock),
                number,
                invocation.edits(),
                reports.clone(),
                &edited,
                scope.cancel,
            )?)
        } else {
            None
        };

        let unrecorded = |error| Failure::io("record the command in the state folder", error);
        let log = self.folder.create_log(number).map_err(unrecorded)?;
        let launch = Launch { request: scope.request.clone(), command: invocation.to_string(), log: number };
        recorder.ledger.absorb_launch(&launch);
        recorder.journal.append(&Record::Launch(Box::new(launch))).map_err(unrecorded)?;
        let cancel = &Heartbeat::new(scope.cancel, &self.folder, number);
        let meanwhile = &mut |commands: &Commands| {
            if let Some(overtaking) = &scope.overtaking {
                overtaking.answer_some(&executor_view!(self, commands), recorder, cancel);
            }
        };
        let context = RunContext {
            tree: &self.tree,
            cancel,
            meanwhile,
            time_left: scope.time_left,
            max_output,
            log,
            log_name: format!("{LOG_SCHEME}{number}"),
            keep_folder: &self.folder.keep_folder(number),
        };
        let finished = self.commands.run(permit, context)?;

        let captured = capture
            .map(|mut capture| {
                capture.mount_rules = finished.mount_rules.iter().cloned().collect();
                let lock = self.lock_and_follow_claims(&Never)?;
                self.record_changes(&capture, &lock, recorder, changes)
            })
            .transpose();
        let captured = captured.unwrap_or_else(|failure| {
            changes.note_failure(&failure);
            None
        });
        changes.note_run();
        let captured = captured.unwrap_or_default();
        let result = self.commands.conclude(finished, &captured, &self.tree);
        if let Some(name) = whole {
            let has_passed = result.as_ref().is_ok_and(|reply| reply.data.status == Some(Status::Passed));
            let left_all = captured.files().all(|path| is_cache(path) || reports.contains(path));
            self.known.note(&name, has_passed && left_all, recorder.ledger.changes.revision());
        }
        result
    }

    /// To a command, what other shells hold is protected.
    fn lock_and_follow_claims(&mut self, cancel: &dyn Cancel) -> Result<WorkspaceLock> {
        let lock = self.lock_workspace(cancel)?;
        if let Some(rules) = self.rules.with_reservations(self.claims.of_others()?) {
            self.rules = Arc::new(rules);
            self.commands.follow_rules(self.rules.clone());
        }
        Ok(lock)
    }

    fn record_changes(
        &mut self,
        capture: &Capture,
        lock: &WorkspaceLock,
        recorder: &mut Recorder,
        changes: &mut CommandChanges,
    ) -> Result<CapturedChanges> {
        check_workspace(&self.jail)?;
        let captured = self.tracker.finish(capture, &workplace!(self, lock), &mut self.committer.store);
        let is_by_product = |path: &RelPath| is_cache(path) || capture.reports().contains(path);
        let is_edit = |path: &RelPath| capture.edits() && !is_by_product(path) && !captured.undated.contains(path);
        let (edits, side_effects): (Vec<Step>, Vec<Step>) =
            captured.steps.iter().cloned().partition(|step| is_edit(&step.path));
        let number = (!edits.is_empty()).then(|| changes.joins.unwrap_or(recorder.ledger.changes.next_number()));

        let numbered = number.map(|number| (Purpose::CommandChange(number), edits));
        let commits = numbered.into_iter().chain([(Purpose::SideEffect, side_effects)]);
        let commits = commits.filter(|(_, steps)| !steps.is_empty());
        let ran = Ran {
            commits: commits.map(|(purpose, steps)| Commit { token: String::new(), purpose, steps }).collect(),
            uncovered: captured.uncovered.clone(),
            edit: None,
            is_progress: captured.files().any(|path| !is_by_product(path)),
        };
        if !ran.commits.is_empty() || !ran.uncovered.is_empty() {
            let synced = self.committer.store.sync();
            if let Err(error) = recorder.record_ran(ran).and(synced) {
                stdio::tell(format_args!("what a command changed is not safely in the journal: {error}"));
                changes.note_failure(&Failure::io("record it in the state folder", error));
            }
            announce(&self.state, self.jail.location(), &self.session, captured.steps.iter());
        }
        changes.add(&captured, number, &self.folder.keep_folder(capture.log()));
        Ok(captured)
    }
}

fn reply_of(result: &mut Result<Reply>) -> &mut Reply {
    match result {
        Ok(reply) => reply,
        Err(failure) => &mut failure.reply,
    }
}

/// Dates the log once a second while the command runs. After a crash, later changes are then not blamed on it.
struct Heartbeat<'a> {
    cancel: &'a dyn Cancel,
    folder: &'a SessionFolder,
    log: u64,
    started: Instant,
    last_second: AtomicU64,
}

impl<'a> Heartbeat<'a> {
    fn new(cancel: &'a dyn Cancel, folder: &'a SessionFolder, log: u64) -> Self {
        Self { cancel, folder, log, started: Instant::now(), last_second: AtomicU64::new(0) }
    }
}

impl Cancel for Heartbeat<'_> {
    fn requested(&self) -> bool {
        let second = self.started.elapsed().as_secs();
        if self.last_second.swap(second, Relaxed) != second {
            self.folder.touch_log(self.log);
        }
        self.cancel.requested()
    }
}
