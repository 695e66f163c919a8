//! From the words that a model gave `exec` to an invocation.

use super::commands::Commands;
use super::invocation::Invocation;
use crate::settings::commands::{EXEC, NamedCommand};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

/// Linux takes no longer word, counting its NUL.
const WORD_BYTES: usize = 128 * 1024;
/// What the kernel counts for a word besides its text: a NUL and a pointer.
const WORD_OVERHEAD: usize = 9;

impl Commands {
    /// Changes nothing, and starts no process. `cwd` is a folder that a model may see.
    pub fn prepare_exec(&self, mut argv: Vec<String>, stdin: String, cwd: RelPath) -> Result<Invocation> {
        check_argv(&argv)?;
        let (exec, program) = (&self.settings.exec, &mut argv[0]);
        if !exec.allows_any() {
            if !exec.programs.contains(program) {
                return Err(unlisted(program, &exec.programs));
            }
            // From another folder, a listed path would name another file.
            if program.contains('/') && !cwd.is_root() {
                *program = self.jail.location().join(&*program).into();
            }
        }
        let command = Box::new(NamedCommand { cwd, ..exec.command.clone() });
        Ok(Invocation {
            name: EXEC.to_owned(),
            argv,
            command,
            stdin: Some(stdin),
            select: Vec::new(),
            detected: None,
            test: Default::default(),
        })
    }
}

fn check_argv(argv: &[String]) -> Result<()> {
    let bytes: usize = argv.iter().map(|word| word.len() + WORD_OVERHEAD).sum();
    let fault = if argv.first().is_none_or(|program| program.trim().is_empty()) {
        r#"must start with a program, as in ["python3", "-c", "print(1)"]."#
    } else if argv.iter().any(|word| word.contains('\0')) {
        "cannot hold a NUL character. Send such data as `stdin`."
    } else if bytes > MIB || argv.iter().any(|word| word.len() >= WORD_BYTES) {
        "may hold 1 MiB, in words of under 128 KiB. Send long text as `stdin`."
    } else {
        return Ok(());
    };
    Err(Failure::arguments(format!("`argv` {fault}")))
}

fn unlisted(program: &str, programs: &[String]) -> Failure {
    let advice = if program.contains(char::is_whitespace) {
        "No shell splits a command line, so send each word as its own string"
    } else {
        "Use one of those, spelled the same; only the user can add to them, with --exec"
    };
    let (program, programs) = (clipped(program, 100), clipped(&programs.join(", "), 500));
    Failure::new(Code::PolicyDenied, format!("`exec` may not run {program:?}. Its programs are: {programs}. {advice}."))
}
