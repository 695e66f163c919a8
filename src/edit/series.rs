//! Many replacements in one text, each at the cost of its own neighbourhood rather than of the whole text.
//!
//! The text is a chain of short pieces, and an index says in which pieces each `old` may start. `replace` still does
//! every edit, on the few pieces around its matches, so the result is that of calling it on the whole text.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;

use super::replace::replace;
use crate::text::lines::{boundary, fold};
use crate::text::spliced;
use crate::types::cancel::Cancel;
use crate::types::limits::{EDIT_FILE_BYTES, MIB};

const PIECE_BYTES: usize = 128;
/// The index looks for the start of each `old`. These bound one such key, and all of them together.
const KEY_BYTES: std::ops::RangeInclusive<usize> = 32..=512;
const ALL_KEYS_BYTES: usize = MIB;
/// An edit with this many pieces to look at is faster done on the whole text.
const FALSE_LEADS: usize = 256;

pub struct Replacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub count: usize,
}

/// Makes the replacements in order, until one would fail or gains nothing here. Gives the text, and how many it made.
pub fn replace_series(text: &str, series: &[Replacement], cancel: &dyn Cancel) -> (String, usize) {
    let Some((mut chain, keys)) = PieceChain::new(text, series) else { return (text.to_owned(), 0) };
    let goes_on = |&(edit, key): &(&Replacement, usize)| !cancel.requested() && chain.apply(edit, key).is_some();
    let done = series.iter().zip(keys).take_while(goes_on).count();
    (chain.following(HEAD).map(|id| chain.pieces[id].text.as_str()).collect(), done)
}

/// An empty piece that stands before the first and after the last.
const HEAD: usize = 0;

/// It never ends inside a CRLF. Its text is empty once other pieces have taken its place.
#[derive(Default)]
struct Piece {
    text: String,
    previous: usize,
    next: usize,
}

struct PieceChain {
    pieces: Vec<Piece>,
    bytes: usize,
    keys: AhoCorasick,
    /// For each key, the pieces in which it starts. Replaced ones stay listed.
    starts: Vec<Vec<usize>>,
    /// How many more matches may be indexed. Keys that match everywhere would make the index the slower way.
    allowance: usize,
    is_index_whole: bool,
}

impl PieceChain {
    /// Also gives the number of each replacement's key.
    fn new(text: &str, series: &[Replacement]) -> Option<(Self, Vec<usize>)> {
        let key_bytes = (ALL_KEYS_BYTES / series.len().max(1)).clamp(*KEY_BYTES.start(), *KEY_BYTES.end());
        let (mut keys, mut numbers, mut chosen) = (Vec::new(), HashMap::new(), Vec::new());
        for edit in series.iter().take_while(|edit| !edit.old.is_empty()) {
            let old = fold(edit.old);
            let key = old.as_bytes()[..old.len().min(key_bytes)].to_vec();
            chosen.push(*numbers.entry(key.clone()).or_insert_with(|| {
                keys.push(key);
                keys.len() - 1
            }));
        }
        let mut chain = Self {
            pieces: vec![Piece::default()],
            bytes: 0,
            starts: vec![Vec::new(); keys.len()],
            keys: AhoCorasick::new(keys).ok()?,
            allowance: text.len() / 4 + 256 * series.len(),
            is_index_whole: true,
        };
        chain.insert(text, HEAD, HEAD);
        Some((chain, chosen))
    }

