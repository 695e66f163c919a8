//! The checks on a request: budget, tool permission, repeats, then the planned effect. The first refusal ends them.

use std::sync::Arc;
use std::time::Duration;

use super::approvals::Approval;
use super::effect::{CommandEffect, Effect, Subject};
use super::files::FileRules;
use super::paths::{check_change, denied};
use super::tools::{ToolKind, ToolProfile};
use crate::settings::features::Feature;
use crate::settings::globs::BadGlob;
use crate::settings::rules::{Permission, Rules};
use crate::types::change::{ChangeSet, Node};
use crate::types::data::Budget;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::counted;

pub struct Policy {
    pub rules: Rules,
    pub files: Arc<FileRules>,
    tools: Vec<ToolProfile>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub actions: u64,
    pub output_bytes: u64,
    pub time: Duration,
}

/// An effect that passed the checks. Only `Policy::judge` can make one, and nothing can alter what it holds.
#[derive(Debug)]
pub struct Permit<E>(E);

impl<E> Permit<E> {
    pub fn effect(&self) -> &E {
        &self.0
    }

    pub fn into_effect(self) -> E {
        self.0
    }
}

impl<E: CommandEffect + Clone> Permit<E> {
    /// For `verify`, which runs one command on several trees.
    pub fn again(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E> Permit<Vec<E>> {
    pub fn into_each(self) -> impl Iterator<Item = Permit<E>> {
        self.0.into_iter().map(Permit)
    }
}

#[derive(Debug)]
pub enum Ruling<E> {
    Go(Permit<E>),
    /// `reason` reads like "Cargo.toml matches the ask rule ...".
    Ask {
        reason: String,
        effect: E,
    },
}

impl Policy {
    pub fn new(rules: Rules, tools: impl IntoIterator<Item = ToolProfile>) -> Result<Self, BadGlob> {
        Ok(Self { files: Arc::new(FileRules::new(&rules.files)?), rules, tools: tools.into_iter().collect() })
    }

    pub fn check_budget(&self, spent: Spent) -> Result<()> {
        let limits = &self.rules.limits;
        if let Some(limit) = limits.actions.filter(|&limit| spent.actions >= limit) {
            return Err(exhausted(Budget::Action, counted(limit as usize, "request")));
        }
        if let Some(limit) = limits.total_output_bytes.filter(|&limit| spent.output_bytes >= limit) {
            return Err(exhausted(Budget::Output, format!("{limit} bytes of output")));
        }
        self.time_left(spent).map(drop)
    }

    pub fn time_left(&self, spent: Spent) -> Result<Option<Duration>> {
        match self.rules.limits.milliseconds.map(Duration::from_millis) {
            Some(limit) if spent.time >= limit => Err(exhausted(Budget::Time, format!("{} s", limit.as_secs_f64()))),
            limit => Ok(limit.map(|limit| limit - spent.time)),
        }
    }

    /// `identical_before` counts the same calls just before this one, none of which changed a file.
    pub fn check_call(&self, tool: &str, identical_before: u64) -> Result<()> {
        self.check_tool(tool, "")?;
        match self.rules.limits.repeats {
            Some(limit) if identical_before >= limit => Err(Failure::new(
                Code::LoopDetected,
                format!(
                    "this call is the same as the {identical_before} just before it, and no file has changed (limit: \
                     {limit}). Use the answer that you have, or try other arguments or another tool."
                ),
            )),
            _ => Ok(()),
        }
    }

    /// `tool` is `None` for the host's own calls, which tool permissions do not bind.
    pub fn judge<E: Effect>(&self, tool: Option<&str>, effect: E, approval: Option<Approval>) -> Result<Ruling<E>> {
        let by_effect = match effect.subject() {
            Subject::Read => None,
            Subject::Change(change) => self.judge_change(tool, change)?,
            Subject::Command { name, permission } => self.judge_command(name, permission)?,
        };
        let reason = by_effect.or_else(|| self.reason_to_ask(tool?));
        match (approval, reason) {
            (Some(approval), _) => approval.check_covers(&effect)?,
            (None, Some(reason)) => return Ok(Ruling::Ask { reason, effect }),
            (None, None) => {}
        }
        Ok(Ruling::Go(Permit(effect)))
    }

    /// The tools that a model may call.
    pub fn offered(&self) -> impl Iterator<Item = &'static str> {
        let tools =
            self.known_to_models().filter(|tool| tool.kind != ToolKind::Meta && self.refusal(tool.name).is_none());
        tools.map(|tool| tool.name)
    }

    /// Whether a model may call `tool` without anyone being asked.
    pub fn allows_freely(&self, tool: &str) -> bool {
        self.refusal(tool).is_none() && self.reason_to_ask(tool).is_none()
    }

    pub fn meta_tools(&self) -> impl Iterator<Item = &'static str> {
        self.known_to_models().filter(|tool| tool.kind == ToolKind::Meta).map(|tool| tool.name)
    }

