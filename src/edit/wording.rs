//! Words that the failures of several kinds of edit share.

/// The words that every `no_match` and `ambiguous` holds.
pub const MUST_MATCH_ONCE: &str = "patch must match exactly once";
/// How many places an `ambiguous` lists.
pub const LISTED_PLACES: usize = 20;

/// "line 3", "lines 3, 8, 9".
pub fn listed(lines: &[usize]) -> String {
    let mut numbers: Vec<_> = lines.iter().map(usize::to_string).collect();
    numbers.dedup();
    format!("line{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
}
