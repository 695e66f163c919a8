//! `MEMORY.md`, which lists the facts for people. The shell reads the facts themselves, so it is never out of date.

use super::fact::Fact;

pub const INDEX_FILE: &str = "MEMORY.md";
const START: &str = "<!-- action-shell rewrites the list below. -->";
const END: &str = "<!-- End of the list. -->";

/// The name of the fact that a file in the memory folder holds, if it holds one.
pub fn fact_name(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(".md").filter(|name| !name.starts_with('.') && !file_name.eq_ignore_ascii_case(INDEX_FILE))
}

/// The decision that took the place of `fact`.
pub fn successor<'a>(fact: &Fact, facts: &'a [Fact]) -> Option<&'a Fact> {
    let mut decisions = facts.iter().filter(|other| fact.is_decision && other.is_decision && other.name != fact.name);
    decisions.find(|other| other.supersedes.as_ref().is_some_and(|name| fact.is_named(name)))
}

/// What people wrote around the list in the `old` index is kept.
pub fn index_text(old: Option<&str>, facts: &[Fact]) -> String {
    let line = |fact: &Fact| {
        let mark = match successor(fact, facts) {
            Some(newer) => format!(" (superseded by {})", newer.name),
            None if fact.is_decision => " (decision)".to_owned(),
            None => String::new(),
        };
        let summary = fact.summary().replace("<!--", "&lt;!--");
        format!("- [{}]({}){mark}: {summary}\n", fact.name, fact.file_name().replace(' ', "%20"))
    };
    let old = old.unwrap_or("# Memory").replace("\r\n", "\n");
    let (above, rest) = old.split_once(START).unwrap_or((&old, ""));
    // Without the end mark, the list ends at the first line that is not of it.
    let is_listed = |line: &&str| line.trim().is_empty() || line.starts_with("- [") && line.contains(".md)");
    let unmarked = || format!("\n{}", rest.split_inclusive('\n').skip_while(is_listed).collect::<String>());
    let below = rest.split_once(END).map_or_else(unmarked, |(_, below)| below.to_owned());
    format!("{}\n\n{START}\n\n{}\n{END}{below}", above.trim_end(), facts.iter().map(line).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_below_the_list_outlive_its_end_mark() {
        let facts = [Fact::parse("a", "One.")];
        let old = index_text(None, &facts).replace(END, "Our words.");
        assert_eq!(index_text(Some(&old), &facts), index_text(None, &facts) + "Our words.\n");
    }
}
