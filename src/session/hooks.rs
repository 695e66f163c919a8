//! Runs the hooks that follow a change, and adds their results to that change's answer.

use serde::Serialize;

use super::command_changes::CommandChanges;
use super::execute::{Edited, Executor, RequestScope};
use crate::command::{Hook, Prepared, Sequence};
use crate::history::preview::preview;
use crate::history::record::{Commit, Purpose};
use crate::history::seen::{FilePart, Knowledge, SeenPart};
use crate::jail::FileKind;
use crate::policy::{Policy, Ruling};
use crate::types::caches::is_cache;
use crate::types::change::{FileNode, Step};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, clipped};
use crate::types::status::Status;

/// The least room for one hook's output.
const MIN_OUTPUT: usize = 256;
/// A longer diff costs a model more than reading the part that it needs.
const DIFF_BYTES: usize = 4096;

/// An item of `data.hooks`.
#[derive(Serialize)]
struct HookResult {
    command: String,
    /// A command's status, or the code of what kept it from having one.
    status: serde_json::Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<RelPath>,
}

impl Executor {
    /// For the files that `steps` leave. One that is deleted has nothing to check.
    pub(super) fn hooks_after<'a>(&self, steps: impl Iterator<Item = &'a Step> + Clone) -> Vec<Hook> {
        self.commands.hooks_for(steps.filter(|step| step.after.file().is_some()).map(|step| &step.path))
    }

    /// The hooks for what the request's commands changed. A command is not its own hook.
    pub(super) fn hooks_after_command(&self, name: &str, commits: &[Commit]) -> Option<(u64, Vec<Hook>)> {
        let number = |commit: &Commit| match commit.purpose {
            Purpose::CommandChange(number) => Some(number),
            _ => None,
        };
        let steps = commits.iter().filter(|commit| number(commit).is_some()).flat_map(|commit| &commit.steps);
        let mut steps: Vec<&Step> = steps.collect();
        steps.sort_by_key(|step| &step.path);
        steps.dedup_by_key(|step| &step.path);
        let mut hooks = self.hooks_after(steps.into_iter());
        hooks.retain(|hook| hook.name != name);
        Some((commits.iter().rev().find_map(number)?, hooks)).filter(|(_, hooks)| !hooks.is_empty())
    }

    /// The change stands, whatever becomes of its hooks. Also gives the contents that the session now knows whole.
    pub(super) fn run_hooks(
        &mut self,
        Edited { number, hooks, mut reply }: Edited,
        policy: &Policy,
        scope: &mut RequestScope,
    ) -> (Reply, Vec<SeenPart>) {
        let max_output = scope.recorder.max_output;
        let first_commit = scope.recorder.by_commands.len();
        let (mut results, count) = (Vec::new(), hooks.len());
        for (index, mut hook) in hooks.into_iter().enumerate() {
            // An earlier hook may have removed some.
            hook.paths.retain(|path| self.jail.stat(path).ok().flatten().is_some_and(|it| it.kind == FileKind::File));
            if hook.paths.is_empty() {
                continue;
            }
            // One share is left for the diff, and for the lines that name the hooks.
            let room = (max_output.saturating_sub(reply.output.len()) / (count - index + 1)).max(MIN_OUTPUT);
            let earlier_commits = scope.recorder.by_commands.len();
            let result = self.run_hook(&hook, number, room, policy, scope);
            let changed = changed_files(&scope.recorder.by_commands[earlier_commits..]).map(|step| step.path.clone());
            results.push(add_result(&mut reply, hook.name, result, changed.take(DATA_ITEMS).collect(), room));
        }
        let steps: Vec<Step> = changed_files(&scope.recorder.by_commands[first_commit..]).cloned().collect();
        let seen = self.show_work(&steps, &mut reply, scope);
        (reply.data("hooks", results), seen)
    }

    fn run_hook(
        &mut self,
        hook: &Hook,
        number: u64,
        room: usize,
        policy: &Policy,
        scope: &mut RequestScope,
    ) -> Result<Reply> {
        scope.cancel.check()?;
        scope.time_left = policy.time_left(scope.recorder.ledger.spent())?;
        let invocations = loop {
            let sequence = match self.commands.prepare_hook(hook)? {
                Prepared::Ready(invocation) => self.commands.with_needs(invocation)?,
                Prepared::NeedsProbe(probe) => Sequence::NeedsProbe(probe),
            };
            match sequence {
                Sequence::Ready(invocations) => break invocations,
                Sequence::NeedsProbe(probe) => self.probe(super::decide::permit_to_read(probe, policy)?),
            }
        };
        match policy.judge(None, invocations, None)? {
            Ruling::Go(permits) => self.run_sequence(permits, scope, CommandChanges::joining(number), room),
            Ruling::Ask { reason, .. } => {
                let message = format!("It did not run, since {reason}. Call it yourself, and the user is asked.");
                Err(Failure::new(Code::ApprovalRequired, message))
            }
        }
    }

    /// A model that knew a file, and is shown all that the hooks did to it, still knows it.
    fn show_work(&self, steps: &[Step], reply: &mut Reply, scope: &RequestScope) -> Vec<SeenPart> {
        if steps.is_empty() {
            return Vec::new();
        }
        let lead = "The hooks changed this, so base your next edit on it:\n";
        let room = scope.recorder.max_output.saturating_sub(reply.output.len() + lead.len() + 1).min(DIFF_BYTES);
        let fetch = |_: &RelPath, content: &FileNode| self.committer.store.read(content).ok();
        let diff = preview(steps, &fetch, room + 1);
        if diff.len() > room {
            let mut paths: Vec<&RelPath> = steps.iter().map(|step| &step.path).collect();
            paths.sort();
            paths.dedup();
            reply.notes.insert(0, format!("Hooks changed {}; `read` that before you edit it again.", listed(paths)));
            return Vec::new();
        }
        add_line(&mut reply.output, &format!("{lead}{diff}"));
        let mut seen: Vec<SeenPart> = Vec::new();
        for step in steps {
            let (Some(old), Some(new)) = (step.before.file(), step.after.file()) else { continue };
            let knows = |bytes: Vec<u8>| scope.recorder.ledger.seen.knowledge(&step.path, &bytes) == Knowledge::Whole;
            let follows_known = seen.iter().any(|it| it.path == step.path && it.part.digest == old.digest);
            if follows_known || fetch(&step.path, old).is_some_and(knows) {
                seen.push(SeenPart { path: step.path.clone(), part: FilePart::whole(new.digest, new.size) });
            }
        }
        seen
    }
}

fn changed_files(commits: &[Commit]) -> impl Iterator<Item = &Step> {
    let edits = commits.iter().filter(|commit| commit.purpose != Purpose::SideEffect);
    edits.flat_map(|commit| &commit.steps).filter(|step| step.has_content() && !is_cache(&step.path))
}

fn add_result(
    reply: &mut Reply,
    command: String,
    result: Result<Reply>,
    changed: Vec<RelPath>,
    room: usize,
) -> HookResult {
    let (status, own) = match result {
        Ok(own) => (serde_json::json!(own.data.status.unwrap_or(Status::Failed)), own),
        Err(failure) => (serde_json::json!(failure.code), *failure.reply),
    };
    let said = [own.output.trim_end(), &own.notes.join(" ")].map(|text| clipped(text, room));
    add_line(&mut reply.output, &format!("hook `{command}`: {}", status.as_str().unwrap_or_default()));
    said.iter().filter(|text| !text.is_empty()).for_each(|text| add_line(&mut reply.output, text));
    HookResult { command, status, changed }
}

fn add_line(output: &mut String, line: &str) {
    if !output.is_empty() && !output.ends_with('\n') {
        output.push('\n');
    }
    output.push_str(line);
}