    /// Changes nothing if it gives `None`.
    fn apply(&mut self, edit: &Replacement, key: usize) -> Option<()> {
        self.starts[key].retain(|&id| !self.pieces[id].text.is_empty());
        if !self.is_index_whole || self.starts[key].len() > edit.count.saturating_add(FALSE_LEADS) {
            return None;
        }
        let old = fold(edit.old);
        let finder = Finder::new(&*old);
        let (mut found, mut bytes, mut rewritten) = (0, self.bytes, Vec::new());
        for run in self.runs_around(&self.starts[key], old.len(), edit.new.contains('\n')) {
            let mut text: String = run.iter().map(|&id| self.pieces[id].text.as_str()).collect();
            let count = finder.find_iter(fold(&text).as_bytes()).count();
            if count == 0 {
                continue;
            }
            found += count;
            let before = text.len();
            text = spliced("", &text, &replace(&text, edit.old, edit.new, count).ok()?).ok()?;
            bytes = bytes - before + text.len();
            if found > edit.count || bytes as u64 > EDIT_FILE_BYTES {
                return None;
            }
            rewritten.push((run, text));
        }
        if found != edit.count || found == 0 {
            return None;
        }
        for (run, text) in rewritten {
            for &id in &run {
                self.bytes -= std::mem::take(&mut self.pieces[id].text).len();
            }
            self.insert(&text, self.pieces[run[0]].previous, self.pieces[run[run.len() - 1]].next);
        }
        Some(())
    }

    /// Stretches of the chain that hold every match that starts in `starts`, with a margin that no key can cross.
    /// New lines take their ends from the text nearby, so for them each margin must hold a line end too.
    fn runs_around(&self, starts: &[usize], match_bytes: usize, adds_lines: bool) -> Vec<Vec<usize>> {
        // Folding may halve a text.
        let (margin, reach) = (2 * self.keys.max_pattern_len(), 2 * match_bytes);
        let mut chosen = BTreeSet::from_iter(starts.iter().copied());
        for &start in starts {
            let mut choose = |outwards: &mut dyn Iterator<Item = usize>, bytes: usize| {
                let (mut passed, mut needs_line_end) = (0, adds_lines);
                for id in outwards {
                    let text = &self.pieces[id].text;
                    needs_line_end &= passed < bytes || !text.contains('\n');
                    passed += text.len();
                    chosen.insert(id);
                    if passed >= bytes && !needs_line_end {
                        break;
                    }
                }
            };
            choose(&mut self.preceding(start), margin);
            choose(&mut self.following(start), reach + margin);
        }
        let firsts = chosen.iter().filter(|&&id| !chosen.contains(&self.pieces[id].previous));
        let run =
            |&first: &usize| [first].into_iter().chain(self.following(first)).take_while(|id| chosen.contains(id));
        firsts.map(|first| run(first).collect()).collect()
    }

    /// Links `text` in between two pieces, and indexes the keys that start in it.
    fn insert(&mut self, mut text: &str, mut previous: usize, next: usize) {
        self.bytes += text.len();
        let (first, mut folded, mut ends) = (self.pieces.len(), String::new(), Vec::new());
        while !text.is_empty() {
            let end = if text.len() < 2 * PIECE_BYTES { text.len() } else { boundary(text, PIECE_BYTES) };
            let (piece, rest) = text.split_at(end + usize::from(text[end..].starts_with('\n')));
            folded += &fold(piece);
            ends.push(folded.len());
            self.pieces[previous].next = self.pieces.len();
            self.pieces.push(Piece { text: piece.to_owned(), previous, next });
            (previous, text) = (self.pieces.len() - 1, rest);
        }
        (self.pieces[previous].next, self.pieces[next].previous) = (next, previous);

        let own = folded.len();
        for id in self.following(previous) {
            if folded.len() >= own + self.keys.max_pattern_len() {
                break;
            }
            folded += &fold(&self.pieces[id].text);
        }
        for found in self.keys.find_overlapping_iter(&folded).filter(|found| found.start() < own) {
            let Some(allowance) = self.allowance.checked_sub(1) else { return self.is_index_whole = false };
            self.allowance = allowance;
            let id = first + ends.partition_point(|&end| end <= found.start());
            let starts = &mut self.starts[found.pattern().as_usize()];
            if starts.last() != Some(&id) {
                starts.push(id);
            }
        }
    }

    fn following(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |&id| Some(self.pieces[id].next)).skip(1).take_while(|&id| id != HEAD)
    }

    fn preceding(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |&id| Some(self.pieces[id].previous)).skip(1).take_while(|&id| id != HEAD)
    }
}
