//! The steps that every mode ends with: fork, confine the child, and `exec` the command in it.

use std::convert::Infallible;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::Utf8Path;

use super::job::{EffectiveMode, Ending, Job, Work};
use super::protocol::{HelperMessage, RunSpec};
use super::setup_step::SetupStep;
use super::supervise::supervise;
use super::sys;

/// Tells common tools to put their caches and build output in `folder`, for when the workspace is read-only.
pub fn redirect_build_output(job: &mut Job, folder: &Utf8Path) {
    let mut set = |name: &str, value: String| job.env.insert(name.to_owned(), value);
    set("PYTHONDONTWRITEBYTECODE", "1".to_owned());
    set("CARGO_TARGET_DIR", folder.join("target").into());
    set("COVERAGE_FILE", folder.join("coverage").into());
    set("MYPY_CACHE_DIR", folder.join("mypy").into());
    set("RUFF_CACHE_DIR", folder.join("ruff").into());
    let option = format!("cache_dir={folder}/pytest");
    let options = job.env.entry("PYTEST_ADDOPTS".to_owned()).or_default();
    options.push_str(&format!(" -o {}", shlex::try_quote(&option).unwrap_or_default()));
}

/// Starts the command, with `confine` called in its process, and reports how it ended.
pub fn run(spec: &RunSpec, control: &UnixStream, confine: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    // Orphans become our children, so that a daemon can be found and ended.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).step("adopt orphans")?;
    let Some(command) = sys::fork().step("start a process")? else {
        let Err(ending) = become_command(spec, control, confine);
        HelperMessage::Ended(ending).send(control);
        sys::exit(127)
    };
    HelperMessage::Ended(supervise(command, spec, control)).send(control);
    Ok(())
}

fn become_command(
    spec: &RunSpec,
    control: &UnixStream,
    confine: impl FnOnce() -> Result<(), String>,
) -> Result<Infallible, Ending> {
    // A session of its own has no terminal to read from or type into, and is one group to kill.
    let group = rustix::process::setsid().step("start a session").map_err(Ending::SetupFailed)?;
    if spec.mode != EffectiveMode::Namespaces {
        HelperMessage::Group(group.as_raw_pid()).send(control);
    }
    std::env::set_current_dir(&spec.workspace).step("enter the workspace").map_err(Ending::SetupFailed)?;
    // With mounts, this is a copy or an overlay, and the folder behind it was checked when that was made.
    if spec.mode != EffectiveMode::Namespaces {
        spec.check_workspace(rustix::fs::stat(".")).map_err(Ending::SetupFailed)?;
    }
    let cwd = &spec.job.cwd;
    if !cwd.is_root() {
        std::env::set_current_dir(cwd.as_str()).step(format_args!("enter {cwd}")).map_err(Ending::SetupFailed)?;
    }
    confine().map_err(Ending::SetupFailed)?;
    sys::restore_default_signals();
    match &spec.job.work {
        Work::Run(argv) => {
            let (program, words) = argv.split_first().ok_or(Ending::NotStarted(libc::ENOENT))?;
            let error = Command::new(program).args(words).env_clear().envs(&spec.job.env).exec();
            Err(Ending::NotStarted(error.raw_os_error().unwrap_or(libc::EINVAL)))
        }
        Work::Probe(probes) => {
            let results: String = probes.iter().map(|probe| if probe.works() { 'y' } else { 'n' }).collect();
            println!("{results}");
            sys::exit(0)
        }
    }
}
