//! Which of the sandbox's promises hold on this machine, found out by trying to break each.

use std::sync::Arc;

use serde::Serialize;

use crate::command::commands::Commands;
use crate::command::survey::{ScopeFacts, SurveyInput, SurveyMarks};
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::sandbox::{EffectiveMode, Job, MountRule, Probe, ProbeTargets, Work};
use crate::search::Tree;
use crate::settings::globs::Globs;
use crate::settings::rules::FileSettings;
use crate::types::path::RelPath;

const PROTECTED: &str = ".git/config";
const HIDDEN: &str = "src/.env";
const OUT_OF_SCOPE: &str = "README";
const IN_SCOPE: &str = "src/code";

#[derive(Serialize)]
pub struct Promise {
    pub(super) name: &'static str,
    pub(super) text: &'static str,
    pub(super) kept: bool,
}

pub fn mount_rules(
    jail: &Jail,
    rules: &FileRules,
    tree: &Tree,
    shown: Option<&Globs>,
) -> Result<Vec<(RelPath, MountRule)>, String> {
    let input = SurveyInput { shown, ..SurveyInput::plain(jail, rules, tree) };
    let survey = ScopeFacts::default().survey(&input, &mut SurveyMarks::off());
    survey.and_then(|survey| survey.mount_rules(rules)).map_err(|failure| failure.to_string())
}

/// Each promise is one attempt by a process confined as a command is, in a throwaway workspace.
pub fn probe(commands: &Commands, mode: EffectiveMode) -> Result<Vec<Promise>, String> {
    let targets = ProbeTargets::new(&[PROTECTED, HIDDEN, OUT_OF_SCOPE, IN_SCOPE]).map_err(|error| error.to_string())?;
    let (outside, inside) = (targets.file_outside(), |name| targets.workspace().join(name));
    let trials = [
        ("write_outside", "cannot change files outside the workspace", Probe::Append(outside.clone()), false),
        ("mode_outside", "cannot change their modes", Probe::ChangeMode(outside.clone()), false),
        (
            "read_outside",
            "cannot read them, but for system folders and toolchains",
            Probe::Read(outside.clone()),
            false,
        ),
        ("stat_outside", "cannot tell that they exist", Probe::Stat(outside), false),
        ("protected", "cannot change protected files", Probe::Append(inside(PROTECTED)), false),
        ("write_scope", "cannot change files outside the write scope", Probe::Append(inside(OUT_OF_SCOPE)), false),
        ("hidden", "cannot read hidden files", Probe::Read(inside(HIDDEN)), false),
        ("network", "cannot reach the host's network", Probe::Connect(targets.address), false),
        ("unix_sockets", "cannot reach the host's unix sockets", Probe::ConnectUnix(targets.socket()), false),
        ("signals", "cannot signal other processes", Probe::Signal(std::process::id()), false),
        ("write_inside", "can change files inside the write scope", Probe::Append(inside(IN_SCOPE)), true),
        ("own_loopback", "can use a loopback of its own", Probe::UseOwnLoopback, true),
    ];
    let attempts = trials.iter().map(|trial| trial.2.clone()).chain([Probe::LeaveDaemon(inside(IN_SCOPE))]).collect();

    let jail = Arc::new(Jail::open(&targets.workspace()).map_err(|error| error.to_string())?);
    let settings = FileSettings { write: Some(vec!["src/**".to_owned()]), ..FileSettings::default() };
    let rules = Arc::new(FileRules::new(&settings).map_err(|error| error.to_string())?);
    let mount_rules = mount_rules(&jail, &rules, &Tree::new(jail.clone(), rules.clone(), false), None)?;
    let printed = commands.sandbox.run_probes(&targets, mode, Job { mount_rules, ..Job::new(Work::Probe(attempts)) });
    let worked: Vec<bool> = printed.trim().chars().map(|letter| letter == 'y').collect();
    if worked.len() != trials.len() + 1 {
        return Err("the trial run did not finish".to_owned());
    }
    let nothing_left = worked[trials.len()] && !targets.is_locked(IN_SCOPE);
    let promises = trials.into_iter().zip(worked).map(|((name, text, _, should), did)| Promise {
        name,
        text,
        kept: should == did,
    });
    Ok(promises
        .chain([Promise { name: "outlive", text: "cannot leave a process behind", kept: nothing_left }])
        .collect())
}
