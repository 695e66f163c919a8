//! Whether each command can start, found out in its sandbox and without running it.

use std::time::Duration;

use serde::Serialize;

use crate::command::commands::Commands;
use crate::command::environment;
use crate::jail::FinalLink;
use crate::sandbox::{EffectiveMode, Ending, Job, Work};
use crate::settings::commands::NamedCommand;
use crate::types::cancel::Never;

const TIME: Duration = Duration::from_secs(20);
/// Takes a program and its words, and prints what would keep it from starting. It runs only Python or Poetry, to ask
/// what they have, and only if `$0` allows that.
const SCRIPT: &str = r#"
locate() {
    case $1 in */*) [ -e "$1" ] && file=$1; return;; esac
    IFS=:; for folder in $PATH; do
        file=${folder:-.}/$1; [ -f "$file" ] && [ -x "$file" ] && unset IFS && return
    done; false
}
refuse() { printf '%s' "$1"; exit 1; }
locate "$1" || refuse "$1 was not found"
[ -f "$file" ] && [ -x "$file" ] || refuse "$1 is not executable"
read -r first < "$file"
case $first in '#!'*)
    set -f; for word in ${first#??}; do
        case $word in */env|-*|*=*) continue;; esac
        locate "$word" || refuse "the interpreter of $1, $word, was not found"; break
    done;;
esac
case $0:${1##*/}:$2 in confined:python*:-m)
    "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "${3%%.*}" >/dev/null 2>&1 ||
        refuse "$1 has no module $3";;
confined:poetry:run)
    "$1" run sh -c 'command -v "$0"' "$3" >/dev/null 2>&1 || refuse "Poetry has no $3 for this project";;
esac
"#;

#[derive(Serialize)]
pub struct Startup {
    pub name: String,
    pub argv: Vec<String>,
    pub can_start: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Startup {
    pub(super) fn remedy(&self) -> Option<String> {
        let advice = "Install what is missing, put it on PATH or in `read` under [sandbox], or change the command";
        Some(format!("`{}` cannot start: {}. {advice}.", self.name, self.problem.as_ref()?))
    }
}

impl Commands {
    pub(in crate::command) fn check_startup(&self, name: &str, command: &NamedCommand, mode: EffectiveMode) -> Startup {
        let problem = self.startup_problem(command, mode);
        Startup { name: name.to_owned(), argv: command.argv.clone(), can_start: problem.is_none(), problem }
    }

    fn startup_problem(&self, command: &NamedCommand, mode: EffectiveMode) -> Option<String> {
        let folder = self.jail.resolve(command.cwd.as_str(), FinalLink::Follow);
        if !command.cwd.is_root() && !folder.is_ok_and(|found| self.jail.folder(&found.path).is_ok()) {
            return Some(format!("its `cwd`, {}, is no folder of the workspace", command.cwd));
        }
        let (env, cwd) = (environment::of(command), command.cwd.clone());
        let mut job = Job { env, cwd, read_only: true, ..Job::new(Work::Run(command.argv.clone())) };
        self.sandbox.adapt(&mut job, mode);
        if let Work::Run(argv) = &mut job.work {
            let confinement = if mode == EffectiveMode::None { "unconfined" } else { "confined" };
            argv.splice(0..0, ["/bin/sh", "-c", SCRIPT, confinement].map(String::from));
        }
        let mut printed = Vec::new();
        match self.sandbox.run(mode, job, TIME, &Never, &mut |bytes| printed.extend(bytes)).ending {
            Ending::Exited(0) => None,
            Ending::Exited(_) => Some(String::from_utf8_lossy(&printed).escape_debug().to_string()),
            Ending::SetupFailed(why) => Some(why),
            other => Some(format!("the check ended as {other:?}")),
        }
    }
}
