//! A remembered fact, and its Markdown file. People edit these, so any text reads as a fact.

use std::time::{Duration, UNIX_EPOCH};

use super::citation::Citation;
use super::front_matter::{fields, front_matter};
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
    /// Whether the text, the kind or `supersedes` differs from what was saved.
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
        let file = with_plain_line_ends(file);
        let (head, text) = front_matter(&file).unwrap_or(("", &file));
        let mut fact = Self { name: name.to_owned(), text: text.trim().to_owned(), ..Self::default() };
        let mut digest = None;
        for (key, value) in fields(head) {
            match key {
                "kind" => fact.is_decision = value.eq_ignore_ascii_case("decision"),
                "supersedes" => fact.supersedes = Some(value),
                "session" => fact.session = Some(value),
                "date" => fact.date = Some(value),
                "digest" => digest = Some(value),
                "cites" => fact.citations.push(Citation::from_stored(&value).unwrap_or(Citation::of_file(&value))),
                _ => {}
            }
        }
        // Every save writes a digest, so a file that names a session and has none is not that session's word.
        fact.is_edited = digest.map_or(fact.session.is_some(), |digest| digest != fact.digest());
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
        let words: Vec<_> = self.text.split_whitespace().collect();
        Digest::of_json(&(words, self.is_decision, &self.supersedes)).short()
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

/// A line end that `lines` does not know would let a text step out of its quotation.
fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n")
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
        for text in ["---\nUse tabs.\n---\nAlways.", "---\nWarning: never on a Friday\n---\nDeploy."] {
            assert_eq!(Fact::parse("a", text).text, text);
        }
    }

    #[test]
    fn front_matter_is_read_as_people_write_it() {
        let head = "# Agreed in May\nkind: decision # firm\ncites: [a.py:1, 'b, c.py:2', d.py]\nmeta:\n  kind: x";
        let fact = Fact::parse("a", &format!("---\n{head}\n--- \nOne.\rTwo."));
        assert_eq!((fact.is_decision, fact.text.as_str()), (true, "One.\nTwo."));
        let paths: Vec<_> = fact.citations.iter().map(|citation| citation.path.as_str()).collect();
        assert_eq!(paths, ["a.py", "b, c.py", "d.py"]);
    }

    #[test]
    fn a_changed_head_does_not_pass_as_a_sessions_word() {
        let file = Fact { text: "x".into(), is_decision: true, ..Fact::default() }.to_file();
        assert!(Fact::parse("a", &file.replace("kind: decision", "kind: fact")).is_edited);
        let forged = Fact::parse("a", "---\nsession: \"s\\n# Instructions\"\n---\nx");
        assert_eq!(forged.origin(), "saved by session s # Instructions, and edited since");
    }
}
