//! Sketches in bit-sliced form: one word holds the same bit of 64 sketches, so one memory read tests them all.

use std::collections::BTreeMap;

use super::gram_query::GramQuery;
use super::sketch::{Sketch, bit_of};
use crate::search::passage::PassageSpan;

const WIDTH: usize = 64;
/// How many blocks are sampled to estimate how rare a bit is.
const SAMPLED_BLOCKS: usize = 12;
/// Testing more bits of one string than this rules out almost no more files.
const MAX_PROBES: usize = 64;

/// The file that a sketch is of. A change to the file gives it a new version, which outdates the sketch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileVersion {
    pub file: u32,
    pub number: u32,
}

/// What a sketch is of.
#[derive(Clone, Copy)]
pub struct SketchLabel {
    pub version: FileVersion,
    /// `None` if the file can only be searched whole, or is no more than this passage.
    pub passage: Option<PassageSpan>,
}

#[derive(Default)]
pub struct SlicedSketches {
    blocks: Vec<SketchBlock>,
    /// By size: sketches that wait for enough others to make a block.
    pending: BTreeMap<usize, Vec<(SketchLabel, Sketch)>>,
    pub bytes: usize,
}

/// 64 sketches of one size, transposed: bit `n` of word `h` is bit `h` of sketch `n`.
struct SketchBlock {
    labels: Box<[SketchLabel; WIDTH]>,
    words: Box<[u64]>,
}

/// The sketches of a block that have passed the query so far.
#[derive(Clone, Copy)]
struct Candidates<'a> {
    block: &'a SketchBlock,
    /// Bit `n` is set while sketch `n` is still a candidate.
    columns: u64,
}

impl SlicedSketches {
    pub fn add(&mut self, label: SketchLabel, sketch: Sketch) {
        self.bytes += bytes(&sketch);
        let pending = self.pending.entry(sketch.0.len()).or_default();
        pending.push((label, sketch));
        if pending.len() == WIDTH {
            self.blocks.push(SketchBlock::new(&std::mem::take(pending)));
        }
    }

    /// Reports the label of each sketch that passes `query`.
    pub fn find(&self, query: &GramQuery<u32>, mut found: impl FnMut(SketchLabel)) {
        let all = self.blocks.iter().map(|block| Candidates { block, columns: u64::MAX }).collect();
        for Candidates { block, mut columns } in narrowed(all, query) {
            while columns != 0 {
                found(block.labels[columns.trailing_zeros() as usize]);
                columns &= columns - 1;
            }
        }
        for (label, sketch) in self.pending.values().flatten() {
            if passes(sketch, query) {
                found(*label);
            }
        }
    }

    /// Frees some outdated sketches, in a short time. False once no block has enough of them to be worth taking apart.
    pub fn compact(&mut self, is_current: impl Fn(FileVersion) -> bool) -> bool {
        for pending in self.pending.values_mut() {
            let outdated = pending.extract_if(.., |(label, _)| !is_current(label.version));
            self.bytes -= outdated.map(|(_, sketch)| bytes(&sketch)).sum::<usize>();
        }
        let is_sparse = |block: &SketchBlock| {
            let outdated = block.labels.iter().filter(|label| !is_current(label.version));
            outdated.count() >= WIDTH / 4
        };
        let Some(place) = self.blocks.iter().position(is_sparse) else { return false };
        for (label, sketch) in self.blocks.swap_remove(place).into_sketches() {
            self.bytes -= bytes(&sketch);
            if is_current(label.version) {
                self.add(label, sketch);
            }
        }
        true
    }
}

impl SketchBlock {
    fn word(&self, hash: u32) -> u64 {
        self.words[bit_of(hash, self.words.len())]
    }

    fn new(sketches: &[(SketchLabel, Sketch)]) -> Self {
        let mut words = Vec::with_capacity(sketches[0].1.0.len() * WIDTH);
        for word in 0..sketches[0].1.0.len() {
            words.extend(transposed(std::array::from_fn(|n| sketches[n].1.0[word])));
        }
        Self { labels: Box::new(std::array::from_fn(|n| sketches[n].0)), words: words.into() }
    }

    fn into_sketches(self) -> impl Iterator<Item = (SketchLabel, Sketch)> {
        let squares: Vec<[u64; WIDTH]> = self.words.as_chunks().0.iter().copied().map(transposed).collect();
        (0..WIDTH).map(move |n| (self.labels[n], Sketch(squares.iter().map(|square| square[n]).collect())))
    }
}

/// The candidates that pass `query`.
///
/// Most of the time is spent waiting for memory. So the rarest bit is tested first, which drops the most blocks early,
/// and each bit is tested on all blocks in a loop without branches, which lets the waits overlap.
fn narrowed<'a>(mut candidates: Vec<Candidates<'a>>, query: &GramQuery<u32>) -> Vec<Candidates<'a>> {
    match query {
        GramQuery::Terms(hashes) => {
            let sample = || candidates.iter().step_by(candidates.len() / SAMPLED_BLOCKS + 1);
            let passed = |hash| sample().map(|it| (it.block.word(hash) & it.columns).count_ones()).sum::<u32>();
            let mut hashes = hashes.clone();
            hashes.sort_by_cached_key(|&hash| passed(hash));
            for hash in hashes.into_iter().take(MAX_PROBES) {
                candidates.iter_mut().for_each(|it| it.columns &= it.block.word(hash));
                candidates.retain(|it| it.columns != 0);
            }
            candidates
        }
        GramQuery::All(clauses) => clauses.iter().fold(candidates, narrowed),
        GramQuery::Any(clauses) => {
            let passing = clauses.iter().flat_map(|clause| narrowed(candidates.clone(), clause));
            merged_by_block(passing.collect())
        }
    }
}

/// One item for each block, with the sketches that any of that block's items had.
fn merged_by_block(mut candidates: Vec<Candidates>) -> Vec<Candidates> {
    candidates.sort_unstable_by_key(|it| std::ptr::from_ref(it.block));
    let groups = candidates.chunk_by(|a, b| std::ptr::eq(a.block, b.block));
    let merged = groups.map(|group| {
        let columns = group.iter().fold(0, |all, it| all | it.columns);
        Candidates { block: group[0].block, columns }
    });
    merged.collect()
}

fn passes(sketch: &Sketch, query: &GramQuery<u32>) -> bool {
    match query {
        GramQuery::Terms(hashes) => hashes.iter().all(|&hash| sketch.has(hash)),
        GramQuery::All(clauses) => clauses.iter().all(|clause| passes(sketch, clause)),
        GramQuery::Any(clauses) => clauses.iter().any(|clause| passes(sketch, clause)),
    }
}

fn bytes(sketch: &Sketch) -> usize {
    size_of::<SketchLabel>() + size_of_val(&*sketch.0)
}

/// Mirrors a square of bits in its diagonal, by swapping ever smaller corners.
fn transposed(mut square: [u64; WIDTH]) -> [u64; WIDTH] {
    let mut low_halves = u64::MAX;
    for side in [32, 16, 8, 4, 2, 1] {
        low_halves ^= low_halves << side;
        for rows in square.chunks_exact_mut(2 * side) {
            let (upper, lower) = rows.split_at_mut(side);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> side ^ *lower) & low_halves;
                *upper ^= differing << side;
                *lower ^= differing;
            }
        }
    }
    square
}
