//! The facts of a workspace, in whichever of the two places they live.

use super::wording::{decoded, file_text, too_long};
use crate::action::context::Context;
use crate::action::draft::Draft;
use crate::action::plan::Plan;
use crate::jail::{FileKind, FinalLink};
use crate::text::Document;
use crate::types::change::{Node, Operation};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::Reply;
use crate::workbench::{Fact, INDEX_FILE, NotebookChange, fact_name, index_text};

pub const FILE_BYTES: usize = MIB;

pub struct FactStore<'a> {
    context: &'a Context<'a>,
    /// Where it really is in the workspace. `None` in the state folder.
    folder: Option<RelPath>,
    has_index: bool,
    /// Sorted by name.
    pub facts: Vec<Fact>,
    /// The name of each file that does not read as a fact, and why.
    pub unreadable: Vec<(String, Failure)>,
}

/// Where the operator's memory folder really is, if there is one.
pub fn memory_folder(context: &Context) -> Result<Option<RelPath>> {
    let Some(folder) = &context.policy.rules.memory.folder else { return Ok(None) };
    let found = context.view.locate(&format!("{}/", folder.0.as_str()), FinalLink::Follow);
    found.map(|found| Some(found.path)).map_err(|failure| failure.within("[memory] folder"))
}

impl<'a> FactStore<'a> {
    pub fn open(context: &'a Context<'a>) -> Result<Self> {
        let folder = memory_folder(context)?;
        let file_names = file_names(folder.as_ref(), context)?;
        let has_index = file_names.iter().any(|name| name == INDEX_FILE);
        let mut store = Self { context, folder, has_index, facts: Vec::new(), unreadable: Vec::new() };
        for file_name in file_names {
            context.cancel.check()?;
            let Some(name) = fact_name(&file_name) else { continue };
            match store.text_of(&file_name) {
                // Such a name could pass for a part of the brief.
                Ok(_) if name.contains(char::is_control) => {
                    let failure = Failure::arguments("its name holds a control character.");
                    store.unreadable.push((name.escape_debug().to_string(), failure));
                }
                Ok(text) => store.facts.push(Fact::parse(name, &text)),
                Err(failure) if failure.code == Code::PolicyDenied => {}
                Err(failure) => store.unreadable.push((name.replace(char::is_control, " "), failure)),
            }
        }
        store.facts.sort_by(|a, b| a.name.cmp(&b.name));
        store.unreadable.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(store)
    }

    /// Fails if its file cannot be read, so that nothing is replaced unseen.
    pub fn get(&self, name: &str) -> Result<Option<&Fact>> {
        if let Some((_, failure)) = self.unreadable.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return Err(failure.clone().within(format_args!("ask the user to mend the fact {name}")));
        }
        let exact = self.facts.iter().find(|fact| fact.name == name);
        Ok(exact.or_else(|| self.facts.iter().find(|fact| fact.is_named(name))))
    }

    pub fn location(&self) -> String {
        self.folder.as_ref().map_or(self.context.workbench.notebook.memory_folder().to_string(), RelPath::to_string)
    }

    /// Plans to put `fact` in the place of the one with this name, or with `None`, to remove that one.
    pub fn change(&self, name: &str, fact: Option<Fact>, reply: Reply) -> Result<Plan> {
        let (file_name, content) = (format!("{name}.md"), fact.as_ref().map(Fact::to_file));
        let mut facts: Vec<Fact> = self.facts.iter().filter(|old| old.name != name).cloned().chain(fact).collect();
        facts.sort_by(|a, b| a.name.cmp(&b.name));
        let index = index_text(self.old_index()?.as_deref(), &facts);
        let Some(folder) = &self.folder else {
            let notebook = self.context.workbench.notebook.clone();
            return Ok(Plan::Notebook(NotebookChange { notebook, file_name, content, index, reply }));
        };
        let mut draft = Draft::new(self.context);
        put(&mut draft, &folder.join(&file_name), content)?;
        put(&mut draft, &folder.join(INDEX_FILE), Some(index))?;
        draft.notes.extend(reply.notes);
        Ok(Plan::Change(draft.finish(reply.output)))
    }

    /// Fails if it cannot be read, since people's own words in it would be lost.
    fn old_index(&self) -> Result<Option<String>> {
        let text = self.has_index.then(|| self.text_of(INDEX_FILE)).transpose();
        text.map_err(|failure| failure.within(format_args!("ask the user to mend {INDEX_FILE}")))
    }

    fn text_of(&self, file_name: &str) -> Result<String> {
        if let Some(folder) = &self.folder {
            return Ok(file_text(&self.context.view, folder.join(file_name).as_str(), FILE_BYTES)?.1);
        }
        let bytes = self.context.workbench.notebook.read(file_name, FILE_BYTES + 1);
        let bytes = bytes.map_err(|error| Failure::io(format_args!("read {file_name}"), error))?;
        if bytes.len() > FILE_BYTES { Err(too_long(FILE_BYTES)) } else { decoded(&bytes) }
    }
}

fn file_names(folder: Option<&RelPath>, context: &Context) -> Result<Vec<String>> {
    let view = &context.view;
    match folder {
        None => context.workbench.notebook.file_names().map_err(|error| Failure::io("list the memory", error)),
        Some(folder) if view.stat(folder)?.is_none() => Ok(Vec::new()),
        Some(folder) => {
            let files = view.entries(folder)?.entries.into_iter().filter(|(_, kind)| *kind != FileKind::Folder);
            Ok(files.map(|(name, _)| name).collect())
        }
    }
}

/// A symlink is never followed, or a repository could point a fact at any other file.
fn put(draft: &mut Draft, path: &RelPath, content: Option<String>) -> Result<()> {
    let path = draft.locate(path.as_str(), FinalLink::Keep)?;
    let Some(content) = content else {
        draft.add_operation(Operation::Delete);
        return draft.put(&path, Node::Absent);
    };
    if draft.kind(&path)?.is_none() {
        draft.add_operation(Operation::Create);
        return draft.put_file(&path, content.into_bytes(), None);
    }
    // It keeps its encoding and line ends, if those can hold the new text.
    let (old, bytes) = draft.read(&path)?;
    let kept = Document::new(bytes).and_then(|mut it| it.replace_all(&content).ok().map(|_| it.into_bytes()));
    draft.put_file(&path, kept.unwrap_or_else(|| content.into_bytes()), Some(old))
}
