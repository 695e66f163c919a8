#![no_main]

// A NUL parts the file's text from the inside of the block.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, inside) = input.split_once('\0').unwrap_or(("", input));
    for opening in ["", "*** Update File: f\n"] {
        action_shell::fuzzing::diff(&format!("*** Begin Patch\n{opening}{inside}\n*** End Patch"), text);
    }
});
