//! Go's cover profile. Each row is a block: `file.go:3.14,5.2 STATEMENTS HITS`.

use std::collections::HashMap;

use super::lines::{LineCounts, MeasuredLines, has_run, sum};

pub fn count(text: &str) -> Result<LineCounts, String> {
    let mut files = HashMap::new();
    for (index, row) in text.lines().map(str::trim).enumerate() {
        // Profiles that were joined repeat their first line.
        if !row.is_empty() && !row.starts_with("mode:") {
            add_block(row, &mut files)
                .ok_or_else(|| format!("its line {} is not a block of a Go profile", index + 1))?;
        }
    }
    Ok(sum(files))
}

fn add_block<'a>(row: &'a str, files: &mut HashMap<&'a str, MeasuredLines>) -> Option<()> {
    let (file, block) = row.rsplit_once(':')?;
    let [span, statements, hits] = block.split(' ').collect::<Vec<_>>()[..] else { return None };
    let line_of = |position: &str| position.split_once('.')?.0.parse().ok();
    let (start, end) = span.split_once(',')?;
    if statements != "0" {
        files.entry(file).or_default().add(line_of(start)?, line_of(end)?, has_run(hits)?);
    }
    Some(())
}
