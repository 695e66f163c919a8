//! Counts the dots that a runner prints for passes. If it prints no heading, only they show that its summary is real.

use std::collections::VecDeque;

const LINES: usize = 4096;

/// The passes that were marked and that no summary has yet accounted for.
#[derive(Default)]
pub struct ProgressDots {
    /// A line's number and how many passes it marks.
    lines: VecDeque<(usize, usize)>,
    total: usize,
    /// The line of the first pass that a summary did account for, and how many have been.
    accounted: Option<(usize, usize)>,
}

impl ProgressDots {
    pub fn add(&mut self, line: usize, passes: usize) {
        if passes == 0 {
            return;
        }
        self.total += passes;
        self.lines.push_back((line, passes));
        if self.lines.len() > LINES
            && let (Some((first, passes)), Some(second)) = (self.lines.pop_front(), self.lines.front_mut())
        {
            *second = (first, second.1 + passes);
        }
    }

    /// Counts the dots among the `marks` that start a line. A test's own output may follow them.
    pub fn add_leading(&mut self, number: usize, line: &str, marks: &[u8]) {
        self.add(number, line.bytes().take_while(|byte| marks.contains(byte)).filter(|&mark| mark == b'.').count());
    }

    /// Accounts for the last `passes`, if there are so many, and gives the line of the first, or `otherwise` if that is
    /// earlier. Marks before them may belong to a run that surrounds this one.
    pub fn account_for(&mut self, mut passes: usize, otherwise: usize) -> Option<usize> {
        let mut first = otherwise;
        let missing = passes.saturating_sub(self.total);
        if missing > 0 {
            // If the marks add up exactly with those of earlier summaries, this run's tests printed those summaries.
            first = self.accounted.filter(|&(_, accounted)| accounted == missing && self.total > 0)?.0;
            passes = self.total;
        }
        let taken = passes;
        self.total -= taken;
        while passes > 0 {
            let (line, marked) = self.lines.pop_back()?;
            if marked > passes {
                self.lines.push_back((line, marked - passes));
            }
            first = first.min(line);
            passes = passes.saturating_sub(marked);
        }
        if taken > 0 {
            self.accounted.get_or_insert((first, 0)).1 += taken;
        }
        Some(first)
    }
}
