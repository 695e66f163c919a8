#![no_main]

libfuzzer_sys::fuzz_target!(|line: &[u8]| action_shell::fuzzing::request(line));
