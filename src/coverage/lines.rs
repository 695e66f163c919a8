//! Counts each line once, however often a report names it.

use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
pub struct LineCounts {
    pub covered: u64,
    pub total: u64,
}

impl LineCounts {
    pub fn plus(self, other: Self) -> Self {
        Self { covered: self.covered.saturating_add(other.covered), total: self.total.saturating_add(other.total) }
    }
}

/// The lines of one file.
#[derive(Default)]
pub struct MeasuredLines(Vec<LineSpan>);

struct LineSpan {
    first: u32,
    last: u32,
    has_run: bool,
}

impl MeasuredLines {
    pub fn add(&mut self, first: u32, last: u32, has_run: bool) {
        self.0.push(LineSpan { first, last, has_run });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A line is covered if any record says that it ran.
    pub fn counts(mut self) -> LineCounts {
        self.0.sort_unstable_by_key(|span| span.first);
        LineCounts { covered: lines_in(self.0.iter().filter(|span| span.has_run)), total: lines_in(self.0.iter()) }
    }
}

pub fn sum<K>(files: HashMap<K, MeasuredLines>) -> LineCounts {
    files.into_values().map(MeasuredLines::counts).fold(LineCounts::default(), LineCounts::plus)
}

fn lines_in<'a>(sorted: impl Iterator<Item = &'a LineSpan>) -> u64 {
    let (mut count, mut next) = (0, 0);
    for span in sorted {
        let end = u64::from(span.last) + 1;
        count += end.saturating_sub(u64::from(span.first).max(next));
        next = next.max(end);
    }
    count
}

/// Some tools write a count with a fraction or an exponent.
pub fn has_run(hits: &str) -> Option<bool> {
    hits.trim().parse::<f64>().ok().map(|hits| hits > 0.0)
}
