//! Where a diff's hunks belong in a file, and the splices that carry them out.

mod file;
mod locate;
mod rewrite;
mod shifts;

use super::patch::Hunk;
use crate::types::failure::Result;
use crate::types::splice::Splice;
use file::NumberedFile;
use locate::{Placed, locate};
pub use shifts::LineShifts;

/// The splices that apply `hunks` to `text`, which is empty for an added file.
pub fn place(text: &str, hunks: &[Hunk]) -> Result<Vec<Splice>> {
    place_after(&mut LineShifts::default(), text, hunks)
}

/// As `place`, for a file whose lines the diff's `earlier` sections may have moved. Adds this section to those.
pub fn place_after(earlier: &mut LineShifts, text: &str, hunks: &[Hunk]) -> Result<Vec<Splice>> {
    let file = NumberedFile::new(text)?;
    let renumbered = earlier.renumbered(&file, hunks);
    let hunks = renumbered.as_deref().unwrap_or(hunks);
    let mut placed: Vec<Placed> = Vec::with_capacity(hunks.len());
    for (index, hunk) in hunks.iter().enumerate() {
        let start = locate(&file, hunk, placed.last()).map_err(|failure| {
            let number = index + 1;
            failure.within(format_args!("hunk {number} of {} (line {} of the diff)", hunks.len(), hunk.diff_line))
        })?;
        placed.push(Placed { hunk, start });
    }
    earlier.record(&placed);
    rewrite::splices(&file, &placed)
}
