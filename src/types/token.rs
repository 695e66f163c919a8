//! Random names.

/// Hexadecimal text that nobody can guess.
pub fn random_token<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has no source of randomness");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
