//! Lists the grams of a passage. Most of the time of building the index is spent here and in `sketch`.

use super::grams::{Gram, LINE_END_CODE, LONGEST_GRAM, SHORTEST_GRAM, encode_into};

const RECENT_BITS: u32 = 13;
/// A text with more grams would fill any sketch.
const MAX_GRAMS: usize = 1 << 18;
const BATCH: usize = u64::BITS as usize;

/// Holds the scratch space for listing the grams of text after text.
pub struct GramLister {
    codes: Vec<u8>,
    listed: ListedGrams,
    recent: Box<RecentGrams>,
}

/// Few grams are listed twice.
#[derive(Default)]
pub struct ListedGrams {
    /// Those of five bytes. Each shorter gram starts one of them.
    pub longest: Vec<Gram>,
    /// Those of three bytes or four letters, which are all that a short word has.
    pub short: Vec<Gram>,
}

/// Finds most repeats.
struct RecentGrams([Gram; 1 << RECENT_BITS]);

impl GramLister {
    pub fn new() -> Self {
        let recent = Box::new(RecentGrams([Gram::default(); 1 << RECENT_BITS]));
        Self { codes: Vec::new(), listed: ListedGrams::default(), recent }
    }

    /// `None` if there are too many.
    pub fn list(&mut self, text: &str) -> Option<&ListedGrams> {
        let Self { codes, listed: ListedGrams { longest, short }, recent } = self;
        let recent = &mut **recent;
        encode_into(codes, text);
        codes.resize(codes.len().next_multiple_of(BATCH) + 8, LINE_END_CODE);
        recent.0.fill(Gram::default());
        longest.clear();
        short.clear();
        for batch in codes.windows(BATCH + 8).step_by(BATCH) {
            let gram = |n: usize| Gram::new(&batch[n..n + 8], LONGEST_GRAM);
            longest.extend(set_bits(mask_of(BATCH, |n| recent.is_new(gram(n)))).map(gram));
            if longest.len() > MAX_GRAMS {
                return None;
            }
        }
        for batch in longest.chunks(BATCH) {
            let (three, four) = (|n: usize| batch[n].start(SHORTEST_GRAM), |n: usize| batch[n].start(4));
            let new = mask_of(batch.len(), |n| recent.is_new(three(n)) & !three(n).spans_lines());
            short.extend(set_bits(new).map(three));
            let letters = set_bits(mask_of(batch.len(), |n| four(n).is_letters())).map(four);
            short.extend(letters.filter(|&gram| recent.is_new(gram)));
        }
        Some(&self.listed)
    }
}

impl RecentGrams {
    fn is_new(&mut self, gram: Gram) -> bool {
        std::mem::replace(&mut self.0[gram.place(RECENT_BITS)], gram) != gram
    }
}

/// Has a bit for each number below `count` that passes `test`. A branch for each would often be mispredicted.
#[inline(always)]
pub fn mask_of(count: usize, mut test: impl FnMut(usize) -> bool) -> u64 {
    (0..count).rfold(0, |mask, n| 2 * mask + u64::from(test(n)))
}

pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let lowest = mask.trailing_zeros();
        mask &= mask - 1;
        lowest as usize
    })
}
