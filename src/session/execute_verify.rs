//! Makes the runs that `verify` needs: the gates in the workspace, then the starting tests on a stand-in for it.

use super::command_changes::CommandChanges;
use super::execute::{Executor, RequestScope};
use crate::capture::CapturedChanges;
use crate::command::{Invocation, RunContext};
use crate::history::record::{Launch, Record};
use crate::host::state::LOG_SCHEME;
use crate::policy::Permit;
use crate::settings::commands::TEST;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::Reply;
use crate::verify::{Census, Inspection, Premises, StandIn, StandInUse, StartingRun, SuiteRun, Verification};

const NO_CENSUS: &str = "the list of the files that the session began with is missing, so what changed is not known. \
    Only a new session can be proved.";

/// The test command, after those that it needs.
type TestCommands<'a> = [&'a Permit<Invocation>];

impl Executor {
    /// `permits` has the gates and the test command, each after what it needs.
    pub(super) fn verify(&mut self, permits: Permit<Vec<Invocation>>, scope: &mut RequestScope) -> Result<Reply> {
        let permits: Vec<Permit<Invocation>> = permits.into_each().collect();
        let settings = self.commands.settings();
        let with_needs = |names: Vec<String>| -> Vec<&Permit<Invocation>> {
            let needed = settings.needed_before(&names);
            permits.iter().filter(|permit| needed.contains(&permit.effect().name())).collect()
        };
        let gates = with_needs(settings.gates().map(str::to_owned).collect());
        let tests = with_needs(vec![TEST.to_owned()]);
        let mut changes = CommandChanges::default();
        self.known.command_ms = 0;
        let mut reply = self.prove(&gates, &tests, scope, &mut changes)?;
        changes.add_to(&mut reply);
        Ok(reply.data("command_ms", self.known.command_ms))
    }

    /// A session whose census fails can do all but be proved.
    pub(super) fn take_census(&mut self, scope: &RequestScope) -> Result<()> {
        if scope.recorder.ledger.last_log() == 0 && !self.known.has_census {
            self.known.has_census = Census::take(&self.premises(scope)).is_ok();
        }
        scope.cancel.check()
    }

    fn prove(
        &mut self,
        gates: &[&Permit<Invocation>],
        tests: &TestCommands,
        scope: &mut RequestScope,
        changes: &mut CommandChanges,
    ) -> Result<Reply> {
        let test = *tests.last().ok_or_else(|| Failure::new(Code::Internal, "no test command was planned"))?;
        self.commands.can_mount()?;
        self.take_census(scope)?;
        let mut seen = self.inspect(tests, scope)?;
        // A file could steer the gate's run and then remove itself, so this is asked before that run too.
        let was_plain = seen.as_ref().is_some_and(Inspection::is_plain);
        let (mut gate, mut has_run) = (None, false);
        for permit in gates {
            let name = permit.effect().name();
            if !has_run && seen.as_ref().is_some_and(|seen| self.is_known_to_pass(name, seen, scope)) {
                continue;
            }
            has_run = true;
            match self.run_gate(permit, scope, changes)? {
                run if !run.has_passed() => return Ok(Verification::failed_gate(name, run)),
                run if name == TEST => gate = Some(run),
                _ => {}
            }
        }
        if has_run {
            seen = self.inspect(tests, scope)?;
        }
        let Some(mut seen) = seen else { return Ok(Verification::impossible(NO_CENSUS)) };

        let mut stand_in = None;
        let start = match self.starting_run(&seen, tests, &mut stand_in, scope) {
            Ok(start) => start,
            Err(failure) => return Verification::hindered(failure),
        };
        seen.learn(&self.premises(scope), &start.run);
        // Its pass was known, but not which tests it ran.
        if gate.is_none() && !seen.keeps_all() && gates.iter().any(|gate| gate.effect().name() == TEST) {
            match self.run_gate(test, scope, changes)? {
                run if run.has_passed() => gate = Some(run),
                run => return Ok(Verification::failed_gate(TEST, run)),
            }
        }
        let was_tested_last = self.known.has_passed_at(TEST, scope.recorder.ledger.changes.revision());
        let gate_is_proof = was_plain && seen.keeps_all() && was_tested_last;
        let (proof, disturbed) = match gate.clone().filter(|_| gate_is_proof) {
            Some(gate) => (gate, Vec::new()),
            None => match self.proving_run(&seen, tests, stand_in, &start, scope) {
                Ok(outcome) => outcome,
                Err(failure) => return Verification::hindered(failure),
            },
        };
        let verification = Verification {
            premises: &self.premises(scope),
            settings: &self.commands.settings().verify,
            test: test.effect(),
            sorting: &seen.sorting,
            start: &start.run,
            gate: gate.as_ref().unwrap_or(&proof),
            proof: &proof,
            disturbed,
        };
        Ok(verification.reply())
    }

    pub(super) fn premises<'a>(&'a self, scope: &RequestScope<'a>) -> Premises<'a> {
        let Self { jail, rules, tree, state, folder, .. } = self;
        Premises { jail, rules, tree, store: &self.committer.store, state, folder, cancel: scope.cancel }
    }

