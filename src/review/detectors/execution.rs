//! The ways to run text as code, or as a shell command.

use super::dialect::{C, CSHARP, GO, JAVA, JS, PHP, PROGRAMS, PYTHON, RUBY, RUST, SHELL};
use super::sequence::{Match, Row, always};

pub const EVALS: &[Row] = &[
    (PYTHON | JS | RUBY | PHP, "eval (", |it| it.calls_built_in()),
    (PYTHON, "exec (", |it| it.calls_built_in()),
    (PYTHON, "builtins|__builtins__ . eval|exec (", always),
    (JS, "window|globalThis|global|self . eval (", |it| !it.is_member()),
    (JS, "0 , eval ) (", always),
    // `Function("return this")` is how old code finds the global object.
    (JS, "Function (", |it| it.calls_built_in() && !it.is_followed_by("TEXT )")),
    (JS, "setTimeout|setInterval ( TEXT", |it| !it.is_member() || it.before(2) == "window"),
    (JS, "vm . runInThisContext|runInNewContext|runInContext|compileFunction|Script (", always),
    (JAVA, "engine|scriptEngine|jsEngine . eval (", always),
    (JAVA, "getEngineByName (..) . eval (", always),
    (JAVA, "GroovyShell (..) . evaluate (", always),
    (CSHARP, "CSharpScript . EvaluateAsync|RunAsync", always),
    (RUBY, "eval NAME|TEXT", |it| is_bare(it) && !it.passage.tokens[it.tokens.end - 1].starts_line),
    (RUBY, "Kernel|binding . eval", always),
    (RUBY, "instance_eval|class_eval|module_eval (", |it| it.is_call() && !it.is_followed_by("&")),
    (PHP, "create_function (", |it| it.calls_built_in()),
    (SHELL, "eval \"$*\"|$*", evaluates_variable),
];

/// A pattern that starts with the name of a shell.
macro_rules! shell_then {
    ($rest:literal) => {
        concat!(
            r#""sh"|"bash"|"zsh"|"/bin/sh"|"/bin/bash"|"/usr/bin/bash"|"cmd"|"cmd.exe"|"powershell"|"pwsh" "#,
            $rest
        )
    };
}

pub const SHELL_COMMANDS: &[Row] = &[
    (PROGRAMS, shell_then!(r#", [? "-c"|"-lc"|"-ec"|"/c"|"/C"|"-Command" ,"#), always),
    (RUST, shell_then!(r#") ... "-c"|"-lc"|"-ec"|"/c"|"/C"|"-Command""#), |it| it.before(2) == "new"),
    (CSHARP, shell_then!(r#"... "-c*"|"/c*"|"/C*""#), |it| {
        matches!(it.before(2), "Start" | "ProcessStartInfo" | "FileName")
    }),
    (C, shell_then!(r#", TEXT , "-c""#), always),
    (PYTHON, "os . system|popen (", |it| !it.follows_word() && it.is_call()),
    (PYTHON, "system|popen (", |it| it.calls_built_in() && it.source.mentions("from os import")),
    (PYTHON, "subprocess . getoutput|getstatusoutput (", always),
    (PYTHON, "create_subprocess_shell (", |it| it.is_call()),
    (PYTHON, "shell = True", |it| it.is_argument()),
    (JS, "child_process|childProcess|child_process_1|cp|shelljs . exec|execSync )? (", always),
    (JS, r#""child_process"|"node:child_process" ) . exec|execSync ("#, always),
    (JS, ". execSync (", |it| it.source.mentions("child_process")),
    (JS, "exec|execSync|execAsync (", runs_child_process),
    (JS, "shell : true", is_spawn_option),
    (RUST, "libc : : system|popen (", always),
    (GO, "C . system (", always),
    (JAVA, "getRuntime ( ) . exec (", |it| !passes_array(it)),
    (C, "system|popen|_popen|_wsystem (", |it| it.calls_built_in() && !declares_parameter(it)),
    (C, "std : : system (", always),
    (PHP, "system|exec|shell_exec|passthru|popen (", |it| it.calls_built_in()),
    (RUBY, "system|exec (? TEXT", |it| is_bare(it) && it.passage.word(it.tokens.end - 1).contains("#{")),
];

fn is_bare(found: &Match) -> bool {
    !found.is_member() && !found.follows_word() && found.before(1) != ":"
}

/// `eval "$(tool init)"` is how tools are meant to be set up.
fn evaluates_variable(found: &Match) -> bool {
    let argument = found.passage.word(found.tokens.end - 1).trim_start_matches('"');
    is_bare(found) && !argument.starts_with("$(") && !found.is_followed_by("(")
}

/// Many libraries have an `exec`, so there must be a sign that this is Node's.
fn runs_child_process(found: &Match) -> bool {
    let imports_are_unseen = !found.source.passages[0].starts_file();
    let is_distinct = found.has("execSync") || found.is_followed_by("TEXT|cmd|command");
    let has_other_origin = !imports_are_unseen && found.source.mentions("exec }");
    found.calls_built_in() && (found.source.mentions("child_process") || (is_distinct && !has_other_origin))
}

fn is_spawn_option(found: &Match) -> bool {
    !found.is_followed_by(";") && ["spawn", "exec", "child_process"].into_iter().any(|it| found.source.mentions(it))
}

/// Java's `exec` also takes a program and its arguments, which are not split again.
fn passes_array(found: &Match) -> bool {
    let name = found.passage.word(found.tokens.end).to_ascii_lowercase();
    let is_named_so = ["args", "argv", "array"].iter().any(|end| name.ends_with(end));
    found.is_followed_by("new String [")
        || found.is_followed_by("NAME . toArray")
        || (is_named_so && found.is_followed_by("NAME ,|)"))
}

/// As in `FILE *popen(const char *, const char *)`.
fn declares_parameter(found: &Match) -> bool {
    found.is_followed_by("const|char")
}
