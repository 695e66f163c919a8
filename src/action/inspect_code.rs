//! Reads a planned change as code: which syntax errors it adds, and which definitions it takes from their users.

use std::time::Duration;

use serde::Serialize;

use super::context::Context;
use super::plan::Proposal;
use super::sources::{decoded, source_text};
use super::still_used::{EditedSource, still_used};
use crate::settings::rules::SyntaxCheck;
use crate::syntax::{Deadline, Language, SOURCE_BYTES, SyntaxFault, Unparsed, added_faults};
use crate::types::cancel::Cancel;
use crate::types::change::{ChangeSet, Step, step_at};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, clipped};

/// For all the files of one change.
const CHECK_TIME: Duration = Duration::from_secs(6);
const NAMED_ERRORS: usize = 3;

#[derive(Serialize)]
struct AddedError {
    path: RelPath,
    line: usize,
    message: String,
    #[serde(skip)]
    source_line: String,
}

/// Undo and redo only bring back what was there, so they are never judged.
pub fn inspect_code(mut proposal: Proposal, context: &Context) -> Result<Proposal> {
    let (change, setting) = (&proposal.change, context.policy.rules.syntax);
    if setting == SyntaxCheck::Off || change.reversal.is_some() {
        return Ok(proposal);
    }
    let deadline = Deadline::after(CHECK_TIME, context.cancel);
    let (mut errors, mut sources, mut unchecked) = (Vec::new(), Vec::new(), Vec::new());
    // Deleted files come last, since they can add no error.
    let (kept, deleted): (Vec<_>, Vec<_>) = change.steps.iter().partition(|step| step.after.file().is_some());
    for step in kept.into_iter().chain(deleted) {
        match examine(step, change, context, &deadline) {
            Some(Ok((source, added))) => {
                errors.extend(added);
                sources.push(source);
            }
            Some(Err(why)) if step.after.file().is_some() => unchecked.push((&step.path, why)),
            _ => {}
        }
    }
    let mut notes = Vec::new();
    if !errors.is_empty() {
        errors.truncate(DATA_ITEMS);
        if setting == SyntaxCheck::Refuse {
            return Err(refusal(&errors));
        }
        notes.push(errors_note(&errors));
        proposal.reply = proposal.reply.data("syntax_errors", &errors);
    }
    if let Some((_, why)) = unchecked.first().filter(|_| setting == SyntaxCheck::Refuse) {
        notes
            .push(format!("The syntax of {} was not checked: {why}.", listed(unchecked.iter().map(|(path, _)| *path))));
    }
    // A definition that seems gone may only be in a part that was not understood.
    if errors.is_empty() && unchecked.is_empty() && !deadline.requested() {
        notes.extend(still_used(&sources, change, context));
    }
    context.cancel.check()?;
    proposal.reply.notes.splice(..0, notes);
    Ok(proposal)
}

type Examined = Result<(EditedSource, Vec<AddedError>), Unparsed>;

/// `None` if the step writes or deletes no text in a known language.
fn examine(step: &Step, change: &ChangeSet, context: &Context, stop: &dyn Cancel) -> Option<Examined> {
    let mut language = Language::of(&step.path).filter(|&language| language != Language::Markdown)?;
    let origin = step.moved_from.as_ref().and_then(|from| step_at(&change.steps, from)).unwrap_or(step);
    let is_deleted = step.after.file().is_none();
    if origin.before.same_content(&step.after) || is_deleted && !(language.is_code() && step.before.file().is_some()) {
        return None;
    }
    if stop.requested() {
        return Some(Err(Unparsed::Stopped));
    }
    if [&origin.before, &step.after].iter().filter_map(|it| it.file()).any(|it| it.size > 2 * SOURCE_BYTES as u64) {
        return Some(Err(Unparsed::TooLarge));
    }
    let new = step.after.file().map_or(Some(String::new()), |file| decoded(change.contents.get(&file.digest)?))?;
    let old = origin.before.file().and_then(|file| match change.contents.get(&file.digest) {
        Some(bytes) => decoded(bytes),
        None => source_text(&origin.path, &context.view)?.ok(),
    });
    let old = old.unwrap_or_default();
    let parse = |language, text: &str| context.parser.symbols_and_faults(language, text, stop);
    let mut compare = || {
        let mut after = parse(language, &new)?;
        if !language.is_code() && after.faults.is_empty() {
            return Ok((after.clone(), after));
        }
        let mut before = parse(language, &old)?;
        // Whatever reads this file may well take comments, if it had some.
        if language == Language::Json && !before.faults.is_empty() {
            language = Language::JsonWithComments;
            (before, after) = (parse(language, &old)?, parse(language, &new)?);
        }
        Ok((before, after))
    };
    Some(compare().map(|(before, after)| {
        let locate = |SyntaxFault { line, message, .. }| {
            let source_line = clipped(new.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim(), 80);
            AddedError { path: step.path.clone(), line, message, source_line }
        };
        let errors = added_faults((&old, &before.faults), (&new, &after.faults)).into_iter().map(locate).collect();
        (EditedSource { path: step.path.clone(), language, before, after }, errors)
    }))
}

impl AddedError {
    fn describe(&self) -> String {
        let Self { path, line, message, source_line } = self;
        format!("{}:{line}: {message}, in `{source_line}`", clipped(path.as_str(), 120))
    }
}

fn errors_note(errors: &[AddedError]) -> String {
    let named: Vec<_> = errors.iter().take(NAMED_ERRORS).map(AddedError::describe).collect();
    match errors.len() {
        1 => format!("This adds a syntax error: {}.", named[0]),
        ..=NAMED_ERRORS => format!("This adds syntax errors: {}.", named.join("; ")),
        count => format!("This adds {count} syntax errors, among them {}.", named.join("; ")),
    }
}

fn refusal(errors: &[AddedError]) -> Failure {
    let named: String = errors.iter().take(20).map(|error| error.describe() + "\n").collect();
    let message = format!(
        "nothing was changed, since the result would not parse. Send the change again with this mended (the lines \
         are those of the result):\n{named}"
    );
    Failure::with_reply(Code::Syntax, Reply::new(message).data("syntax_errors", errors))
}