    /// `None` if the session has no census.
    pub(super) fn inspect(&self, tests: &TestCommands, scope: &RequestScope) -> Result<Option<Inspection>> {
        let commands: Vec<&Invocation> = tests.iter().map(|permit| permit.effect()).collect();
        let reports = commands.iter().flat_map(|command| self.commands.report_files(command)).collect();
        Inspection::new(&self.premises(scope), &commands, &self.commands.settings().verify, reports)
    }

    fn is_known_to_pass(&self, name: &str, seen: &Inspection, scope: &RequestScope) -> bool {
        self.known.has_passed(name, scope.recorder.ledger.changes.revision(), seen)
    }

    fn run_gate(
        &mut self,
        permit: &Permit<Invocation>,
        scope: &mut RequestScope,
        changes: &mut CommandChanges,
    ) -> Result<SuiteRun> {
        match self.run(permit.again(), scope, changes) {
            // The gate was never tried, so this says nothing of the work.
            Err(failure) if matches!(failure.code, Code::Io | Code::SandboxUnavailable) => Err(failure),
            result => SuiteRun::new(result, self.commands.take_test_list()).inspect(|run| self.known.count_time(run)),
        }
    }

    /// Leaves its stand-in in `kept` if the next run can use that too, and so what was built there.
    pub(super) fn starting_run(
        &mut self,
        seen: &Inspection,
        tests: &TestCommands,
        kept: &mut Option<StandIn>,
        scope: &mut RequestScope,
    ) -> Result<StartingRun> {
        let words: Vec<String> = tests.iter().flat_map(|permit| permit.effect().argv()).cloned().collect();
        if let Some(start) = self.known.start.as_ref().filter(|start| start.words == words) {
            return Ok(start.clone());
        }
        let mut stand_in = self.stand_in(seen, tests, StandInUse::StartingTree, scope)?;
        stand_in.hold_starting_tree(&self.premises(scope), seen)?;
        let (run, rewritten) = self.run_on(&mut stand_in, seen, tests, scope)?;
        let start = StartingRun { words, run, rewritten };
        self.known.start = start.run.reply.data.status.is_some().then(|| start.clone());
        *kept = (!seen.has_new_packages()).then_some(stand_in);
        Ok(start)
    }

    fn proving_run(
        &mut self,
        seen: &Inspection,
        tests: &TestCommands,
        kept: Option<StandIn>,
        start: &StartingRun,
        scope: &mut RequestScope,
    ) -> Result<(SuiteRun, Vec<RelPath>)> {
        let mut stand_in = kept.map_or_else(|| self.stand_in(seen, tests, StandInUse::NewSource, scope), Ok)?;
        stand_in.hold_new_source(&self.premises(scope), seen)?;
        let (run, mut disturbed) = self.run_on(&mut stand_in, seen, tests, scope)?;
        disturbed.retain(|path| !start.rewritten.contains(path));
        disturbed.extend(stand_in.not_rebuilt(seen));
        Ok((run, disturbed))
    }

    pub(super) fn stand_in(
        &self,
        seen: &Inspection,
        tests: &TestCommands,
        usage: StandInUse,
        scope: &RequestScope,
    ) -> Result<StandIn> {
        StandIn::new(&self.premises(scope), seen, usage, self.commands.can_mount()?, tests.len() > 1)
    }

    /// Also gives the tests and set-up that were put back, and that the run then changed.
    pub(super) fn run_on(
        &mut self,
        stand_in: &mut StandIn,
        seen: &Inspection,
        tests: &TestCommands,
        scope: &mut RequestScope,
    ) -> Result<(SuiteRun, Vec<RelPath>)> {
        let before = stand_in.put_back(seen);
        let make = || self.commands.on_stand_in(stand_in.jail.clone(), stand_in.mount.clone(), self.state.location());
        let mut commands = stand_in.commands.take().unwrap_or_else(make);
        let mut last = SuiteRun::default();
        for permit in tests {
            let recorder = &mut *scope.recorder;
            let unrecorded = |error| Failure::io("record the command in the state folder", error);
            let number = recorder.ledger.last_log() + 1;
            let log = self.folder.create_log(number).map_err(unrecorded)?;
            let launch = Launch { request: scope.request.clone(), command: permit.effect().to_string(), log: number };
            recorder.ledger.absorb_launch(&launch);
            recorder.journal.append(&Record::Launch(Box::new(launch))).map_err(unrecorded)?;
            let context = RunContext {
                tree: &self.tree,
                cancel: scope.cancel,
                meanwhile: &mut |_| {},
                time_left: scope.time_left,
                max_output: recorder.max_output / 2,
                log,
                log_name: format!("{LOG_SCHEME}{number}"),
                keep_folder: &self.folder.keep_folder(number),
            };
            let finished = commands.run(permit.again(), context);
            let result = finished.and_then(|it| commands.conclude(it, &CapturedChanges::default(), &self.tree));
            last = SuiteRun::new(result, commands.take_test_list())?;
            self.known.count_time(&last);
            if !last.has_passed() {
                break;
            }
        }
        stand_in.commands = Some(commands);
        let after = stand_in.put_back(seen);
        Ok((
            last,
            before.into_iter().filter(|(path, was)| after.get(path) != Some(was)).map(|(path, _)| path).collect(),
        ))
    }
}
