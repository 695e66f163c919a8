//! Sketches, stored so that one load from memory asks 64 of them about a bit.

use super::grams::Sketch;
use super::need::Need;

const WIDTH: usize = 64;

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
        for slab in &self.slabs {
            let mut met = need.met_by(u64::MAX, &|hash| slab.words[hash as usize & (slab.words.len() - 1)]);
            while met != 0 {
                found(slab.owners[met.trailing_zeros() as usize]);
                met &= met - 1;
            }
        }
        for (owner, sketch) in self.loose.iter().flatten() {
            if need.met_by(1, &|hash| u64::from(sketch.has(hash))) != 0 {
                found(*owner);
            }
        }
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
