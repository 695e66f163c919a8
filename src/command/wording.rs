//! What to say of a run, beyond its verdict.

use std::io;
use std::time::Duration;

use camino::Utf8Path;

use super::invocation::Invocation;
use crate::sandbox::{Ending, ResourceLimits, Restored};
use crate::settings::commands::TEST;
use crate::types::cancel::cancelled;
use crate::types::failure::Code;
use crate::types::limits::MIB;
use crate::types::path::listed;
use crate::types::reply::clipped;

/// For a command that did not run to its end. `by_session` says that its `time` was what the session had left.
pub fn cut_short(
    ending: &Ending,
    invocation: &Invocation,
    limits: ResourceLimits,
    time: Duration,
    by_session: bool,
) -> (Code, String) {
    let name = &invocation.name;
    let look_for = if name == TEST { "Run fewer tests with `select`, look for" } else { "Look for" };
    let seconds = (time.as_secs_f64() * 10.0).round() / 10.0;
    let (code, what, advice) = match ending {
        Ending::Cancelled => return (Code::Cancelled, cancelled().to_string()),
        Ending::TimedOut if by_session => (
            Code::Timeout,
            format!("timed out after {seconds} s, when the session's time ran out"),
            "Tell the user how far you got".to_owned(),
        ),
        Ending::TimedOut if invocation.is_exec() => (
            Code::Timeout,
            format!("timed out after {seconds} s"),
            "Do less at once, look for a hang or a wait for input, or ask the user to raise --timeout".to_owned(),
        ),
        Ending::TimedOut => (
            Code::Timeout,
            format!("timed out after {seconds} s"),
            format!("{look_for} a hang, or ask the user to raise --timeout (`timeout_seconds` in [commands.{name}])"),
        ),
        Ending::OverMemory(used) => (
            Code::ResourceLimit,
            format!("stopped at {} MiB of memory; the limit is {}", used / MIB as u64, limits.memory / MIB as u64),
            format!("{look_for} a leak, or ask the user to raise `memory_mb` under [sandbox]"),
        ),
        Ending::OverProcesses => (
            Code::ResourceLimit,
            format!("stopped for running more than {} processes at once", limits.processes),
            format!("{look_for} a runaway fork, or ask the user to raise `processes` under [sandbox]"),
        ),
        Ending::NotStarted(number) => {
            let program = clipped(invocation.argv.first().map_or("", String::as_str), 200);
            let check = "check that it and its interpreter are installed, executable, and on PATH or in `read` under \
                [sandbox]";
            let advice = if invocation.is_exec() {
                format!("Check its name, with each word of the command apart in `argv`, or ask the user to {check}")
            } else {
                format!("Ask the user to {check}, or to change the command (--test, or `argv` under [commands.{name}])")
            };
            (Code::NoCommand, format!("could not start {program}: {}", io::Error::from_raw_os_error(*number)), advice)
        }
        Ending::SetupFailed(why) => (
            Code::SandboxUnavailable,
            format!("the sandbox could not be set up, so nothing was run: {}", clipped(why, 400)),
            "Try again; if it fails the same way, ask the user to run `action-shell doctor`".to_owned(),
        ),
        Ending::HelperKilled | Ending::Exited(_) | Ending::Signalled(_) => (
            Code::Io,
            "the process that watched the command was killed, so its result is not known".to_owned(),
            "Run it again".to_owned(),
        ),
    };
    (code, format!("{what}. {advice}."))
}

/// For trusted files that changed during a run, in the mode that can only put them back afterwards.
pub fn violation(Restored { paths, errors }: &Restored, keep_folder: &Utf8Path) -> Option<String> {
    let mut sentences = Vec::new();
    if let Some(first) = paths.first() {
        sentences.push(format!("what is protected changed while the command ran: {}.", listed(paths)));
        sentences
            .push("This sandbox cannot tell whether the command or someone else did that, so it was put back.".into());
        sentences.push(format!(
            "Tell the user: if the change was theirs, they get it back by copying it from {keep_folder}, as in \
             `cp {keep_folder}/{first} {first}`."
        ));
    }
    sentences.extend(errors.first().map(|error| format!("Tell the user at once: {error}.")));
    (!sentences.is_empty()).then(|| sentences.join(" ") + " If your code makes this change, remove that code.")
}
