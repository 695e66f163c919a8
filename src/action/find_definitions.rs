//! Definitions across files: `search` with `definitions`, and the file in a folder that defines a `symbol`.

use std::time::Duration;

use regex::{Regex, RegexBuilder};

use super::context::Context;
use super::sources::{SourcePaths, source_text};
use super::view::View;
use crate::jail::Resolved;
use crate::search::{ResultPage, SearchQuery};
use crate::syntax::{Deadline, Language, OUTLINED, Symbol, Unparsed, choose_symbol, last_name};
use crate::types::cancel::Cancel;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::{RelPath, listed};
use crate::types::reply::{clipped, prefix};

/// After this, a search gives what it has with a cursor, and a look for a symbol gives up.
const LOOK_TIME: Duration = Duration::from_secs(20);
const LINE_BYTES: usize = 300;

pub fn file_defining(symbol: &str, folder: Resolved, ignored: bool, view: &View, context: &Context) -> Result<RelPath> {
    let deadline = Deadline::after(LOOK_TIME, context.cancel);
    let query = SearchQuery { path: folder.path, aliases: folder.aliases, regex: true, ignored, ..Default::default() };
    let mut unparsed = Vec::new();
    let mut look = |pattern: String, most_files: usize| {
        let mut found = Vec::new();
        let paths = SourcePaths::matching(SearchQuery { pattern, ..query.clone() }, view, context.cancel)?;
        for (path, language) in paths.files.into_iter().take(most_files) {
            let Some(text) = source_text(&path, view) else { continue };
            match text.and_then(|text| context.parser.symbols(language, &text, &deadline)) {
                Ok(analysis) => found.push((view.spelled(&path), path, analysis)),
                Err(Unparsed::Stopped) => {
                    context.cancel.check()?;
                    let message = "too many files hold that name to parse them all. Give a narrower `path`.";
                    return Err(Failure::new(Code::Timeout, message));
                }
                Err(_) => unparsed.push(path),
            }
        }
        let each = || found.iter().flat_map(|(name, path, it)| it.symbols.iter().map(move |it| (&**name, path, it)));
        let (known, paths): (Vec<_>, Vec<_>) = each().map(|(name, path, symbol)| ((name, symbol), path)).unzip();
        choose_symbol(symbol, &known).map(|index| paths[index].clone())
    };
    let name = last_name(symbol);
    let name = prefix(&name, 200);
    let whole_word = format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(name));
    let chosen = match look(whole_word, usize::MAX) {
        // Files with one half of the name are likely to have what a slip of the pen meant.
        Err(failure) if failure.code == Code::NotFound && name.len() >= 4 => {
            let (start, end) = name.split_at(prefix(name, name.len() / 2).len());
            let halves = format!("(?i){}|{}", regex::escape(start), regex::escape(end));
            let nearby = look(halves, 100);
            Err(nearby.err().filter(|it| it.code == Code::NotFound).unwrap_or(failure))
        }
        chosen => chosen,
    };
    unparsed.sort();
    unparsed.dedup();
    chosen.map_err(|failure| Failure::with_reply(failure.code, failure.reply.notes(unparsed_note(&unparsed))))
}

fn unparsed_note(paths: &[RelPath]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("Skipped files that are too large or slow to parse: {}.", listed(paths)))
}

/// Matches a name, or a whole `Outer.name` if the pattern has a dot.
struct NamePattern {
    regex: Regex,
    is_dotted: bool,
    /// A regex that some line matches in each file that has such a name.
    in_text: String,
}

impl NamePattern {
    fn new(query: &SearchQuery) -> Result<Self> {
        let (source, is_dotted, in_text) = if query.regex {
            let bare = query.pattern.trim_start_matches('^');
            let bare = bare.strip_suffix('$').filter(|it| !it.ends_with('\\')).unwrap_or(bare);
            let is_dotted = bare.contains(r"\.");
            let is_anchored = bare.is_empty() || ["^", "$", r"\A", r"\z"].iter().any(|anchor| bare.contains(anchor));
            (query.pattern.clone(), is_dotted, if is_dotted || is_anchored { "." } else { bare }.to_owned())
        } else {
            let dotted = query.pattern.replace("::", ".");
            let last = dotted.rsplit('.').find(|part| !part.is_empty()).unwrap_or(&query.pattern);
            (regex::escape(&dotted), dotted.contains('.'), regex::escape(last))
        };
        if source.is_empty() {
            return Err(Failure::arguments("`pattern` is empty. Give a name, or a part of one."));
        }
        let regex = RegexBuilder::new(&source).case_insensitive(query.ignore_case).build().map_err(|error| {
            Failure::arguments(format!(
                "`pattern` is not a regex in Rust's syntax: {}",
                clipped(&error.to_string(), 500)
            ))
        })?;
        Ok(Self { regex, is_dotted, in_text })
    }

