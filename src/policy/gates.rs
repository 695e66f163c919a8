//! The gate chain: budget, tool permission, repeats, then the planned effect. The first refusal ends it.

use std::sync::Arc;
use std::time::Duration;

use super::{Access, BadGlob, FileRules, Nature, Permission, Rules};
use crate::types::change::{ChangeSet, Node};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::counted;

pub struct Policy {
    pub rules: Rules,
    pub files: Arc<FileRules>,
    tools: Vec<(&'static str, Nature)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub actions: u64,
    pub output_bytes: u64,
    pub time: Duration,
}

pub enum Effect<'a> {
    Look,
    Change(&'a ChangeSet),
    Command { name: &'a str, permission: Permission },
}

/// Proof that an effect passed the gates. Only this module can make one.
#[derive(Debug)]
pub struct Permit(());

#[derive(Debug)]
pub enum Ruling {
    Go(Permit),
    /// With the reason, as in "Cargo.toml matches the ask rule ...".
    Ask(String),
}

impl Ruling {
    /// The host has seen this very effect, and said yes.
    pub fn approved(self) -> Self {
        Self::Go(Permit(()))
    }
}

impl Policy {
    pub fn new(rules: Rules, tools: impl IntoIterator<Item = (&'static str, Nature)>) -> Result<Self, BadGlob> {
        Ok(Self { files: Arc::new(FileRules::new(&rules.files)?), rules, tools: tools.into_iter().collect() })
    }

    pub fn check_budget(&self, spent: Spent) -> Result<()> {
        let limits = &self.rules.limits;
        if let Some(limit) = limits.actions.filter(|&limit| spent.actions >= limit) {
            return Err(exhausted("action", counted(limit as usize, "request")));
        }
        if let Some(limit) = limits.total_output_bytes.filter(|&limit| spent.output_bytes >= limit) {
            return Err(exhausted("output", format!("{limit} bytes of output")));
        }
        self.time_left(spent).map(drop)
    }

    pub fn time_left(&self, spent: Spent) -> Result<Option<Duration>> {
        match self.rules.limits.milliseconds.map(Duration::from_millis) {
            Some(limit) if spent.time >= limit => Err(exhausted("time", format!("{} s", limit.as_secs_f64()))),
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
    pub fn judge(&self, tool: Option<&str>, effect: Effect) -> Result<Ruling> {
        let mut reason = tool.and_then(|tool| self.reason_to_ask(tool));
        match effect {
            Effect::Look | Effect::Command { permission: Permission::Allow, .. } => {}
            Effect::Command { name, permission: Permission::Ask } => {
                reason = Some(format!("the command `{name}` has permission = \"ask\""));
            }
            Effect::Command { name, permission: Permission::Deny } => {
                return Err(self.denied(&format!("the command `{name}` has permission = \"deny\"")));
            }
            Effect::Change(change) => {
                for effect in change.effects.iter().filter(|_| tool.is_some()) {
                    self.check_tool(effect, &format!("this change would {effect} a file, and "))?;
                    reason = reason.or_else(|| self.reason_to_ask(effect));
                }
                reason = self.judge_paths(change)?.or(reason);
            }
        }
        Ok(reason.map_or(Ruling::Go(Permit(())), Ruling::Ask))
    }

    /// The tools that a model may call.
    pub fn offered(&self) -> impl Iterator<Item = &'static str> {
        let tools = self.tools.iter().filter(|(name, nature)| *nature != Nature::Meta && self.refusal(name).is_none());
        tools.map(|(name, _)| *name)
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
        if self.files.is_read_only() && self.tools.contains(&(tool, Nature::Changes)) {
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

pub fn check_sight(files: &FileRules, path: &RelPath, is_folder: bool) -> Result<()> {
    files.hiding_rule(path, is_folder).map_or(Ok(()), |rule| Err(hidden(path, rule)))
}

/// Whether `path` may change, and if so, any reason to ask first. Scopes such as `*.py` say nothing of folders, so
/// a folder that changes along with its contents is judged by those.
pub fn check_change(files: &FileRules, path: &RelPath, is_folder: bool, by_contents: bool) -> Result<Option<String>> {
    let scope = || match files.write_scope() {
        Some([]) => "No path may change.".to_owned(),
        Some(globs) => format!("Only paths that match these may change: {}", globs.join(", ")),
        None => "Make the change in another file, or tell the user what is needed.".to_owned(),
    };
    match files.access(path, is_folder) {
        Access::Hidden(rule) => Err(hidden(path, rule)),
        _ if files.is_read_only() => Err(denied("the session is read-only. Describe the change instead.".into())),
        Access::Protected(rule) => {
            Err(denied(format!("{path} is protected (rule: {rule}): it can be read, but not changed. {}", scope())))
        }
        Access::OutOfScope if !by_contents => Err(denied(format!("{path} is outside the write scope. {}", scope()))),
        Access::Ask(glob) if !by_contents => Ok(Some(format!("{path} matches the ask rule {glob}"))),
        _ => Ok(None),
    }
}

fn hidden(path: &RelPath, rule: &str) -> Failure {
    denied(format!(
        "{path} is hidden (rule: {rule}): it cannot be read, listed, searched or changed. Work with the files that \
         `list` shows, or ask the user for what you need."
    ))
}

fn denied(message: String) -> Failure {
    Failure::new(Code::PolicyDenied, format!("denied by policy: {message}"))
}

fn exhausted(budget: &str, limit: String) -> Failure {
    let advice = "No more will run. Stop, and report what is done and what is left.";
    Failure::new(Code::BudgetExhausted, format!("{budget} budget exhausted: this session may use {limit}. {advice}"))
        .data("budget", budget)
}
