//! Where a diff comes from: a file, a branch or a session.

use std::collections::BTreeMap;

use crate::edit::{Side, git_diff};
use crate::git::{BranchChange, GitProgram};
use crate::history::{ChangeLog, NetStep, Store, net};
use crate::policy::FileRules;
use crate::text::Document;
use crate::types::caches::is_cache;
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{EDIT_FILE_BYTES, MIB};
use crate::types::path::{RelPath, listed};

pub const DIFF_BYTES: usize = 16 * MIB;

#[derive(Default)]
pub struct DiffSource {
    pub bytes: Vec<u8>,
    /// For a person, as in "main...HEAD".
    pub title: String,
    /// The commit to which the line numbers belong.
    pub head: Option<String>,
    /// The full text of new files, by path, where it is known.
    pub wholes: BTreeMap<String, String>,
    pub notes: Vec<String>,
}

impl DiffSource {
    pub fn of_branch(git: &GitProgram, branch: &BranchChange, title: String) -> Result<Self> {
        let bytes = branch.diff(git).map_err(|fault| if fault.code == Code::TooLarge { too_large() } else { fault })?;
        let nothing = "The head has no change since the merge base. What is not committed was not reviewed; for that, \
                       run `git diff HEAD | action-shell review --diff -`.";
        let notes = Vec::from_iter(bytes.is_empty().then(|| nothing.to_owned()));
        Ok(Self { bytes, title, head: Some(branch.head.as_str().to_owned()), notes, ..Self::default() })
    }

    /// What the `diff` action shows, but with every text file decoded.
    pub fn of_session(changes: &ChangeLog, store: &Store, rules: &FileRules, title: String) -> Result<Self> {
        let mut source = Self { title, ..Self::default() };
        let is_visible = |path: &RelPath| rules.hiding_rule(path, false).is_none();
        let mut steps: Vec<NetStep> = Vec::new();
        let mut places = BTreeMap::new();
        for step in net(changes.steps(false)).into_iter().filter(|step| step.sides().all(|(path, _)| is_visible(path)))
        {
            let path = step.path().cloned().unwrap_or_default();
            let place = *places.entry(path.clone()).or_insert(steps.len());
            if place == steps.len() {
                steps.push(step);
            } else {
                steps[place].new = step.new;
                source.notes.push(format!("Something else changed {path} during the session; that is reviewed too."));
            }
        }
        for step in &steps {
            source.add(step, store)?;
            source.check_size()?;
        }
        let uncovered = Vec::from_iter(changes.uncovered().iter().filter(|path| !is_cache(path) && is_visible(path)));
        if !uncovered.is_empty() {
            source.notes.push(format!("What commands did to {} was not recorded or reviewed.", listed(uncovered)));
        }
        Ok(source)
    }

    pub fn check_size(&self) -> Result<()> {
        if self.bytes.len() > DIFF_BYTES { Err(too_large()) } else { Ok(()) }
    }

    fn add(&mut self, step: &NetStep, store: &Store) -> Result<()> {
        let path = step.path().cloned().unwrap_or_default();
        if step.sides().any(|(_, node)| node.file().is_some_and(|file| file.size > EDIT_FILE_BYTES)) {
            self.notes.push(format!("{path} was not reviewed: it is too large for a diff."));
            return Ok(());
        }
        let load = |(_, node): &(RelPath, Node)| match node {
            Node::File(file) => {
                let bytes = store.read(file).map_err(|error| Failure::io(format_args!("read {path}"), error))?;
                let is_plain = str::from_utf8(&bytes).is_ok() && !bytes.contains(&0);
                let decoded = (!is_plain).then(|| Document::new(bytes.clone())).flatten();
                let content = decoded.map_or(bytes, |document| document.text().into());
                Ok((if file.mode & 0o100 == 0 { 0o100644 } else { 0o100755 }, content))
            }
            Node::Symlink { target, .. } => Ok((0o120000, target.clone().into_bytes())),
            _ => Err(Failure::new(Code::Internal, format!("{path} is recorded without content"))),
        };
        let (old, new) = (step.old.as_ref().map(load).transpose()?, step.new.as_ref().map(load).transpose()?);
        let [before, after] = [(&step.old, &old), (&step.new, &new)].map(|(side, loaded)| {
            let ((path, _), (git_mode, content)) = side.as_ref().zip(loaded.as_ref())?;
            Some(Side { path, git_mode: *git_mode, content })
        });
        let section = git_diff(before, after);
        // A binary file's content would only use up the diff's limit.
        match section.split_once("\nGIT binary patch\n") {
            Some((header, _)) => self.bytes.extend(format!("{header}\nBinary files differ\n").bytes()),
            None => self.bytes.extend(section.bytes()),
        }
        let whole = new.and_then(|(_, content)| Document::new(content));
        self.wholes.extend(whole.map(|document| (path.as_str().to_owned(), document.text().to_owned())));
        Ok(())
    }
}

fn too_large() -> Failure {
    let advice = "Review it in pieces, as with `git diff BASE...HEAD -- FOLDER | action-shell review --diff -`";
    Failure::new(Code::TooLarge, format!("the diff is over {} MiB. {advice}.", DIFF_BYTES / MIB))
}
