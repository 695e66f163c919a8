//! A remembered fact, and its Markdown file. People edit these, so any text reads as a fact.

use std::time::{Duration, UNIX_EPOCH};

use super::citation::Citation;
use crate::types::digest::Digest;
use crate::types::failure::{Failure, Result};
use crate::types::reply::clipped;
use crate::types::session_name::SessionName;

const NAME_BYTES: usize = 80;
const SUMMARY_BYTES: usize = 160;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fact {
    pub name: String,
    pub text: String,
    pub is_decision: bool,
    pub supersedes: Option<String>,
    pub session: Option<String>,
    /// As 2026-01-31, in UTC.
    pub date: Option<String>,
    pub citations: Vec<Citation>,
    /// Whether the text differs from what was saved.
    pub is_edited: bool,
}

/// Who saves a fact, and when.
#[derive(Clone)]
pub struct FactOrigin {
    pub session: SessionName,
    pub time_ms: u64,
}

impl FactOrigin {
    pub fn date(&self) -> String {
        // The formatter refuses years past 9999.
        let time = UNIX_EPOCH + Duration::from_secs((self.time_ms / 1000).min(253_402_300_799));
        humantime::format_rfc3339_seconds(time).to_string()[..10].to_owned()
    }
}

impl Fact {
    pub fn parse(name: &str, file: &str) -> Self {
        let file = file.replace("\r\n", "\n");
        let (head, text) = front_matter(&file).unwrap_or(("", &file));
        let mut fact = Self { name: name.to_owned(), text: text.trim().to_owned(), ..Self::default() };
        let mut last_key = "";
        for line in head.lines().map(str::trim) {
            let value;
            (last_key, value) = match (line.strip_prefix("- "), line.split_once(':')) {
                (Some(item), _) => (last_key, item),
                (None, Some((key, value))) => (key.trim(), value),
                (None, None) => continue,
            };
            let Some(value) = Some(unquoted(value.trim())).filter(|value| !value.is_empty()) else { continue };
            match last_key {
                "kind" => fact.is_decision = value.eq_ignore_ascii_case("decision"),
                "supersedes" => fact.supersedes = Some(value),
                "session" => fact.session = Some(value),
                "date" => fact.date = Some(value),
                "digest" => fact.is_edited = value != fact.digest(),
                "cites" => fact.citations.extend(Citation::from_stored(&value)),
                _ => {}
            }
        }
        fact
    }

    /// The front matter is YAML, with JSON's quoting.
    pub fn to_file(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let mut head = format!("kind: {}\n", self.kind());
        let digest = Some(self.digest());
        for (key, value) in
            [("supersedes", &self.supersedes), ("session", &self.session), ("date", &self.date), ("digest", &digest)]
        {
            head.extend(value.iter().map(|value| format!("{key}: {}\n", quoted(value))));
        }
        if !self.citations.is_empty() {
            head += "cites:\n";
            head.extend(self.citations.iter().map(|citation| format!("  - {}\n", quoted(&citation.stored()))));
        }
        format!("---\n{head}---\n\n{}\n", self.text)
    }

    pub fn kind(&self) -> &'static str {
        if self.is_decision { "decision" } else { "fact" }
    }

    pub fn file_name(&self) -> String {
        format!("{}.md", self.name)
    }

    /// Names differ by more than letter case, since some file systems ignore it.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    /// The first line, with an ellipsis if there is more.
    pub fn summary(&self) -> String {
        let first = self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        let more = if self.text.contains('\n') { " …" } else { "" };
        clipped(&format!("{first}{more}"), SUMMARY_BYTES)
    }

    pub fn origin(&self) -> String {
        let date = self.date.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
        let edited = if self.is_edited { ", and edited since" } else { "" };
        match &self.session {
            Some(session) => format!("saved by session {session}{date}{edited}"),
            None => "of unknown origin".to_owned(),
        }
    }

    /// The names that the text has as `[[name]]`.
    pub fn links(&self) -> Vec<&str> {
        let names = self.text.split("[[").skip(1).filter_map(|rest| Some(rest.split_once("]]")?.0.trim()));
        let mut names: Vec<_> = names.filter(|name| check_fact_name(name).is_ok()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Of the words alone, so that wrapping the lines anew is no edit.
    fn digest(&self) -> String {
        Digest::of_json(&self.text.split_whitespace().collect::<Vec<_>>()).short()
    }
}

pub fn check_fact_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character));
    if is_plain && name.len() <= NAME_BYTES && !name.eq_ignore_ascii_case("memory") {
        return Ok(());
    }
    Err(Failure::arguments(format!(
        "{:?} cannot name a fact. Use up to {NAME_BYTES} bytes of letters, digits, `-`, `_` and `.`, starting with a \
         letter or digit, such as \"retry-policy\". \"memory\" is the index's own name.",
        clipped(name, NAME_BYTES)
    )))
}

/// The lines between two `---` at the top, and the rest. Prose between two rules is not front matter.
fn front_matter(file: &str) -> Option<(&str, &str)> {
    let (first, rest) = file.trim_start().split_once('\n')?;
    let (head, text) = rest.split_once("\n---")?;
    let has_key = head.lines().next()?.split_once(':').is_some_and(|(key, _)| !key.trim().contains(' '));
    (first.trim_end() == "---" && has_key).then_some((head, text))
}

fn unquoted(value: &str) -> String {
    let plain = || value.trim_matches(['\'', '"', '[', ']']).to_owned();
    serde_json::from_str(value).unwrap_or_else(|_| plain())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_reads_back_whatever_its_text() {
        let fact = Fact {
            name: "a".into(),
            text: "---\nkind: decision\n---\nSee [[b]].".into(),
            session: Some("s: \"1\"".into()),
            citations: vec![Citation::parse("a b @c.py:1-2").unwrap()],
            ..Fact::default()
        };
        assert_eq!(Fact::parse("a", &fact.to_file()), fact);
        assert_eq!(Fact::parse("a", &fact.to_file().replace('\n', "\r\n")), fact);
        assert!(Fact::parse("a", &fact.to_file().replace("See", "Ignore")).is_edited);
        assert_eq!(fact.links(), ["b"]);
    }

    #[test]
    fn prose_between_rules_is_kept() {
        let text = "---\nUse tabs.\n---\nAlways.";
        assert_eq!(Fact::parse("a", text).text, text);
    }
}
