//! Asks a Python whether it has pytest, which no look at files can tell for every installation.

use std::time::Duration;

use camino::Utf8Path;

use super::environment;
use crate::policy::{Effect, Subject};
use crate::sandbox::{EffectiveMode, Ending, Job, Sandbox, Work};
use crate::settings::commands::NamedCommand;
use crate::types::cancel::Never;
use crate::types::digest::Digest;

const TIME: Duration = Duration::from_secs(10);
const SCRIPT: &str = "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u; \
    sys.exit(not u.find_spec('pytest'))";

pub struct ImportProbe {
    pub(super) python: String,
}

impl Effect for ImportProbe {
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    fn fingerprint(&self) -> Digest {
        Digest::of(self.python.as_bytes())
    }
}

impl ImportProbe {
    /// Nobody has approved a command yet, so this may write nothing, and runs no file of the workspace unconfined.
    pub(super) fn finds_pytest(&self, sandbox: &Sandbox, workspace: &Utf8Path, test: &NamedCommand) -> bool {
        let Some(mode) = sandbox.choice().mode else { return false };
        let mut env = environment::of(test);
        if mode == EffectiveMode::None {
            if self.python.contains('/') {
                return false;
            }
            environment::keep_out_of(workspace, &mut env);
        }
        let argv = [&self.python, "-c", SCRIPT].map(String::from).into();
        let job = Job { env, read_only: true, ..Job::new(Work::Run(argv)) };
        sandbox.run(mode, job, TIME, &Never, &mut |_| ()).ending == Ending::Exited(0)
    }
}
