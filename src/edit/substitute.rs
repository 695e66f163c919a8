//! Replacing the matches of a regex.

use std::time::{Duration, Instant};

use regex::{Captures, Match, Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Look;

use super::replace::{LineEndChooser, too_large};
use crate::text::compare::narrowed;
use crate::text::lines::{LineEnd, Unfold, fold};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{EDIT_FILE_BYTES, MIB};
use crate::types::reply::clipped;
use crate::types::splice::Splice;

const PATTERN_BYTES: usize = 16 * 1024;
const REGEX_BYTES: usize = 32 * MIB;
/// One match takes linear time, but finding them all can take quadratic time.
const FILE_TIME: Duration = Duration::from_secs(10);

/// A regex, and what takes the place of each match. Every line end is matched as LF.
pub struct Substitution {
    regex: Regex,
    template: Vec<TemplatePart>,
    /// It has `\z`, so it may match after the last line end.
    names_text_end: bool,
    file_time: Duration,
}

enum TemplatePart {
    Text(String),
    Group(usize),
}

impl Substitution {
    pub fn new(old: &str, new: &str) -> Result<Self> {
        if old.len() > PATTERN_BYTES {
            return Err(Failure::arguments(format!("a regex may hold {PATTERN_BYTES} bytes. Use a shorter `old`.")));
        }
        let regex =
            RegexBuilder::new(&fold(old)).multi_line(true).size_limit(REGEX_BYTES).build().map_err(|error| {
                // The parser's message repeats the pattern, and ends with the cause.
                let message = error.to_string();
                let cause =
                    message.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
                Failure::arguments(format!("`old` is not a valid Rust regex: {cause}. Mend it, or leave out `regex`."))
            })?;
        let syntax = ParserBuilder::new().multi_line(true).build().parse(regex.as_str());
        let names_text_end = syntax.is_ok_and(|syntax| syntax.properties().look_set().contains(Look::End));
        Ok(Self { template: template(&fold(new), &regex)?, regex, names_text_end, file_time: FILE_TIME })
    }

    pub fn count(&self, text: &str, cancel: &dyn Cancel) -> Result<usize> {
        let (text, started) = (fold(text), Instant::now());
        let mut matches = self.regex.find_iter(&text).filter(|found| self.is_in_a_line(found, &text));
        matches.try_fold(0, |count, _| {
            cancel.check()?;
            if started.elapsed() < self.file_time { Ok(count + 1) } else { Err(too_slow()) }
        })
    }

    /// The regex library sees one more, empty line after the last line end, where `^` and `$` would match.
    fn is_in_a_line(&self, found: &Match, text: &str) -> bool {
        found.start() < text.len() || !text.ends_with('\n') || self.names_text_end
    }

    pub fn splices(&self, text: &str, cancel: &dyn Cancel) -> Result<Vec<Splice>> {
        let (mut ends, mut unfold) = (LineEndChooser::new(text, LineEnd::Lf), Unfold::new(text));
        let (mut splices, mut room) = (Vec::new(), EDIT_FILE_BYTES as usize);
        let folded = fold(text);
        for found in self.regex.captures_iter(&folded).filter(|found| self.is_in_a_line(&found.get_match(), &folded)) {
            cancel.check()?;
            let whole = found.get_match();
            let range = unfold.offset(whole.start())..unfold.offset(whole.end());
            // Checked first, or a short request could ask for terabytes.
            room =
                self.parts(&found).try_fold(room, |room, part| room.checked_sub(part.len())).ok_or_else(too_large)?;
            let new = ends.give(&String::from_iter(self.parts(&found)), range.clone());
            splices.extend(narrowed(text, range, &new));
        }
        Ok(splices)
    }

    fn parts<'a>(&'a self, found: &'a Captures) -> impl Iterator<Item = &'a str> {
        self.template.iter().map(|part| match part {
            TemplatePart::Text(text) => text.as_str(),
            TemplatePart::Group(number) => found.get(*number).map_or("", |group| group.as_str()),
        })
    }

    /// On escapes that sed and Python would have expanded.
    pub fn note(&self) -> Option<String> {
        let has = |escape: &str| {
            self.template.iter().any(|part| matches!(part, TemplatePart::Text(text) if text.contains(escape)))
        };
        let mut groups = (1..self.regex.captures_len()).map(|number| format!("\\{number}")).chain(["\\g<".to_owned()]);
        if let Some(escape) = groups.find(|escape| has(escape)) {
            return Some(format!("The `{escape}` in `new` was written as it is. To put in a group, use `$1`."));
        }
        // Inside a string of the program, the escape is what was meant.
        let escape = ["\\n", "\\t"].into_iter().find(|escape| has(escape) && !has("\"") && !has("'"))?;
        Some(format!(
            "The `{escape}` in `new` was written as a backslash and a letter. If that was not meant, `undo` it and \
             give a real line break or tab."
        ))
    }

    /// Why there may be no match.
    pub fn hint(&self) -> Option<&'static str> {
        self.regex.as_str().contains("\\r\\n").then_some("Every line end is matched as `\\n`, so leave out `\\r`.")
    }
}

fn too_slow() -> Failure {
    let message = format!(
        "matching `old` took over {} seconds, so nothing was changed. Make it more exact, with no `.*` at its start.",
        FILE_TIME.as_secs()
    );
    Failure::new(Code::TooLarge, message)
}

/// The regex library would take `$1_old` for one name, and put in nothing for a group that does not exist.
fn template(new: &str, regex: &Regex) -> Result<Vec<TemplatePart>> {
    let mut parts = Vec::new();
    let mut rest = new;
    while let Some((text, after)) = rest.split_once('$') {
        parts.push(TemplatePart::Text(text.to_owned()));
        let Some((name, length)) = group_name(after) else {
            parts.push(TemplatePart::Text("$".to_owned()));
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let number = name.parse().ok().or_else(|| regex.capture_names().position(|known| known == Some(name)));
        let number = number.filter(|&number| number < regex.captures_len()).ok_or_else(|| {
            let written = clipped(&after[..length], 40);
            Failure::arguments(format!("`new` has `${written}`, but `old` has no such group. Write `$$` for a `$`."))
        })?;
        parts.push(TemplatePart::Group(number));
        rest = &after[length..];
    }
    parts.push(TemplatePart::Text(rest.to_owned()));
    Ok(parts)
}

/// The name that follows a `$`, and how many bytes it takes.
fn group_name(text: &str) -> Option<(&str, usize)> {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((name, name.len() + "{}".len()));
    }
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let belongs = |byte: &u8| byte.is_ascii_digit() || !is_number && (byte.is_ascii_alphabetic() || *byte == b'_');
    let length = text.bytes().take_while(belongs).count();
    (length > 0).then(|| (&text[..length], length))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::cancel::Never;

    #[test]
    fn matching_ends_when_its_time_is_used_up() {
        let substitution = Substitution { file_time: Duration::ZERO, ..Substitution::new("a", "b").unwrap() };
        assert_eq!(substitution.count("aaa", &Never).unwrap_err().code, Code::TooLarge);
    }
}
