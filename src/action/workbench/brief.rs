//! `brief`: what a fresh agent needs, put together from the records.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::fact_store::{FILE_BYTES, FactStore};
use super::instructions::{instructions_in, nested_instructions, spellings};
use super::recall::{CAUTION, Recall};
use super::wording::{file_text, plain_page};
use crate::action::context::Context;
use crate::action::plan::{Answer, Plan};
use crate::action::tool::Action;
use crate::claims::{LiveClaim, live_claims};
use crate::history::ChangeLog;
use crate::types::caches::is_cache;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::{Reply, counted, first_few};
use crate::workbench::{EarlierSession, Progress, checklist, files_state, unfinished_sessions};

/// Older plans get a line each.
const WHOLE_PLANS: usize = 10;
const CHANGED_FILES: usize = 100;

/// Call first: gives the project's instructions, unfinished plans, decisions, memory and claims.
#[derive(Deserialize, JsonSchema)]
pub struct Brief {
    cursor: Option<String>,
}

type Section = fn(&Context) -> Result<String>;

impl Action for Brief {
    fn plan(self, context: &Context) -> Result<Plan> {
        let sections: [(&str, Section); 4] =
            [("Plans", plans), ("Claims", claims), ("Instructions", instructions), ("Memory", memory)];
        let mut parts = Vec::new();
        for (title, section) in sections {
            // One damaged record must not keep an agent from the rest.
            let text = match section(context) {
                Err(failure) if failure.code == Code::Cancelled => return Err(failure),
                result => result.unwrap_or_else(|failure| format!("This part is missing: {failure}")),
            };
            parts.extend((!text.is_empty()).then(|| format!("# {title}\n\n{}\n", text.trim_end())));
        }
        if parts.is_empty() {
            parts.push("There is nothing to hand over: no plan, claim, instruction file or memory.\n".to_owned());
        }
        let mut plan = plain_page(Reply::new(parts.join("\n")), self.cursor.as_deref(), context.max_output())?;
        // By its last page the brief has shown the root's instructions, so no later action need name them.
        if let Plan::Answer(Answer { reply, next: None, .. }) = &mut plan
            && context.policy.allows("read")
        {
            reply.data.workbench.context_named = spellings(&instructions_in(&RelPath::root(), context));
        }
        Ok(plan)
    }

    fn is_repeatable(&self) -> bool {
        false
    }
}

fn plans(context: &Context) -> Result<String> {
    let (workbench, view) = (&context.workbench, &context.view);
    let files_now = LazyCell::new(|| files_state(view.tree, &context.policy.rules));
    let work = |progress, changes| work(progress, changes, &|| *files_now, context);
    let (sessions, faults) = unfinished_sessions(workbench.state, view.location(), context.session, context.cancel)?;
    let mut text = String::new();
    if !workbench.progress.steps.is_empty() || context.changes.numbers().next().is_some() {
        text += &format!("## This session\n\n{}\n", work(workbench.progress, context.changes));
    }
    let (recent, older) = sessions.split_at(sessions.len().min(WHOLE_PLANS));
    for EarlierSession { name, is_live, progress, changes } in recent {
        let state = if *is_live { "still at work" } else { "ended with steps open" };
        text += &format!("## Session {name}, {state}\n\n{}\n", work(progress, changes));
    }
    for EarlierSession { name, progress, .. } in older {
        let open: Vec<_> = progress.steps.iter().filter(|it| it.is_open()).map(|it| it.step.as_str()).collect();
        text += &format!("Session {name} left {} open: {}\n\n", counted(open.len(), "step"), open.join("; "));
    }
    if sessions.iter().any(|session| !session.is_live) {
        text += "Agents wrote these plans; your own task comes first. To take one over, send its steps to `plan` in the \
                 same words. It leaves this list once they are completed.\n";
    }
    Ok(text + &faults.join("\n"))
}

fn work(progress: &Progress, changes: &ChangeLog, files_now: &dyn Fn() -> Digest, context: &Context) -> String {
    let paths = changes.steps(false).filter(|step| step.has_content()).map(|step| &step.path);
    let paths: BTreeSet<_> = paths.filter(|path| !is_cache(path) && is_visible(path, context)).collect();
    let changed =
        if paths.is_empty() { "none".to_owned() } else { first_few(paths, CHANGED_FILES, RelPath::to_string) };
    let (_, verdict) = progress.verdict(&context.policy.rules, context.commands.settings(), files_now);
    format!("{}\nChanged files: {changed}\n{verdict}\n", checklist(&progress.steps)).trim_start().to_owned()
}

fn claims(context: &Context) -> Result<String> {
    let claims = live_claims(context.workbench.state, context.view.location());
    let line = |LiveClaim { session, agent, paths }: LiveClaim| {
        let paths: Vec<_> = paths.iter().filter(|path| is_visible(path, context)).map(ToString::to_string).collect();
        let holder = if session == *context.session { "This session".to_owned() } else { format!("Session {session}") };
        let agent = agent.map(|agent| format!(" (agent {agent})")).unwrap_or_default();
        (!paths.is_empty()).then(|| format!("- {holder}{agent} holds {}\n", paths.join(", ")))
    };
    Ok(claims.map_err(|error| Failure::io("list the claims", error))?.into_iter().filter_map(line).collect())
}

fn instructions(context: &Context) -> Result<String> {
    let mut text = String::new();
    if !context.policy.allows("read") {
        return Ok(text);
    }
    for path in instructions_in(&RelPath::root(), context) {
        let content = match file_text(&context.view, path.as_str(), FILE_BYTES) {
            Ok((_, content)) => content.replace("\r\n", "\n"),
            Err(failure) => format!("Not shown: {failure} Use `read`."),
        };
        text += &format!("## {path}\n\n{}\n\n", content.trim_end());
    }
    let nested = nested_instructions(context);
    if !nested.is_empty() {
        text += "## In folders\n\nRead each before you work in its folder.\n\n";
        text.extend(nested.iter().map(|path| format!("- {path}\n")));
    }
    Ok(text)
}

fn memory(context: &Context) -> Result<String> {
    if !context.policy.allows("memory") {
        return Ok(String::new());
    }
    let store = match FactStore::open(context) {
        // The folder is hidden, and the refusal would name it.
        Err(failure) if failure.code == Code::PolicyDenied => return Ok(String::new()),
        result => result?,
    };
    let mut recall = Recall::new(&store, context);
    let (decisions, rest): (Vec<_>, Vec<_>) = recall.facts.iter().partition(|fact| recall.is_standing_decision(fact));
    let decisions: String = decisions.into_iter().map(|fact| recall.whole(fact) + "\n").collect();
    let index = rest.into_iter().map(|fact| recall.line(fact)).collect::<String>() + &recall.omissions();
    let parts = [("Decisions", decisions), ("Index", index)].into_iter().filter(|(_, text)| !text.is_empty());
    let text: String = parts.map(|(title, text)| format!("## {title}\n\n{text}")).collect();
    Ok(if text.is_empty() { text } else { format!("{CAUTION}\n\n{text}") })
}

fn is_visible(path: &RelPath, context: &Context) -> bool {
    [false, true].into_iter().all(|is_folder| context.view.rules.hiding_rule(path, is_folder).is_none())
}
