//! The helper process: reads a `RunSpec`, sets up the sandbox for its mode, and starts the command.
//!
//! A *spare* helper is started before its command is known. It makes the namespaces that its argument names, and waits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::io::Errno;
use rustix::process::WaitOptions;

use super::job::{EffectiveMode, Ending};
use super::private_folder::PrivateFolder;
use super::protocol::{HelperMessage, RunSpec};
use super::setup_step::SetupStep;
use super::{spawn, sys};

/// The `argv[0]` that makes our binary a helper.
pub const NAME: &str = "action-shell-helper";

pub fn main() -> u8 {
    sys::close_inherited_descriptors();
    sys::prepare_helper_signals();
    let Ok(control) = take_control() else { return 1 };
    if let Err(why) = run(&control) {
        HelperMessage::Ended(Ending::SetupFailed(why)).send(&control);
    }
    // Taking namespaces down is slow, and the shell need not wait for that once they are empty.
    if rustix::process::wait(WaitOptions::NOHANG).is_err_and(|error| error == Errno::CHILD) {
        HelperMessage::CleanedUp.send(&control);
    }
    0
}

/// Moves the control socket off stdin, which the command inherits, to a descriptor that it does not.
fn take_control() -> io::Result<UnixStream> {
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(control)
}

fn receive(control: &UnixStream) -> Result<RunSpec, String> {
    let mut line = String::new();
    BufReader::new(control).read_line(&mut line).step("receive the job")?;
    let spec: RunSpec = serde_json::from_str(&line).step("read the job")?;
    if !spec.job.stdin.is_empty() {
        give_input(&spec).step("prepare the input")?;
    }
    Ok(spec)
}

/// A file with no name, in place of a pipe, so that nothing waits for a command that does not read it.
fn give_input(spec: &RunSpec) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let mut file = File::from(rustix::fs::memfd_create("stdin", rustix::fs::MemfdFlags::CLOEXEC)?);
    #[cfg(not(target_os = "linux"))]
    let mut file = File::create_new(PrivateFolder::new(&spec.temp)?.path().join("stdin"))?;
    file.write_all(spec.job.stdin.as_bytes())?;
    file.rewind()?;
    Ok(rustix::stdio::dup2_stdin(file)?)
}

fn run(control: &UnixStream) -> Result<(), String> {
    #[cfg(target_os = "linux")]
    if let Some(argument) = std::env::args().nth(1) {
        let namespaces = serde_json::from_str(&argument).step("read the argument")?;
        return super::linux::run_in_namespaces(namespaces, || receive(control), control);
    }
    let spec = receive(control)?;
    match spec.mode {
        EffectiveMode::None => run_unconfined(spec, control),
        #[cfg(target_os = "linux")]
        EffectiveMode::Namespaces => super::linux::run_in_namespaces(spec.namespaces(), || Ok(spec), control),
        #[cfg(target_os = "linux")]
        EffectiveMode::Landlock => super::linux::run_under_landlock(spec, control),
        #[cfg(not(target_os = "linux"))]
        EffectiveMode::Namespaces | EffectiveMode::Landlock => Err("it needs Linux".to_owned()),
    }
}

fn run_unconfined(mut spec: RunSpec, control: &UnixStream) -> Result<(), String> {
    let private_folder = spec.job.read_only.then(|| PrivateFolder::new(&spec.temp));
    let private_folder = private_folder.transpose().step("make a private folder")?;
    if let Some(private_folder) = &private_folder {
        spawn::redirect_build_output(&mut spec.job, private_folder.path());
    }
    spawn::run(&spec, control, || Ok(()))
}
