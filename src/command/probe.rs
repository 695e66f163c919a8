//! Asks a Python whether it has pytest, which no look at files can tell for every installation.

use std::time::Duration;

use camino::Utf8Path;

use super::detect::Project;
use super::environment;
use crate::policy::{Effect, Subject};
use crate::sandbox::{EffectiveMode, Ending, Job, Sandbox, Work};
use crate::settings::commands::NamedCommand;
use crate::types::cancel::Never;
use crate::types::digest::Digest;

const TIME: Duration = Duration::from_secs(10);
const SCRIPT: &str = "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u; \
    sys.exit(0 if u.find_spec('pytest') else 77)";
const NO_PYTEST: Ending = Ending::Exited(77);

pub struct ImportProbe {
    pub(super) project: Project,
    /// Each is the words that start a Python, best first.
    pub(super) pythons: Vec<Vec<String>>,
}

impl Effect for ImportProbe {
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(&(&self.project.folder, &self.pythons))
    }
}

impl ImportProbe {
    /// The first Python that has pytest, or else the first that starts, and whether it has pytest.
    pub(super) fn choose(&self, sandbox: &Sandbox, workspace: &Utf8Path, test: &NamedCommand) -> (Vec<String>, bool) {
        let mut starts = None;
        for python in &self.pythons {
            match self.ask(python, sandbox, workspace, test) {
                Some(Ending::Exited(0)) => return (python.clone(), true),
                Some(ending) if ending == NO_PYTEST => starts = starts.or(Some(python)),
                // uv or Poetry could not be asked. It is still the project's own way to its environment.
                None if python.len() > 1 => return (python.clone(), true),
                _ => {}
            }
        }
        (starts.or(self.pythons.last()).cloned().unwrap_or_default(), false)
    }

    /// Nobody has approved a command yet, so this may write nothing, and runs no file of the workspace unconfined.
    fn ask(&self, python: &[String], sandbox: &Sandbox, workspace: &Utf8Path, test: &NamedCommand) -> Option<Ending> {
        let mode = sandbox.choice().mode?;
        let mut env = environment::of(test);
        environment::go_offline(&mut env);
        env.insert("UV_OFFLINE".to_owned(), "1".to_owned());
        if mode == EffectiveMode::None {
            if python != ["python3"] {
                return None;
            }
            environment::keep_out_of(workspace, &mut env);
        }
        let argv = [python, &["-c".to_owned(), SCRIPT.to_owned()]].concat();
        let mut job = Job { env, cwd: self.project.folder.clone(), read_only: true, ..Job::new(Work::Run(argv)) };
        sandbox.adapt(&mut job, mode);
        Some(sandbox.run(mode, job, TIME, &Never, &mut |_| ()).ending)
    }
}
