#![no_main]

// A NUL parts the file's text from the diff.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, diff) = input.split_once('\0').unwrap_or(("", input));
    action_shell::fuzzing::diff(diff, text);
    action_shell::fuzzing::diff(&format!("--- a/f\n+++ b/f\n@@{diff}"), text);
});
