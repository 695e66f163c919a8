//! Which grams a text must hold for a pattern to match in it.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::frequencies::GramFrequencies;
use super::grams::{Gram, SHORTEST_GRAM, fold, grams_of};
use crate::types::reply::prefix;

/// How many alternative strings are followed at once, and how long they may grow.
const MAX_STRINGS: usize = 32;
const MAX_STRING_BYTES: usize = 128;
/// More than this many copies of a repeated part tell nothing new.
const MAX_REPEATS: u32 = 8;

/// Its terms are grams, until it is put to sketches: then they are the hashes of the grams' bits.
#[derive(Clone)]
pub enum GramQuery<Term = Gram> {
    /// Each of these is needed.
    Terms(Vec<Term>),
    All(Vec<GramQuery<Term>>),
    Any(Vec<GramQuery<Term>>),
}

/// Reads a pattern from left to right. A match so far meets all of `clauses`, and ends in one of `ends`.
struct GramQueryBuilder {
    clauses: Vec<GramQuery>,
    ends: Vec<String>,
}

impl GramQuery {
    /// `None` if the pattern could match in any text.
    pub fn of(pattern: &Hir) -> Option<Self> {
        GramQueryBuilder::after(vec![String::new()], pattern)
    }

    /// Asks for only the most telling run of known text in each alternative. A large file has many sketches, and the
    /// runs of a match across lines need not lie in the same one.
    pub fn for_one_run(self) -> Self {
        match self {
            Self::Terms(_) => self,
            Self::All(clauses) => {
                let best = clauses.into_iter().map(Self::for_one_run).max_by_key(Self::fewest_grams);
                best.unwrap_or(Self::Terms(Vec::new()))
            }
            Self::Any(clauses) => Self::Any(clauses.into_iter().map(Self::for_one_run).collect()),
        }
    }

    pub fn hashed(&self, frequencies: &GramFrequencies) -> GramQuery<u32> {
        let each = |clauses: &[Self]| clauses.iter().map(|clause| clause.hashed(frequencies)).collect();
        match self {
            Self::Terms(grams) => GramQuery::Terms(grams.iter().flat_map(|&gram| frequencies.hashes(gram)).collect()),
            Self::All(clauses) => GramQuery::All(each(clauses)),
            Self::Any(clauses) => GramQuery::Any(each(clauses)),
        }
    }

    /// How many grams a text needs to pass.
    fn fewest_grams(&self) -> usize {
        match self {
            Self::Terms(grams) => grams.len(),
            Self::All(clauses) => clauses.iter().map(Self::fewest_grams).sum(),
            Self::Any(clauses) => clauses.iter().map(Self::fewest_grams).min().unwrap_or(0),
        }
    }
}

impl GramQueryBuilder {
    /// What is needed for `part` to match right after one of `ends`.
    fn after(ends: Vec<String>, part: &Hir) -> Option<GramQuery> {
        let mut builder = Self { clauses: Vec::new(), ends };
        builder.read(part);
        builder.end_run();
        (!builder.clauses.is_empty()).then_some(GramQuery::All(builder.clauses))
    }

    fn read(&mut self, part: &Hir) {
        if let Some(strings) = strings(part) {
            match joined(&self.ends, &strings) {
                Some(ends) => self.ends = ends,
                None => {
                    self.end_run();
                    self.ends = strings;
                }
            }
            return;
        }
        match part.kind() {
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.read(part)),
            HirKind::Capture(group) => self.read(&group.sub),
            HirKind::Literal(long) => {
                self.end_run();
                let start = long.0.utf8_chunks().next().map_or("", |chunk| prefix(chunk.valid(), MAX_STRING_BYTES));
                self.ends = vec![start.chars().map(fold).collect()];
                self.end_run();
            }
            HirKind::Repetition(repeat) if repeat.min > 0 => {
                // A match starts with the least number of copies, and also ends with it. Only a plain part is read
                // more than once, or nested repeats would take exponential time.
                let copies = strings(&repeat.sub).map(|_| repeat.min.min(MAX_REPEATS));
                (0..copies.unwrap_or(1)).for_each(|_| self.read(&repeat.sub));
                self.end_run();
                (0..copies.unwrap_or(0)).for_each(|_| self.read(&repeat.sub));
            }
            HirKind::Alternation(parts) => {
                let lead = if self.ends.len() == 1 { self.ends.clone() } else { vec![String::new()] };
                let clauses: Option<Vec<GramQuery>> =
                    parts.iter().map(|part| Self::after(lead.clone(), part)).collect();
                self.end_run();
                self.clauses.extend(clauses.map(GramQuery::Any));
            }
            _ => self.end_run(),
        }
    }

    /// Ends the run of known text, and adds the clauses that require its grams.
    fn end_run(&mut self) {
        let ends = std::mem::replace(&mut self.ends, vec![String::new()]);
        if ends.iter().any(|end| end.len() < SHORTEST_GRAM) {
            return;
        }
        let mut each: Vec<Vec<Gram>> = ends.iter().map(|end| grams_of(end)).collect();
        let mut common = each.first().cloned().unwrap_or_default();
        common.retain(|gram| each.iter().all(|grams| grams.contains(gram)));
        each.iter_mut().for_each(|grams| grams.retain(|gram| !common.contains(gram)));
        let one_of = GramQuery::Any(each.into_iter().map(GramQuery::Terms).collect());
        self.clauses.extend([GramQuery::Terms(common), one_of]);
    }
}

/// Everything that `part` can match, folded, if that is a few strings.
fn strings(part: &Hir) -> Option<Vec<String>> {
    let empty = || vec![String::new()];
    let mut all = match part.kind() {
        HirKind::Empty | HirKind::Look(_) => empty(),
        HirKind::Literal(literal) => {
            let text = str::from_utf8(&literal.0).ok().filter(|text| text.len() <= MAX_STRING_BYTES)?;
            vec![text.chars().map(fold).collect()]
        }
        HirKind::Class(class) => {
            let class = match class {
                Class::Unicode(class) => class.clone(),
                Class::Bytes(class) => class.to_unicode_class()?,
            };
            let members: Vec<char> = class.iter().flat_map(|range| range.start()..=range.end()).take(65).collect();
            // A match lies within a line.
            let in_line = members.iter().filter(|&&member| member != '\n');
            (members.len() <= 64).then(|| in_line.map(|&member| fold(member).into()).collect())?
        }
        HirKind::Capture(group) => strings(&group.sub)?,
        HirKind::Concat(parts) => parts.iter().try_fold(empty(), |starts, part| joined(&starts, &strings(part)?))?,
        HirKind::Alternation(parts) => parts.iter().map(strings).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Repetition(repeat) => {
            let (once, mut copies, mut all) = (strings(&repeat.sub)?, empty(), Vec::new());
            // Any run of white space has the grams of one space.
            let (least, most) = if once == [" "] && repeat.max != Some(0) {
                (repeat.min.min(1), 1)
            } else {
                (repeat.min, repeat.max.filter(|&most| most <= MAX_REPEATS)?)
            };
            for count in 0..most {
                if count >= least {
                    all.extend_from_slice(&copies);
                }
                copies = joined(&copies, &once)?;
            }
            [all, copies].concat()
        }
    };
    all.sort_unstable();
    all.dedup();
    (all.len() <= MAX_STRINGS).then_some(all)
}

fn joined(starts: &[String], ends: &[String]) -> Option<Vec<String>> {
    let is_small = starts.len() * ends.len() <= MAX_STRINGS && starts.iter().all(|s| s.len() < MAX_STRING_BYTES);
    is_small.then(|| starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect())
}
