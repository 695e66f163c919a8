//! Sketches, stored so that one load from memory asks 64 of them about a bit.

use super::grams::Sketch;
use super::need::Need;

const WIDTH: usize = 64;
/// How many slabs are asked how rare a bit is.
const SAMPLE: usize = 12;
/// Further bits of one string rule out next to nothing.
const MAX_PROBES: usize = 40;

/// The file that a sketch is of. A change to the file gives it a new version, which orphans the sketch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub file: u32,
    pub version: u32,
}

#[derive(Default)]
pub struct Shelf {
    slabs: Vec<Slab>,
    /// By size: sketches that wait for enough others to make a slab.
    loose: [Vec<(Owner, Sketch)>; 16],
    pub bytes: usize,
}

/// 64 sketches of one size, transposed: bit `n` of word `h` is bit `h` of sketch `n`.
struct Slab {
    owners: Box<[Owner; WIDTH]>,
    words: Box<[u64]>,
}

/// The sketches of a slab that have met a need so far.
#[derive(Clone, Copy)]
struct Hopeful<'a> {
    slab: &'a Slab,
    columns: u64,
}

impl Shelf {
    pub fn add(&mut self, owner: Owner, sketch: Sketch) {
        self.bytes += bytes(&sketch);
        let loose = &mut self.loose[sketch.0.len().ilog2() as usize];
        loose.push((owner, sketch));
        if loose.len() == WIDTH {
            self.slabs.push(Slab::new(&std::mem::take(loose)));
        }
    }

    /// Reports the owner of each sketch that meets `need`.
    pub fn find(&self, need: &Need, mut found: impl FnMut(Owner)) {
        let all = self.slabs.iter().map(|slab| Hopeful { slab, columns: u64::MAX }).collect();
        for Hopeful { slab, mut columns } in narrowed(all, need) {
            while columns != 0 {
                found(slab.owners[columns.trailing_zeros() as usize]);
                columns &= columns - 1;
            }
        }
        self.loose.iter().flatten().filter(|(_, sketch)| meets(sketch, need)).for_each(|(owner, _)| found(*owner));
    }

    /// Frees some orphans, in a short time. False once no slab has enough of them to be worth taking apart.
    pub fn tidy(&mut self, is_current: impl Fn(Owner) -> bool) -> bool {
        for loose in &mut self.loose {
            let orphans = loose.extract_if(.., |(owner, _)| !is_current(*owner));
            self.bytes -= orphans.map(|(_, sketch)| bytes(&sketch)).sum::<usize>();
        }
        let is_sparse = |slab: &Slab| slab.owners.iter().filter(|owner| !is_current(**owner)).count() >= WIDTH / 4;
        let Some(place) = self.slabs.iter().position(is_sparse) else { return false };
        for (owner, sketch) in self.slabs.swap_remove(place).into_sketches() {
            self.bytes -= bytes(&sketch);
            if is_current(owner) {
                self.add(owner, sketch);
            }
        }
        true
    }
}

impl Slab {
    fn word(&self, hash: u32) -> u64 {
        self.words[hash as usize & (self.words.len() - 1)]
    }

    fn new(sketches: &[(Owner, Sketch)]) -> Self {
        let mut words = Vec::with_capacity(sketches[0].1.0.len() * WIDTH);
        for word in 0..sketches[0].1.0.len() {
            words.extend(transposed(std::array::from_fn(|n| sketches[n].1.0[word])));
        }
        Self { owners: Box::new(std::array::from_fn(|n| sketches[n].0)), words: words.into() }
    }

    fn into_sketches(self) -> impl Iterator<Item = (Owner, Sketch)> {
        let squares: Vec<[u64; WIDTH]> = self.words.as_chunks().0.iter().copied().map(transposed).collect();
        (0..WIDTH).map(move |n| (self.owners[n], Sketch(squares.iter().map(|square| square[n]).collect())))
    }
}

/// The time goes in waiting for memory. So the rarest bit is tried first, which ends most slabs' hopes soonest, and
/// each bit is tried on all slabs in a loop without branches, which lets the waits overlap.
fn narrowed<'a>(mut hopefuls: Vec<Hopeful<'a>>, need: &Need) -> Vec<Hopeful<'a>> {
    match need {
        Need::Bits(hashes) => {
            let sample = || hopefuls.iter().step_by(hopefuls.len() / SAMPLE + 1);
            let passed = |hash| sample().map(|it| (it.slab.word(hash) & it.columns).count_ones()).sum::<u32>();
            let mut hashes = hashes.clone();
            hashes.sort_by_cached_key(|&hash| passed(hash));
            for hash in hashes.into_iter().take(MAX_PROBES) {
                hopefuls.iter_mut().for_each(|it| it.columns &= it.slab.word(hash));
                hopefuls.retain(|it| it.columns != 0);
            }
            hopefuls
        }
        Need::All(needs) => needs.iter().fold(hopefuls, narrowed),
        Need::Any(needs) => {
            let mut met: Vec<Hopeful> = needs.iter().flat_map(|need| narrowed(hopefuls.clone(), need)).collect();
            met.sort_unstable_by_key(|it| std::ptr::from_ref(it.slab));
            let slabs = met.chunk_by(|a, b| std::ptr::eq(a.slab, b.slab));
            slabs.map(|same| Hopeful { columns: same.iter().fold(0, |all, it| all | it.columns), ..same[0] }).collect()
        }
    }
}

fn meets(sketch: &Sketch, need: &Need) -> bool {
    match need {
        Need::Bits(hashes) => hashes.iter().all(|&hash| sketch.has(hash)),
        Need::All(needs) => needs.iter().all(|need| meets(sketch, need)),
        Need::Any(needs) => needs.iter().any(|need| meets(sketch, need)),
    }
}

fn bytes(sketch: &Sketch) -> usize {
    size_of::<Owner>() + size_of_val(&*sketch.0)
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
