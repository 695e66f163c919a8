//! One run of a command, from the rules that bind it to the reply.

use std::io;
use std::time::{Duration, Instant};

use camino::Utf8Path;

use super::breaches::RuleWatch;
use super::commands::Commands;
use super::conclude::Finished;
use super::coverage::{ReportSource, with_coverage};
use super::hints::FailedRun;
use super::invocation::Invocation;
use super::judge::Ended;
use super::junit::ReportFile;
use super::memo::Memo;
use super::sources::VisibleSources;
use super::survey::SurveyInput;
use super::{environment, folder, network, quiet, wording};
use crate::policy::Permit;
use crate::sandbox::{CappedLog, EffectiveMode, Ending, Job, JobResult, MountRule, TrustedFileSnapshot, Work};
use crate::search::Tree;
use crate::settings::globs::Globs;
use crate::settings::rules::Permission;
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{DATA_ITEMS, LOG_BYTES};
use crate::types::path::RelPath;
use crate::types::reply::{Reply, clipped};
use crate::types::status::Status;
use crate::verdict::{self, Cleaner, Exit, Findings, Parser};

/// How much of the log's ends is searched for signs of the sandbox.
const HINT_BYTES: usize = 32 * 1024;
/// A green run with a log this short has nothing more to tell.
const SHORT_LOG_BYTES: usize = 900;

pub struct RunContext<'a> {
    pub tree: &'a Tree,
    pub cancel: &'a dyn Cancel,
    /// Called often while the command runs. Until it returns, the command is not watched.
    pub meanwhile: &'a mut dyn FnMut(&Commands),
    /// What is left of the session's wall-clock budget, which bounds the timeout.
    pub time_left: Option<Duration>,
    pub max_output: usize,
    /// Empty, and open to read and write.
    pub log: cap_std::fs::File,
    /// Such as `log://3`.
    pub log_name: String,
    /// For copies of files that the command tampered with. It need not exist yet.
    pub keep_folder: &'a Utf8Path,
}

/// What came of the command itself.
struct Execution {
    outcome: JobResult,
    findings: Findings,
    duration: Duration,
    log_bytes: usize,
    /// The bytes left out of the log on disk.
    left_out: io::Result<u64>,
}

impl Commands {
    pub fn run(&mut self, permit: Permit<Invocation>, context: RunContext) -> Result<Finished> {
        let mut invocation = permit.into_effect();
        self.test_list = None;
        if let Some(project) = invocation.detected.clone().filter(|project| !self.settled.contains(project)) {
            self.learn(Memo::Runner(project));
        }
        self.fit_to_stand_in(&mut invocation);
        let expected = self.expect_reports(&mut invocation);
        let RunContext { tree, cancel, meanwhile, time_left, max_output, log, log_name, keep_folder } = context;
        let (command, mode) = (&*invocation.command, self.mode()?);
        let (jail, rules) = (self.jail.clone(), self.rules.clone());
        network::check_mode(&invocation, mode)?;
        let cwd = folder::starting_folder(&jail, &rules, &invocation)?;
        let report = command.junit.as_deref().map(|spelled| ReportFile::before_run(&jail, &rules, spelled));
        let coverage = command.coverage.as_deref().map(|spelled| ReportFile::before_run(&jail, &rules, spelled));
        let reports: Vec<RelPath> = report.iter().chain(&coverage).filter_map(|report| report.path.clone()).collect();
        let approved = command.permission == Permission::Ask;
        let state_folder = self.sandbox.grants().state_in_workspace();
        let shown = Globs::new(&self.settings.sandbox.show).ok();
        let input = SurveyInput {
            jail: &self.surveyed(),
            rules: &rules,
            tree,
            cancel,
            approved,
            reports: &reports,
            state_folder,
            shown: shown.as_ref(),
        };

        let survey = if mode == EffectiveMode::None { Default::default() } else { self.survey(&input, |_| false)? };
        let mut job = self.job(&invocation, cwd, mode);
        if mode == EffectiveMode::Namespaces {
            job.mount_rules = survey.mount_rules(&rules)?;
            job.collect = reports.first().filter(|_| job.read_only).cloned();
        }
        let (kept, mount_rules) = (job.collect.clone(), job.mount_rules.clone());
        let hidden = job.mount_rules.iter().filter(|(_, rule)| *rule == MountRule::Hidden).take(DATA_ITEMS);
        let hidden: Vec<RelPath> = hidden.map(|(path, _)| path.clone()).collect();
        let snapshot =
            (mode == EffectiveMode::Landlock).then(|| TrustedFileSnapshot::take(jail.location(), &survey.trusted));
        let snapshot = snapshot.transpose().map_err(|error| Failure::io("record git's settings and hooks", error))?;

        let watch = RuleWatch::new(mode, survey, &jail);
        let time = time_left.map_or(command.timeout, |left| left.min(command.timeout));
        let mut run = self.execute(mode, job, time, cancel, meanwhile, CappedLog::new(log, LOG_BYTES));
        let restored = snapshot.map(|snapshot| snapshot.restore(keep_folder)).unwrap_or_default();

        let (code, mut reply) = match (wording::violation(&restored, keep_folder), run.exit()) {
            (None, Some(exit)) => {
                let sources = VisibleSources { jail: &jail, rules: &rules, tree, cancel, may_read: self.quotes_source };
                let source = match kept {
                    None => ReportSource::Workspace,
                    _ if coverage.as_ref().is_none_or(|report| report.path != kept) => ReportSource::Discarded,
                    _ => run.outcome.collected.take().map_or(ReportSource::Workspace, ReportSource::Collected),
                };
                let collected = run.outcome.collected.take();
                let ended = Ended { exit, findings: &mut run.findings, collected, expected, sources };
                let reply = self.verdict(&invocation, ended, report.as_ref(), max_output);
                match &coverage {
                    Some(coverage) => (None, with_coverage(reply, coverage, source)),
                    None => (None, reply),
                }
            }
            (Some(message), _) => (Some(Code::SandboxViolation), run.with_log_ends(&message, max_output)),
            (None, None) => {
                let (code, message) = wording::cut_short(
                    &run.outcome.ending,
                    &invocation,
                    self.sandbox.limits(),
                    time,
                    time < command.timeout,
                );
                (Some(code), run.with_log_ends(&message, max_output))
            }
        };
        let failed = code.is_some() || reply.data.status.is_some_and(|status| status != Status::Passed);
        reply = network::with_traffic(reply, &invocation, &run.outcome.traffic, failed);
        if failed && code != Some(Code::Cancelled) {
            let shown = format!("{}\n{}", reply.output, verdict::log_ends(&run.findings, HINT_BYTES));
            reply.notes.extend(self.hints(FailedRun {
                invocation: &invocation,
                mode,
                hidden: &hidden,
                tree,
                log: &shown,
            }));
        }
        folder::show_from_root(&mut reply, &jail, &rules, &invocation, max_output);
        let is_short = quiet::shorten(&mut reply, &invocation);
        reply.notes.extend(run.log_note(&log_name, failed || is_short, reply.output.len()));
        let reply =
            reply.data("sandbox", mode).data("duration_ms", run.duration.as_millis() as u64).data("log", log_name);
        Ok(Finished { mount_rules, code, reply, watch })
    }

