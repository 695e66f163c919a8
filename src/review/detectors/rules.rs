//! The rules of the detectors, and what each tells the author.

use crate::review::finding::Severity::{self, High, Medium};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub description: &'static str,
    pub message: &'static str,
}

pub const DYNAMIC_EVAL: Rule = Rule {
    name: "dynamic-eval",
    severity: High,
    description: "Text is run as code.",
    message: "This runs text as code, so whoever controls the text controls the program. Parse it as data, or look \
        the operation up in a table.",
};
pub const SHELL_EXEC: Rule = Rule {
    name: "shell-exec",
    severity: High,
    description: "A command is run from one string.",
    message: "This runs a command from one string, where a value can add commands or arguments of its own. Start \
        the program directly, with a list of arguments.",
};
pub const TLS_DISABLED: Rule = Rule {
    name: "tls-disabled",
    severity: High,
    description: "A TLS certificate or host name is not checked.",
    message: "This turns off a check of the server's certificate, so anyone on the network can pose as the server. \
        Keep the check, and add the private authority's certificate to the trusted ones.",
};
pub const EMPTY_CATCH: Rule = Rule {
    name: "empty-catch",
    severity: Medium,
    description: "An error is caught and dropped with no explanation.",
    message: "This drops the error without a trace. Handle it, log it or pass it on, or say in a comment why it is \
        safe to ignore.",
};
pub const SECRET: Rule = Rule {
    name: "secret",
    severity: High,
    description: "A credential is written in a file.",
    message: "Revoke it, since the history keeps it, and read the new one from the environment or a secret store.",
};
pub const CONFLICT_MARKER: Rule = Rule {
    name: "conflict-marker",
    severity: High,
    description: "A merge conflict is left in a file.",
    message: "This marker is left from a merge conflict. Keep the right text, and delete the conflict's markers.",
};
pub const INVISIBLE_CHARACTER: Rule = Rule {
    name: "invisible-character",
    severity: High,
    description: "Invisible characters make a line differ from how it looks.",
    message: "The line is not what it looks like. Delete them, or write them as escapes if they are meant.",
};
pub const SKIPPED_TEST: Rule = Rule {
    name: "skipped-test",
    severity: Medium,
    description: "A test is newly skipped.",
    message: "This test no longer runs anywhere. Make it pass, skip it only under the condition that breaks it, or \
        delete it.",
};
pub const FOCUSED_TEST: Rule = Rule {
    name: "focused-test",
    severity: Medium,
    description: "A test is newly focused, so others do not run.",
    message: "A focused test keeps the others from running. Remove the focus before merging.",
};

const ALL: [Rule; 9] = [
    DYNAMIC_EVAL,
    SHELL_EXEC,
    TLS_DISABLED,
    EMPTY_CATCH,
    SECRET,
    CONFLICT_MARKER,
    INVISIBLE_CHARACTER,
    SKIPPED_TEST,
    FOCUSED_TEST,
];

/// One sentence on what a built-in rule finds.
pub fn description(rule: &str) -> Option<&'static str> {
    ALL.iter().find(|it| it.name == rule).map(|it| it.description)
}

pub fn marks_test(rule: &str) -> bool {
    [SKIPPED_TEST.name, FOCUSED_TEST.name].contains(&rule)
}

/// A place that a detector reports.
pub struct Hit<'a> {
    pub rule: &'static Rule,
    pub number: usize,
    pub line: &'a str,
    /// The bytes of the line to quote.
    pub range: std::ops::Range<usize>,
    /// A sentence to put before the rule's message.
    pub detail: Option<String>,
}
