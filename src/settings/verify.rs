//! `[verify]`: what a proof counts, and what it passes over.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VerifySettings {
    /// Globs of more files that are tests or set-up.
    pub tests: Vec<String>,
    /// Globs of files that are source, although their names are those of tests.
    pub source: Vec<String>,
    /// The names of tests whose results count for nothing.
    pub ignore: Vec<String>,
    pub max_coverage_drop: Option<Points>,
}

/// Percentage points.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Points(pub f64);

impl TryFrom<f64> for Points {
    type Error = &'static str;

    fn try_from(points: f64) -> Result<Self, Self::Error> {
        (0.0..=100.0).contains(&points).then_some(Self(points)).ok_or("expected percentage points, from 0 to 100")
    }
}

impl VerifySettings {
    pub fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|known| covers(known, name))
    }
}

/// A name stands for its test's parameters and subtests too, and for a Rust doctest at any line.
pub fn covers(known: &str, name: &str) -> bool {
    let is_part = |rest: &str| rest.is_empty() || ["[", "/", " (", " [", " > "].iter().any(|it| rest.starts_with(it));
    let known = known.split(" (line ").next().unwrap_or(known);
    !known.is_empty() && name.strip_prefix(known).is_some_and(is_part)
}
