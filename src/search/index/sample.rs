//! Passages from all over the tree, to measure how common each gram is.

use cap_std::fs::FileExt;

use crate::search::disk::Disk;
use crate::search::node::TreeEntry;
use crate::search::passage::PASSAGE_BYTES;
use crate::text;

const SAMPLED_PASSAGES: u64 = 1000;
/// A few huge files must not stand for the whole tree.
const PASSAGES_PER_FILE: u64 = 256;

/// About `SAMPLED_PASSAGES`, evenly spaced through `files`.
pub fn sample<'a>(disk: &'a Disk, files: &'a [&TreeEntry]) -> impl Iterator<Item = String> + 'a {
    let passages = |file: &TreeEntry| {
        file.stamp.map_or(0, |stamp| stamp.size.div_ceil(PASSAGE_BYTES as u64).min(PASSAGES_PER_FILE))
    };
    let step = files.iter().map(|file| passages(file)).sum::<u64>().div_ceil(SAMPLED_PASSAGES).max(1);
    let all = files.iter().flat_map(move |&file| (0..passages(file)).map(move |number| (file, number)));
    all.step_by(step as usize).filter_map(|(file, number)| {
        let mut bytes = vec![0; PASSAGE_BYTES];
        let length = disk.jail.file(&file.path).ok()?.0.read_at(&mut bytes, number * PASSAGE_BYTES as u64).ok()?;
        Some(text::detect(&bytes[..length])?.decode(&bytes[..length]).into_owned())
    })
}
