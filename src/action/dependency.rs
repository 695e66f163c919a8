//! The folders outside the workspace that `read`, `list` and `search` may look into, each in a jail of its own.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::context::Context;
use super::schema::Definition;
use super::view::View;
use crate::jail::{FinalLink, Jail};
use crate::policy::FileRules;
use crate::search::{ResultPage, Tree};
use crate::settings::rules::{FileSettings, ReadableFolder};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::clipped;

/// The most that the folders' names may add to a tool's description or a message.
const NAMES_BYTES: usize = 300;
const MIN_PAGE_BYTES: usize = 64;

pub struct Dependency {
    jail: Arc<Jail>,
    rules: Arc<FileRules>,
    tree: Tree,
}

impl Dependency {
    /// The folder that `spelled` lies in. `None` if it is for the workspace to find.
    pub fn holding(spelled: &str, context: &Context) -> Result<Option<Self>> {
        let settings = &context.policy.rules.files;
        let is_escape = |failure: &Failure| failure.code == Code::PathEscape;
        if settings.also_read.is_empty() {
            return Ok(None);
        }
        let Some(escape) = context.view.locate(spelled, FinalLink::Follow).err().filter(is_escape) else {
            return Ok(None);
        };
        let is_in = |folder: &&ReadableFolder| folder.spellings.iter().any(|it| Utf8Path::new(spelled).starts_with(it));
        for folder in settings.also_read.iter().filter(is_in) {
            let dependency = Self::open(folder, settings, context.view.spellings())?;
            if !dependency.jail.resolve(spelled, FinalLink::Follow).is_err_and(|failure| is_escape(&failure)) {
                return Ok(Some(dependency));
            }
        }
        let note = format!("These folders can be read too, by absolute path: {}.", names(settings));
        Err(Failure::with_reply(escape.code, escape.reply.note(note)))
    }

    fn open(folder: &ReadableFolder, settings: &FileSettings, workspace: &[Utf8PathBuf]) -> Result<Self> {
        let location = folder.spellings.first().map_or(Utf8Path::new(""), Utf8PathBuf::as_path);
        let jail = Jail::open(location).map_err(|error| Failure::io(format_args!("open {location}"), error))?;
        if jail.location() != location {
            let message = format!("{location} has become a symlink since the session began. Tell the user.");
            return Err(Failure::new(Code::PathEscape, message));
        }
        // The workspace's own rules start from its root, so it is never entered from above. /proc has our environment.
        let closed = workspace.iter().map(Utf8PathBuf::as_path).chain([Utf8Path::new("/proc")]);
        let closed = closed.filter_map(|path| path.strip_prefix(location).ok()).map(exact_glob);
        let hide = settings.hide.iter().cloned().chain(closed).collect();
        let settings = FileSettings { hide, state_folder: folder.state_folder.clone(), ..FileSettings::default() };
        let rules = FileRules::new(&settings).map_err(|error| Failure::new(Code::Internal, error.to_string()))?;
        let (jail, rules) = (Arc::new(jail.also_known_as(&folder.spellings)), Arc::new(rules));
        Ok(Self { tree: Tree::new(jail.clone(), rules.clone(), false), jail, rules })
    }

    pub fn view<'a>(&'a self, context: &Context<'a>) -> View<'a> {
        context.view.outside(&self.jail, &self.rules, &self.tree)
    }

    /// True for a virtual environment, whose own .gitignore is `*`.
    pub fn ignores_everything(&self) -> bool {
        self.tree.is_ignored(&RelPath::root().join("\u{1}"), true)
    }

    /// A page whose lines start with paths, with those made absolute. `page_of` makes one of a given size.
    pub fn absolute_page(&self, max_bytes: usize, page_of: impl Fn(usize) -> Result<ResultPage>) -> Result<ResultPage> {
        let start = format!("{}/", self.jail.location().as_str().trim_end_matches('/'));
        let mut room = max_bytes;
        loop {
            let page = page_of(room)?;
            let output: String = page.output.split_inclusive('\n').flat_map(|line| [&start, line]).collect();
            if output.len() <= max_bytes || room <= MIN_PAGE_BYTES {
                return Ok(ResultPage { output, ..page });
            }
            room = (page.output.len() * max_bytes / output.len()).clamp(MIN_PAGE_BYTES, room - 1);
        }
    }
}

/// Tells a model of the folders, which it could not guess.
pub fn mention(definition: &mut Definition, settings: &FileSettings) {
    if !settings.also_read.is_empty() {
        definition.description += &format!(" With list and search, it also takes paths in {}", names(settings));
    }
}

fn names(settings: &FileSettings) -> String {
    let locations = settings.also_read.iter().filter_map(|folder| folder.spellings.first());
    clipped(&locations.map(|location| location.as_str()).collect::<Vec<_>>().join(", "), NAMES_BYTES)
}

fn exact_glob(path: &Utf8Path) -> String {
    let escaped = |c: char| "\\*?[]{} ".contains(c).then_some('\\').into_iter().chain([c]);
    "/".chars().chain(path.as_str().chars().flat_map(escaped)).collect()
}
