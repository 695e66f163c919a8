//! `review`: reads a change, and writes its findings in each form that was asked for.

use std::fmt::Display;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use clap::{ArgGroup, Args, value_parser};
use serde_json::Value;

use super::exit::EarlyExit;
use super::recorded::each_record;
use super::setup::{WorkspaceOptions, open_state};
use crate::command::Commands;
use crate::git::{BranchChange, GitProgram};
use crate::history::record::Record;
use crate::history::{ChangeLog, Store};
use crate::host::{outputs, read_start, save, stdio};
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::repository::Repository;
use crate::review::output::{github, json, page, parts, sarif};
use crate::review::{DIFF_BYTES, DiffSource, ReviewReport, ReviewedChange, Severity, parse_candidates};
use crate::search::Tree;
use crate::settings::commands::SandboxMode;
use crate::settings::rules::FileSettings;
use crate::settings::{Front, Options, StateOption};
use crate::types::cancel::Never;
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::counted;
use crate::types::session_name::SessionName;

const STDIN: &str = "-";
const STDOUT: [&str; 3] = ["-", "/dev/stdout", "/dev/fd/1"];

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).args(["diff", "repo", "session"])))]
pub struct ReviewArguments {
    /// Review a unified diff or `git format-patch` mail; - is stdin
    #[arg(long, value_name = "FILE")]
    diff: Option<Utf8PathBuf>,
    /// Review a branch of this repository, from its merge base with --base
    #[arg(long, value_name = "DIR", requires = "base")]
    repo: Option<Utf8PathBuf>,
    /// What the branch would be merged into
    #[arg(long, value_name = "REF", conflicts_with_all = ["diff", "session"])]
    base: Option<String>,
    /// The branch [default: HEAD]
    #[arg(long, value_name = "REF", conflicts_with_all = ["diff", "session"])]
    head: Option<String>,
    /// Review what a recorded session changed
    #[arg(long, value_name = "NAME")]
    session: Option<SessionName>,
    /// Check these findings instead of running the detectors: a JSON array of {file, line, quote, rule, severity,
    /// message}; - is stdin
    #[arg(long, value_name = "FILE")]
    candidates: Option<Utf8PathBuf>,
    /// Where the JSON goes, besides stdout
    #[arg(long, value_name = "FILE", default_value = "review.json")]
    output: Utf8PathBuf,
    /// Where the page goes
    #[arg(long, value_name = "FILE", default_value = "review.html")]
    html: Utf8PathBuf,
    /// Also write SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<Utf8PathBuf>,
    /// Also write the body of one GitHub pull-request review
    #[arg(long, value_name = "FILE")]
    github: Option<Utf8PathBuf>,
    /// Also write the diff in numbered parts, for a model to read
    #[arg(long, value_name = "FILE")]
    parts: Option<Utf8PathBuf>,
    /// About how large a part may be
    #[arg(long, value_name = "N", default_value_t = 60_000, requires = "parts", value_parser = value_parser!(u32).range(1..))]
    part_bytes: u32,
    /// Say this in every output, such as what went unreviewed; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Vec<String>,
    /// Exit with 1 if a finding is at least this grave
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// How git is confined while it reads --repo [default: auto]
    #[arg(long, value_name = "MODE")]
    sandbox: Option<SandboxMode>,
    #[command(flatten)]
    state: StateOption,
}

pub fn run(arguments: ReviewArguments) -> Result<(), EarlyExit> {
    // Status 1 means findings and nothing else, so that a pipeline can tell them from a review that did not happen.
    let reached = arguments.review().map_err(|exit| match exit {
        EarlyExit::Failed(message) => EarlyExit::Usage(message),
        other => other,
    })?;
    match arguments.fail_on.filter(|_| reached > 0) {
        Some(severity) => {
            let (findings, severity) = (counted(reached, "finding"), severity.name());
            Err(EarlyExit::Failed(format!("{findings} reached --fail-on {severity}; see {}", arguments.html)))
        }
        None => Ok(()),
    }
}

impl ReviewArguments {
    /// Gives the number of findings that reach `--fail-on`.
    fn review(&self) -> Result<usize, EarlyExit> {
        self.check_paths()?;
        let candidates = self.candidates.as_deref().map(candidates).transpose()?;
        let mut rules = FileRules::new(&FileSettings::default())?;
        let change = match (&self.diff, &self.repo, &self.session) {
            (Some(path), ..) => {
                let title = if path == STDIN { "standard input" } else { path.file_name().unwrap_or_default() };
                let source = DiffSource { bytes: read(path)?, title: title.to_owned(), ..DiffSource::default() };
                ReviewedChange::read(source).map_err(|failure| bad(failure.within(title)))?
            }
            (_, Some(folder), _) => self.branch(folder)?,
            (.., Some(name)) => self.session(name, &mut rules)?,
            _ => unreachable!("one is required"),
        };
        let report = ReviewReport::new(&change, candidates, &self.note);
        let printed = json(&report);
        let files = [
            Some((&self.output, printed.clone())),
            Some((&self.html, page(&report))),
            self.sarif.as_ref().map(|path| (path, json(&sarif(&report)))),
            self.github.as_ref().map(|path| (path, json(&github(&report)))),
            self.parts.as_ref().map(|path| (path, json(&parts(&report, self.part_bytes as usize, &rules)))),
        ];
        for (path, text) in files.into_iter().flatten() {
            save(path, &text).map_err(|error| bad(format_args!("cannot write {path}: {error}")))?;
        }
        match stdio::write(printed.as_bytes()).map_err(EarlyExit::from) {
            Ok(()) | Err(EarlyExit::OutputClosed) => Ok(self.fail_on.map_or(0, |severity| report.reaching(severity))),
            Err(exit) => Err(exit),
        }
    }

