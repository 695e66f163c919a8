//! `doctor --compare`: runs the tests inside and outside the sandbox, and names those that differ.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::exit::EarlyExit;
use super::setup::{WorkspaceOptions, policy};
use crate::host::stdio;
use crate::session::{Session, Setup};
use crate::settings::Front;
use crate::settings::commands::{SandboxMode, TEST};
use crate::settings::rules::{Limits, Permission, Rules};
use crate::types::cancel::Never;
use crate::types::limits::MIB;
use crate::types::request::{Body, Call, Id, Request};
use crate::types::status::Counts;

#[derive(Serialize)]
pub struct SuiteComparison {
    same: bool,
    inside: ComparedRun,
    outside: ComparedRun,
    fail_only_inside: Vec<String>,
    fail_only_outside: Vec<String>,
}

#[derive(Serialize)]
struct ComparedRun {
    /// The verdict, or the code of a run that gave none.
    status: String,
    counts: Option<Counts>,
    /// The first line of the result.
    summary: String,
    note: String,
    #[serde(skip)]
    has_verdict: bool,
    #[serde(skip)]
    failures: BTreeSet<String>,
}

pub fn compare(options: &WorkspaceOptions) -> Result<SuiteComparison, EarlyExit> {
    let (confined, mut unconfined) = (options.setup(Front::Jsonl)?, options.setup(Front::Jsonl)?);
    if confined.commands.is_unconfined() {
        return Err(EarlyExit::Usage("--compare needs a sandbox to compare with; leave out `--sandbox none`".into()));
    }
    if confined.policy.files.is_read_only() {
        let cause = "--compare runs the tests outside the sandbox, where they can change files";
        return Err(EarlyExit::Usage(format!("{cause}; leave out --read-only, or use a copy")));
    }
    unconfined.commands.sandbox.mode = SandboxMode::None;
    unconfined.commands.commands.values_mut().for_each(|command| command.inherits_env = true);
    // Inside comes first, so that it cannot profit from what the other run downloads or builds.
    stdio::tell("running the tests in the sandbox, and then outside it");
    let (inside, outside) = (run_tests(confined)?, run_tests(unconfined)?);
    let only_in =
        |one: &ComparedRun, other: &ComparedRun| Vec::from_iter(one.failures.difference(&other.failures).cloned());
    Ok(SuiteComparison {
        same: inside.has_verdict
            && (&inside.status, inside.counts, &inside.failures)
                == (&outside.status, outside.counts, &outside.failures),
        fail_only_inside: only_in(&inside, &outside),
        fail_only_outside: only_in(&outside, &inside),
        inside,
        outside,
    })
}

/// The user asked for this run, so no budget or approval stands in its way. The file rules stay as a model has them.
fn run_tests(mut setup: Setup) -> Result<ComparedRun, EarlyExit> {
    for command in setup.commands.commands.values_mut().filter(|command| command.permission == Permission::Ask) {
        command.permission = Permission::Allow;
    }
    let limits = Limits { output_bytes: MIB, ..Limits::default() };
    let rules = Rules { limits, tools: Default::default(), ..setup.policy.rules.clone() };
    let mut session = Session::open(Setup { policy: policy(rules)?, name: None, ..setup })?;
    let call = Call { tool: TEST.to_owned(), arguments: json!({}) };
    let event = session.serve(Ok(Request { id: Id::text("compare"), body: Body::Call(call) }), &Never).event;
    let data = json!(event.data);
    let names = data["failures"].as_array().into_iter().flatten().filter_map(|failure| failure["name"].as_str());
    Ok(ComparedRun {
        status: event.data.status.map_or_else(|| event.outcome(), |status| status.to_string()),
        counts: event.data.counts,
        summary: event.output.lines().next().unwrap_or_default().to_owned(),
        // The log is of no use once its session has ended.
        note: event.note.split("The whole log is").next().unwrap_or_default().trim().to_owned(),
        has_verdict: event.data.status.is_some(),
        failures: names.map(str::to_owned).collect(),
    })
}

impl fmt::Display for SuiteComparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let finding = match (self.same, self.inside.has_verdict || self.outside.has_verdict) {
            (true, _) => "give the same results inside and outside the sandbox",
            (false, true) => "differ inside and outside the sandbox",
            (false, false) => "could not be compared",
        };
        writeln!(out, "\nThe tests {finding}:")?;
        writeln!(out, "  inside   {}\n  outside  {}", self.inside.summary, self.outside.summary)?;
        for (side, names) in [("inside", &self.fail_only_inside), ("outside", &self.fail_only_outside)] {
            names.iter().try_for_each(|name| writeln!(out, "  fails only {side}: {name}"))?;
        }
        if !self.same && !self.inside.note.is_empty() {
            writeln!(out, "  {}", self.inside.note)?;
        }
        Ok(())
    }
}