    fn matches(&self, symbol: &Symbol) -> bool {
        let is_defined_here = symbol.kind != crate::syntax::SymbolKind::Extension;
        is_defined_here && self.regex.is_match(&if self.is_dotted { symbol.full_name() } else { symbol.name.clone() })
    }
}

/// The cursor is `check:file:line`, with the file's place among those that may match.
pub fn search_definitions(query: &SearchQuery, is_folder: bool, view: &View, context: &Context) -> Result<ResultPage> {
    let pattern = NamePattern::new(query)?;
    if !is_folder && Language::outlined(&query.path).is_none() {
        let message = format!("{}: `definitions` is for {OUTLINED}. Leave it out to search the text.", query.path);
        return Err(Failure::arguments(message));
    }
    let in_text = SearchQuery { pattern: pattern.in_text.clone(), regex: true, ..query.clone() };
    let SourcePaths { files, is_whole } = SourcePaths::matching(in_text, view, context.cancel)?;
    let check = |file: usize| Digest::of_json(&(&query.pattern, files.get(file).map(|(path, _)| path))).short();
    let resume = |cursor: &str| {
        let [given, file, line] = cursor.split(':').collect::<Vec<_>>()[..] else { return None };
        Some((file.parse().ok()?, line.parse().ok()?)).filter(|&(file, _)| check(file) == given)
    };
    let (first_file, first_line) = query.cursor.as_deref().map_or(Some((0, 0)), resume).ok_or_else(|| {
        Failure::new(Code::Stale, "that `cursor` is from another call, or the files have changed. Leave it out.")
    })?;

    let deadline = Deadline::after(LOOK_TIME, context.cancel);
    let (mut page, mut hits, mut unparsed) = (ResultPage::default(), 0, Vec::new());
    'files: for (index, (path, language)) in files.iter().enumerate().skip(first_file) {
        if index > first_file && deadline.requested() {
            page.next = Some(format!("{}:{index}:0", check(index)));
            break;
        }
        let Some(text) = source_text(path, view) else { continue };
        let parsed = text.and_then(|text| Ok((context.parser.symbols(*language, &text, context.cancel)?, text)));
        context.cancel.check()?;
        let Ok((analysis, text)) = parsed else {
            unparsed.push(path.clone());
            continue;
        };
        let mut defining: Vec<_> = analysis.symbols.iter().filter(|it| pattern.matches(it)).map(|it| it.line).collect();
        defining.retain(|&line| index > first_file || line >= first_line);
        defining.sort_unstable();
        defining.dedup();
        let (lines, mut shown_to): (Vec<_>, _) = (text.lines().collect(), 0);
        for (place, &line) in defining.iter().enumerate().take(if query.files_only { 1 } else { usize::MAX }) {
            let before_next = defining.get(place + 1).map_or(lines.len(), |next| next - 1);
            let around = line.saturating_sub(query.context).max(shown_to + 1)
                ..=line.saturating_add(query.context).min(before_next);
            shown_to = *around.end();
            let show = |number: usize| {
                let sign = if number == line { ':' } else { '-' };
                let start = if is_folder { format!("{path}{sign}") } else { String::new() };
                format!("{start}{number}{sign}{}\n", clipped(lines.get(number - 1).unwrap_or(&""), LINE_BYTES))
            };
            let mut shown = if query.files_only { format!("{path}\n") } else { around.map(show).collect() };
            if hits == query.max || hits > 0 && page.output.len() + shown.len() > query.max_bytes {
                page.next = Some(format!("{}:{index}:{line}", check(index)));
                break 'files;
            } else if shown.len() > query.max_bytes {
                shown = show(line);
            }
            page.output += &shown;
            hits += 1;
        }
    }
    context.cancel.check()?;
    if hits == 0 && page.next.is_none() && query.cursor.is_none() {
        page.notes.push(format!("There are no matches among the names that {OUTLINED} files define. Give only a name as `pattern`, or leave out `definitions`."));
    }
    page.notes.extend(unparsed_note(&unparsed));
    page.notes.extend((!is_whole).then(|| "Not all files were looked at; give a narrower `path`.".to_owned()));
    Ok(page)
}
