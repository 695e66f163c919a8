//! Where a diff's hunks belong in a file, and the splices that carry them out.

mod file;
mod locate;
mod rewrite;

use super::patch::Hunk;
use crate::failure::Result;
use crate::splice::Splice;
use file::File;
use locate::{Placed, locate};

/// The splices that apply `hunks` to `text`, which is empty for an added file.
pub fn place(text: &str, hunks: &[Hunk]) -> Result<Vec<Splice>> {
    let file = File::new(text)?;
    let mut placed: Vec<Placed> = Vec::with_capacity(hunks.len());
    for (index, hunk) in hunks.iter().enumerate() {
        let start = locate(&file, hunk, placed.last()).map_err(|failure| {
            let number = index + 1;
            failure.within(format_args!("hunk {number} of {} (line {} of the diff)", hunks.len(), hunk.diff_line))
        })?;
        placed.push(Placed { hunk, start });
    }
    rewrite::splices(&file, &placed)
}
