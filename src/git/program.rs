//! Runs git on a repository, read-only, with nothing of that repository's config obeyed.
//!
//! A config can name programs under many keys, and git gains more with each release, so they cannot be overridden one
//! by one. Instead git never reads that file. It is given a common folder of our own, which has links to the real
//! objects and refs, a config with a few harmless keys, and no hooks.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::config::harmless_part;
use crate::command::{ReadOnlyAccess, ReadOnlySandbox};
use crate::jail::Jail;
use crate::repository::Repository;
use crate::sandbox::Ending;
use crate::types::cancel::{Cancel, cancelled};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const TIME: Duration = Duration::from_secs(60);
const OUTPUT_BYTES: usize = 64 * MIB;
/// All that git sees of the real common folder.
const LINKED: [&str; 7] = ["objects", "refs", "packed-refs", "reftable", "logs", "shallow", "info"];
/// The sandbox joins stdout and stderr, and a warning must not land in the middle of what is parsed.
const SPLIT_STDERR: [&str; 3] = ["/bin/sh", "-c", r#"exec git "$@" 2>"$0""#];
const STDERR_FILE: &str = "stderr";
const NOT_INSTALLED: i32 = 127;
const ENV: [(&str, &str); 9] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_PAGER", "cat"),
    ("LC_ALL", "C"),
];

/// Words in git's errors, each with our code and advice.
const KNOWN_FAULTS: [(&[&str], Code, &str); 4] = [
    (&["no such path"], Code::NotFound, "git does not track it there; `log` with that `path` shows when it did"),
    (&[" has only "], Code::InvalidArguments, "Send a lower `line`"),
    (&["alternate"], Code::Io, "It borrows objects from another repository, which must be under [sandbox] read"),
    (
        &["unable to read", "bad object", "bad file", "annot read"],
        Code::Io,
        "A partial clone lacks old objects, and nothing is fetched. Try a later `rev`",
    ),
];

pub struct GitProgram<'a> {
    sandbox: ReadOnlySandbox,
    /// git's common folder and its home.
    scratch: Jail,
    env: BTreeMap<String, String>,
    folder: Utf8PathBuf,
    cancel: &'a dyn Cancel,
}

impl<'a> GitProgram<'a> {
    /// git will run in `folder`, which lies in both the workspace and the repository's working tree.
    pub fn new(
        access: &ReadOnlyAccess,
        repository: &Repository,
        folder: &Utf8Path,
        cancel: &'a dyn Cancel,
    ) -> Result<Self> {
        if !repository.is_confirmed && !access.is_granted(&repository.common_folder) {
            return Err(unconfirmed(repository));
        }
        let sandbox = access.sandbox(readable(repository, access.jail().location()));
        let scratch = sandbox.scratch()?;
        let mut env = BTreeMap::from(ENV.map(|(name, value)| (name.to_owned(), value.to_owned())));
        env.insert("PATH".to_owned(), path_outside(access.jail()));
        for name in ["HOME", "GIT_DIR"] {
            env.insert(name.to_owned(), scratch.location().to_string());
        }
        let mut git = Self { sandbox, scratch, env, folder: folder.to_owned(), cancel };

        // So far GIT_DIR is no repository, so the file is only listed.
        let config = repository.common_folder.join("config");
        let listed = git.text(&["config", "--no-includes", "--list", "--null", "--file", config.as_str()])?;
        git.fill_common_folder(repository, &listed).map_err(|error| Failure::io("prepare a folder for git", error))?;
        let folders = [
            ("GIT_DIR", &*repository.git_folder),
            ("GIT_COMMON_DIR", git.scratch.location()),
            ("GIT_WORK_TREE", &repository.top),
        ];
        git.env.extend(folders.map(|(name, folder)| (name.to_owned(), folder.to_string())));
        Ok(git)
    }

