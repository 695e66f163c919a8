//! From what a model calls a definition to the one that it means.

use super::definition::{Symbol, SymbolKind};
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::clipped;

const LISTED: usize = 12;
const KEYWORDS: [&str; 12] =
    ["async", "pub", "def", "class", "fn", "func", "function", "struct", "enum", "trait", "interface", "type"];

struct SymbolQuery<'a> {
    /// As it was given, for names that hold odd characters, as headings do.
    written: &'a str,
    dotted: String,
    /// From `name:12`, to tell apart those with one name.
    line: Option<usize>,
    wants_extension: bool,
}

impl<'a> SymbolQuery<'a> {
    fn new(symbol: &'a str) -> Self {
        let symbol = symbol.trim();
        let numbered = symbol.rsplit_once(':').and_then(|(name, line)| Some((name, Some(line.parse().ok()?))));
        let (name, line) = numbered.unwrap_or((symbol, None));
        let wants_extension = name.starts_with("impl ");
        let mut bare = name.strip_prefix("impl ").unwrap_or(name).trim_start_matches('#').trim_start();
        while let Some((_, rest)) = bare.split_once(' ').filter(|(word, _)| KEYWORDS.contains(word)) {
            bare = rest;
        }
        let dotted = bare.trim_end_matches("()").replace("::", ".").replace("(*", "").replace(").", ".");
        Self { written: name, dotted, line, wants_extension }
    }

    /// Lower is better: code before a heading, a definition before a prototype, then a whole name before the end of one.
    fn rank(&self, symbol: &Symbol) -> Option<(bool, bool, bool)> {
        let is_elsewhere = self.line.is_some_and(|line| !(symbol.first_line..=symbol.last_line).contains(&line));
        if is_elsewhere || self.wants_extension && symbol.kind != SymbolKind::Extension {
            return None;
        }
        let is_partial = [self.written, &self.dotted].into_iter().find_map(|wanted| {
            let outer = wanted.strip_suffix(&symbol.name)?;
            if outer.is_empty() {
                return Some(!symbol.scope.is_empty());
            }
            let rest = symbol.scope.strip_suffix(outer.strip_suffix('.')?)?;
            (rest.is_empty() || rest.ends_with('.')).then_some(!rest.is_empty())
        })?;
        Some((symbol.kind == SymbolKind::Heading, !symbol.is_primary(), is_partial))
    }
}

/// A word that any file which defines `symbol` must hold.
pub fn last_name(symbol: &str) -> String {
    let dotted = SymbolQuery::new(symbol).dotted;
    let mut words = dotted.rsplit(|it: char| !it.is_alphanumeric() && it != '_');
    words.find(|word| !word.is_empty()).unwrap_or(&dotted).to_owned()
}

/// The index of the one among `known` that `symbol` names. Each comes with its file, or with "" if there is only one.
pub fn choose_symbol(symbol: &str, known: &[(&str, &Symbol)]) -> Result<usize> {
    let mut query = SymbolQuery::new(symbol);
    // A name may itself end as a line number does, like the heading `localhost:8080`.
    let whole = symbol.trim();
    if query.line.is_some() && known.iter().any(|(_, it)| it.name.contains(':') && whole.ends_with(&it.name)) {
        (query.written, query.line) = (whole, None);
        query.dotted = whole.trim_start_matches(['#', ' ']).to_owned();
    }
    let ranked: Vec<_> = known.iter().enumerate().filter_map(|(at, (_, it))| Some((query.rank(it)?, at))).collect();
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    let found: Vec<usize> = ranked.iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, at)| *at).collect();
    let symbol = clipped(symbol, 200);
    match found[..] {
        [only] => Ok(only),
        [] => Err(Failure::new(Code::NotFound, format!("nothing defines `{symbol}`. {}", advice(&query, known)))),
        _ => {
            let mut message = format!(
                "`{symbol}` names {} definitions. Give one of these as `symbol`{}:",
                found.len(),
                if known[found[0]].0.is_empty() { "" } else { ", with its file as `path`" }
            );
            for &(file, it) in found.iter().take(LISTED).map(|&at| &known[at]) {
                let is_twin = |&&at: &&usize| known[at].0 == file && known[at].1.scope == it.scope;
                let line =
                    if found.iter().filter(is_twin).count() > 1 { format!(":{}", it.line) } else { String::new() };
                let place = format!("{file} lines {}-{}", it.first_line, it.last_line);
                message += &format!("\n{}{line}  ({}) {}", it.full_name(), place.trim_start(), it.signature);
            }
            if found.len() > LISTED {
                message += &format!("\nand {} more, which `search` with `definitions` lists.", found.len() - LISTED);
            }
            Err(Failure::new(Code::Ambiguous, message))
        }
    }
}

fn advice(query: &SymbolQuery, known: &[(&str, &Symbol)]) -> String {
    let wanted = clipped(&query.dotted, 200).to_lowercase();
    let last = wanted.rsplit('.').next().unwrap_or_default();
    let likeness = |symbol: &Symbol| {
        let by_name = strsim::normalized_damerau_levenshtein(last, &symbol.name.to_lowercase());
        (by_name >= 0.6).then(|| by_name + strsim::normalized_levenshtein(&wanted, &symbol.full_name().to_lowercase()))
    };
    let mut near: Vec<_> = known.iter().filter_map(|(file, it)| Some((likeness(it)?, file, it))).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let describe = |(_, file, it): &(f64, &&str, &&Symbol)| match **file {
        "" => format!("{} (line {})", it.full_name(), it.line),
        file => format!("{} ({file}:{})", it.full_name(), it.line),
    };
    match near.iter().take(3).map(describe).collect::<Vec<_>>().join(" or ") {
        none if none.is_empty() => "`read` with \"view\": \"outline\" lists the definitions.".to_owned(),
        names => format!("Did you mean {names}?"),
    }
}