    /// Whether a model could have what `tool` gives without anyone's approval.
    pub fn allows(&self, tool: &str) -> bool {
        self.refusal(tool).is_none() && self.reason_to_ask(tool).is_none()
    }

    pub fn is_on(&self, feature: Feature) -> bool {
        self.rules.features.contains(&feature)
    }

    fn known_to_models(&self) -> impl Iterator<Item = &ToolProfile> {
        let is_on = |tool: &&ToolProfile| tool.audience.feature.is_none_or(|feature| self.is_on(feature));
        self.tools.iter().filter(|tool| !tool.audience.is_host_only).filter(is_on)
    }

    // Each `judge_` function gives the reason to ask first, if there is one.

    fn judge_command(&self, name: &str, permission: Permission) -> Result<Option<String>> {
        match permission {
            Permission::Allow => Ok(None),
            Permission::Ask => Ok(Some(format!("the command `{name}` has permission = \"ask\""))),
            Permission::Deny => Err(self.denied(&format!("the command `{name}` has permission = \"deny\""))),
        }
    }

    fn judge_change(&self, tool: Option<&str>, change: &ChangeSet) -> Result<Option<String>> {
        let Some(tool) = tool else { return self.judge_paths(change) };
        let mut reason = self.reason_to_ask(tool);
        for &operation in &change.operations {
            for governing in self.tools.iter().filter(|other| other.governs == Some(operation)) {
                self.check_tool(governing.name, &format!("this change would {} a file, and ", governing.name))?;
                reason = reason.or_else(|| self.reason_to_ask(governing.name));
            }
        }
        Ok(self.judge_paths(change)?.or(reason))
    }

    fn judge_paths(&self, change: &ChangeSet) -> Result<Option<String>> {
        let mut reason = None;
        for (index, step) in change.steps.iter().enumerate() {
            let holds_more = change.steps.get(index + 1).is_some_and(|next| next.path.is_within(&step.path));
            let aliases = change.aliases.iter().filter(|(_, real)| step.path.is_within(real));
            for path in aliases.map(|(alias, real)| step.path.moved(real, alias)).chain([step.path.clone()]) {
                if step.before.is_folder() || step.after.is_folder() {
                    reason = reason.or(check_change(&self.files, &path, true, holds_more)?);
                }
                // A symlink may stand for a folder that a rule such as `tests/` means.
                if [&step.before, &step.after].iter().any(|node| matches!(node, Node::Symlink { .. })) {
                    check_change(&self.files, &path, true, true)?;
                }
                if step.has_content() {
                    reason = reason.or(check_change(&self.files, &path, false, false)?);
                }
            }
        }
        Ok(reason)
    }

    fn check_tool(&self, tool: &str, lead: &str) -> Result<()> {
        self.refusal(tool).map_or(Ok(()), |rule| Err(self.denied(&format!("{lead}{rule}"))))
    }

    fn refusal(&self, tool: &str) -> Option<String> {
        let only_changes = |known: &ToolProfile| known.kind == ToolKind::Changes && !known.audience.also_reads;
        let changes_files = self.tools.iter().any(|known| known.name == tool && only_changes(known));
        if self.files.is_read_only() && changes_files {
            return Some(format!("the session is read-only, so `{tool}` is not allowed"));
        }
        (self.rules.tools.get(tool) == Some(&Permission::Deny)).then(|| format!("[tools] has {tool} = \"deny\""))
    }

    fn reason_to_ask(&self, tool: &str) -> Option<String> {
        (self.rules.tools.get(tool) == Some(&Permission::Ask)).then(|| format!("[tools] has {tool} = \"ask\""))
    }

    fn denied(&self, rule: &str) -> Failure {
        denied(format!("{rule}. Allowed tools: {}.", self.offered().collect::<Vec<_>>().join(", ")))
    }
}

fn exhausted(budget: Budget, limit: String) -> Failure {
    let advice = "No more will run. Stop, and report what is done and what is left.";
    let message = format!("{budget} budget exhausted: this session may use {limit}. {advice}");
    let mut failure = Failure::new(Code::BudgetExhausted, message);
    failure.reply.data.budget = Some(budget);
    failure
}