    fn check_paths(&self) -> Result<(), EarlyExit> {
        let inputs: Vec<_> = self.diff.iter().chain(&self.candidates).map(Utf8PathBuf::as_path).collect();
        if inputs == [STDIN, STDIN] {
            return Err(bad("only one of --diff and --candidates can come from stdin"));
        }
        let optional = [&self.sarif, &self.github, &self.parts].into_iter().flatten();
        let all: Vec<_> = [&self.output, &self.html].into_iter().chain(optional).map(Utf8PathBuf::as_path).collect();
        if all.iter().any(|path| STDOUT.contains(&path.as_str())) {
            return Err(bad("stdout always carries the JSON, so an output must be a file; /dev/null discards it"));
        }
        outputs::check(&all, &inputs).map_err(|fault| bad(format_args!("{fault}. Name another file.")))
    }

    fn branch(&self, folder: &Utf8Path) -> Result<ReviewedChange, EarlyExit> {
        let named = Jail::open(folder).map_err(|error| bad(format_args!("cannot open --repo {folder}: {error}")))?;
        let repository = Repository::at(&named.folder(&RelPath::root())?, named.location())
            .or_else(|| Repository::above(&named))
            .ok_or_else(|| bad(format_args!("{folder} is not in a git working tree. Give its diff with --diff.")))?;
        let state = StateOption { state_dir: self.state.state_dir.clone() };
        let options = Options { sandbox: self.sandbox, state, ..Options::default() };
        let setup = WorkspaceOptions { workspace: repository.top.clone(), options }.setup(Front::Jsonl)?;
        let (jail, rules) = (Arc::new(setup.jail), setup.policy.files);
        let mut commands = Commands::new(jail.clone(), rules.clone(), setup.commands, setup.state.location());
        let access = commands.read_only_access(setup.state.location(), &Tree::new(jail, rules, false)).map_err(bad)?;
        let git = GitProgram::new(&access, &repository, &repository.top, &Never).map_err(bad)?;

        let (base, head) = (self.base.as_deref().unwrap_or_default(), self.head.as_deref().unwrap_or("HEAD"));
        let branch = BranchChange::find(&git, base, head).map_err(bad)?;
        let source = DiffSource::of_branch(&git, &branch, format!("{base}...{head}"));
        let mut change = source.and_then(ReviewedChange::read).map_err(bad)?;
        if self.candidates.is_none() {
            change.load_wholes(&git, &branch).map_err(bad)?;
            change.load_text_taken_for_binary(&git, &branch).map_err(bad)?;
        }
        Ok(change)
    }

    /// Also sets `rules` to those that the session last had.
    fn session(&self, name: &SessionName, rules: &mut FileRules) -> Result<ReviewedChange, EarlyExit> {
        let (state, mut changes) = (open_state(&self.state)?, ChangeLog::default());
        each_record(name, &state, |record| {
            if let Record::Start(start) = &record {
                *rules = FileRules::new(&start.rules.files)?;
            }
            changes.absorb_record(record);
            Ok(())
        })?;
        let source =
            DiffSource::of_session(&changes, &Store::new(state.session(name)), rules, format!("session {name}"));
        source.and_then(ReviewedChange::read).map_err(bad)
    }
}

fn candidates(path: &Utf8Path) -> Result<Vec<Value>, EarlyExit> {
    let bytes = read(path)?;
    let too_large = || Err(format!("it is over {} MiB. Send fewer at once", DIFF_BYTES / MIB));
    let parsed = if bytes.len() > DIFF_BYTES { too_large() } else { parse_candidates(bytes) };
    parsed.map_err(|fault| bad(format_args!("--candidates {path}: {fault}.")))
}

/// Stops just past the limit.
fn read(path: &Utf8Path) -> Result<Vec<u8>, EarlyExit> {
    if path != STDIN {
        return read_start(path, DIFF_BYTES + 1).map_err(|error| bad(format_args!("cannot read {path}: {error}")));
    }
    let (mut bytes, mut buffer) = (Vec::new(), vec![0; 64 * 1024]);
    while bytes.len() <= DIFF_BYTES {
        match stdio::read(&mut buffer)? {
            0 => break,
            length => bytes.extend(&buffer[..length]),
        }
    }
    Ok(bytes)
}

fn bad(message: impl Display) -> EarlyExit {
    EarlyExit::Usage(message.to_string())
}
