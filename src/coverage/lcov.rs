//! lcov's tracefile: `SF:` opens a file's record, and each `DA:` is a line and its hits.

use std::collections::HashMap;

use super::lines::{LineCounts, MeasuredLines, has_run};

#[derive(Default)]
struct TracedFile {
    lines: MeasuredLines,
    /// From `LH:` and `LF:`, for a summary that lists no lines.
    stated: LineCounts,
}

pub fn count(text: &str) -> Result<LineCounts, String> {
    let mut files: HashMap<&str, TracedFile> = HashMap::new();
    let mut open = None;
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let malformed = || format!("its line {} is not valid lcov", index + 1);
        match line.split_once(':').unwrap_or((line, "")) {
            ("SF", path) => open = Some(files.entry(path).or_default()),
            ("end_of_record", _) => open = None,
            (key @ ("DA" | "LH" | "LF"), value) => {
                open.as_mut().and_then(|file| file.take_in(key, value)).ok_or_else(malformed)?;
            }
            _ => {}
        }
    }
    if open.is_some() {
        return Err("it ends in the middle of a record".to_owned());
    }
    let counts = files.into_values().map(|file| if file.lines.is_empty() { file.stated } else { file.lines.counts() });
    Ok(counts.fold(LineCounts::default(), LineCounts::plus))
}

impl TracedFile {
    fn take_in(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "LH" => self.stated.covered = value.parse().ok()?,
            "LF" => self.stated.total = value.parse().ok()?,
            _ => {
                let mut fields = value.split(',');
                let number = fields.next()?.parse().ok()?;
                self.lines.add(number, number, has_run(fields.next()?)?);
            }
        }
        Some(())
    }
}
