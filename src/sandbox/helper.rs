//! The helper process: reads a plan, sets up its mode, and starts the command.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::Utf8Path;
use rustix::io::Errno;
use rustix::process::WaitOptions;

use super::plan::{Ending, Job, Mode, Plan, Report, Step, Work};
use super::scratch::Scratch;
use super::supervise::supervise;
use super::sys;

/// The `argv[0]` that makes our binary a helper.
pub const NAME: &str = "action-shell-helper";

pub fn main() -> u8 {
    sys::close_inherited_descriptors();
    sys::prepare_helper_signals();
    let Ok((control, plan)) = receive() else { return 1 };
    if let Err(why) = carry_out(plan, &control) {
        Report::Ended(Ending::Broken(why)).send(&control);
    }
    // Taking namespaces down is slow, and the shell need not wait for that once they are empty.
    if rustix::process::wait(WaitOptions::NOHANG).is_err_and(|error| error == Errno::CHILD) {
        Report::Clear.send(&control);
    }
    0
}

/// Moves the control socket off stdin, which the command inherits, to a descriptor that it does not.
fn receive() -> io::Result<(UnixStream, Plan)> {
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let mut line = String::new();
    BufReader::new(&control).read_line(&mut line)?;
    Ok((control, serde_json::from_str(&line)?))
}

fn carry_out(plan: Plan, control: &UnixStream) -> Result<(), String> {
    match plan.mode {
        Mode::None => run_unconfined(plan, control),
        #[cfg(target_os = "linux")]
        Mode::Namespaces => super::linux::run_in_namespaces(plan, control),
        #[cfg(target_os = "linux")]
        Mode::Landlock => super::linux::run_under_landlock(plan, control),
        #[cfg(not(target_os = "linux"))]
        Mode::Namespaces | Mode::Landlock => Err("it needs Linux".to_owned()),
    }
}

fn run_unconfined(mut plan: Plan, control: &UnixStream) -> Result<(), String> {
    let scratch = plan.job.read_only.then(|| Scratch::new(&plan.temp)).transpose().step("make a private folder")?;
    if let Some(scratch) = &scratch {
        build_elsewhere(&mut plan.job, scratch.path());
    }
    run(&plan, control, || Ok(()))
}

/// Points the tools that write into a workspace at `folder`, for when they must not.
pub fn build_elsewhere(job: &mut Job, folder: &Utf8Path) {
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
pub fn run(plan: &Plan, control: &UnixStream, confine: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    // Orphans become our children, so that a daemon can be found and ended.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).step("adopt orphans")?;
    let Some(command) = sys::fork().step("start a process")? else {
        let Err(ending) = become_command(plan, control, confine);
        Report::Ended(ending).send(control);
        sys::exit(127)
    };
    Report::Ended(supervise(command, plan, control)).send(control);
    Ok(())
}

fn become_command(
    plan: &Plan,
    control: &UnixStream,
    confine: impl FnOnce() -> Result<(), String>,
) -> Result<Infallible, Ending> {
    // A session of its own has no terminal to read from or type into, and is one group to kill.
    let group = rustix::process::setsid().step("start a session").map_err(Ending::Broken)?;
    if plan.mode != Mode::Namespaces {
        Report::Group(group.as_raw_pid()).send(control);
    }
    std::env::set_current_dir(&plan.workspace).step("enter the workspace").map_err(Ending::Broken)?;
    confine().map_err(Ending::Broken)?;
    sys::restore_default_signals();
    match &plan.job.work {
        Work::Run(argv) => {
            let (program, words) = argv.split_first().ok_or(Ending::NotStarted(libc::ENOENT))?;
            let error = Command::new(program).args(words).env_clear().envs(&plan.job.env).exec();
            Err(Ending::NotStarted(error.raw_os_error().unwrap_or(libc::EINVAL)))
        }
        Work::Try(attempts) => {
            let results: String = attempts.iter().map(|attempt| if attempt.works() { 'y' } else { 'n' }).collect();
            println!("{results}");
            sys::exit(0)
        }
    }
}