    fn job(&self, invocation: &Invocation, cwd: RelPath, mode: EffectiveMode) -> Job {
        let command = &*invocation.command;
        let mut env = environment::of(command);
        if mode != EffectiveMode::None && !command.has_network() {
            environment::go_offline(&mut env);
        }
        // With its cache in a fresh HOME, Go would compile its standard library on every run.
        let uses_go = self.markers.has_go || invocation.argv.first().is_some_and(|program| program == "go");
        if mode != EffectiveMode::None
            && uses_go
            && let Some(folder) = self.sandbox.cache_folder()
        {
            env.entry("GOCACHE".to_owned()).or_insert_with(|| folder.join("go-build").into());
        }
        let read_only = self.rules.is_read_only();
        let stdin = invocation.stdin.clone().unwrap_or_default();
        let mut job = Job {
            env,
            cwd,
            stdin,
            network: command.network,
            network_list: command.network_list.clone(),
            read_only,
            ..Job::new(Work::Run(invocation.argv.clone()))
        };
        self.sandbox.adapt(&mut job, mode);
        job
    }

    fn execute(
        &self,
        mode: EffectiveMode,
        job: Job,
        time: Duration,
        cancel: &dyn Cancel,
        meanwhile: &mut dyn FnMut(&Self),
        mut log: CappedLog,
    ) -> Execution {
        let (mut cleaner, mut parser) = (Cleaner::new(), Parser::new(self.jail.location().join(&job.cwd).as_str()));
        let (mut text, mut log_bytes) = (String::new(), 0);
        let mut pass_on = |text: &mut String| {
            parser.push(text);
            log.push(text);
            log_bytes += text.len();
            text.clear();
        };
        let started = Instant::now();
        let outcome = self.sandbox.run(mode, job, time, cancel, &mut |bytes| {
            if bytes.is_empty() {
                return meanwhile(self);
            }
            cleaner.push(bytes, &mut text);
            pass_on(&mut text);
        });
        let duration = started.elapsed();
        cleaner.finish(&mut text);
        pass_on(&mut text);
        Execution { outcome, findings: parser.finish(), duration, log_bytes, left_out: log.finish() }
    }
}

impl Execution {
    fn exit(&self) -> Option<Exit> {
        match self.outcome.ending {
            Ending::Exited(code) => Some(Exit::Code(code)),
            Ending::Signalled(signal) => Some(Exit::Signal(signal)),
            _ => None,
        }
    }

    fn with_log_ends(&self, message: &str, max_output: usize) -> Reply {
        let mut output = clipped(message, max_output / 4 * 3);
        if self.log_bytes > 0 {
            output.push_str("\nIts output so far:\n");
            output.push_str(&verdict::log_ends(&self.findings, max_output.saturating_sub(output.len())));
        }
        Reply::new(output)
    }

    fn log_note(&self, name: &str, is_wanted: bool, shown: usize) -> Option<String> {
        let how = "`read` and `search` take that as `path`";
        match &self.left_out {
            Err(error) => Some(format!("The log {name} is incomplete, since writing it failed: {error}.")),
            Ok(0) if (is_wanted && self.log_bytes > 0) || self.log_bytes > shown.max(SHORT_LOG_BYTES) => {
                Some(format!("The whole log is {name}; {how}."))
            }
            Ok(0) => None,
            Ok(bytes) => Some(format!("The log is {name}, less {bytes} bytes of its middle; {how}.")),
        }
    }
}