    /// What git prints. It is a failure unless git exits with 0.
    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        match self.run(arguments)? {
            (0, printed) => Ok(printed),
            (status, _) => Err(self.failure(status)),
        }
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).into_owned())
    }

    /// git's exit status, and what it printed.
    pub fn run(&self, arguments: &[&str]) -> Result<(i32, Vec<u8>)> {
        let stderr = self.scratch.location().join(STDERR_FILE);
        let argv = [&SPLIT_STDERR[..], &[stderr.as_str(), "-C", self.folder.as_str()], arguments].concat();
        let argv = argv.into_iter().map(String::from).collect();
        let captured = self.sandbox.run(argv, self.env.clone(), TIME, OUTPUT_BYTES, self.cancel);
        let too_much = |code, limit: String| {
            Err(Failure::new(code, format!("git passed its limit of {limit}. Ask for less, with `path` or `rev`.")))
        };
        match (captured.ending, captured.printed) {
            (_, None) => too_much(Code::TooLarge, format!("{} MiB of output", OUTPUT_BYTES / MIB)),
            (Ending::TimedOut, _) => too_much(Code::Timeout, format!("{} s", TIME.as_secs())),
            (Ending::Cancelled, _) => Err(cancelled()),
            (Ending::Exited(NOT_INSTALLED), _) => {
                Err(Failure::new(Code::NoCommand, "git is not on PATH. Ask the user to install it."))
            }
            (Ending::Exited(status), Some(printed)) => Ok((status, printed)),
            (ending, _) => Err(Failure::new(Code::Io, format!("git did not finish ({ending:?}). Tell the user."))),
        }
    }

    /// Why the last run ended with `status`.
    pub fn failure(&self, status: i32) -> Failure {
        let mut said = Vec::new();
        if let Ok((file, _)) = self.scratch.file(&RelPath::root().join(STDERR_FILE)) {
            let _ = file.take(MIB as u64).read_to_end(&mut said);
        }
        let said = String::from_utf8_lossy(&said);
        let cause = said.lines().rev().find_map(|line| line.strip_prefix("fatal: ")).or(said.lines().next());
        let cause = cause.map_or(format!("exit status {status}"), |cause| clipped(without_quotation(cause), 300));
        let known = KNOWN_FAULTS.iter().find(|(signs, ..)| signs.iter().any(|sign| said.contains(sign)));
        let (code, advice) = known.map_or((Code::Io, "Check `path` and `rev`"), |&(_, code, advice)| (code, advice));
        Failure::new(code, format!("git failed: {}. {advice}.", cause.trim_end_matches('.')))
    }

    fn fill_common_folder(&self, repository: &Repository, listed: &str) -> io::Result<()> {
        let root = RelPath::root();
        for name in LINKED {
            self.scratch.make_symlink(&root.join(name), repository.common_folder.join(name).as_str(), None)?;
        }
        self.scratch.create(&root.join("config"))?.write_all(harmless_part(listed).as_bytes())
    }
}

/// git quotes the lines that it cannot parse, and a symlink in its folder could make those the lines of any file.
fn without_quotation(cause: &str) -> &str {
    let is_about_our_path = ["no such path ", "file "].iter().any(|start| cause.starts_with(start));
    if is_about_our_path { cause } else { cause.split([':', '\'', '"']).next().unwrap_or_default().trim_end() }
}

/// What git must read outside the workspace: its own folders, and the rules in the folders above.
fn readable(repository: &Repository, workspace: &Utf8Path) -> Vec<Utf8PathBuf> {
    let above = workspace.ancestors().skip(1).take_while(|folder| folder.starts_with(&repository.top));
    let rules = above.flat_map(|folder| [".gitignore", ".gitattributes"].map(|name| folder.join(name)));
    rules.chain(repository.is_confirmed.then(|| repository.common_folder.clone())).collect()
}

/// PATH, less the folders in which a model could put a `git` of its own.
fn path_outside(workspace: &Jail) -> String {
    let path = std::env::var("PATH").unwrap_or_default();
    let is_inside = |folder: &str| workspace.spellings().iter().any(|root| Utf8Path::new(folder).starts_with(root));
    let outside = path.split(':').filter(|folder| folder.starts_with('/') && !is_inside(folder));
    outside.chain(["/usr/bin", "/bin"]).collect::<Vec<_>>().join(":")
}

fn unconfirmed(repository: &Repository) -> Failure {
    let message = format!(
        "`.git` points to {}, which does not point back to this folder. If it is the right one, the user can run \
         `git worktree repair` here, or name it under [sandbox] read.",
        repository.common_folder
    );
    Failure::new(Code::PathEscape, message)
}
