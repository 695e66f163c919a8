//! What `coverage json` writes.

use serde::Deserialize;

use super::lines::LineCounts;

#[derive(Deserialize)]
struct CoveragePyReport {
    totals: CoveragePyTotals,
}

/// Its own `percent_covered` counts branches too.
#[derive(Deserialize)]
struct CoveragePyTotals {
    covered_lines: u64,
    num_statements: u64,
}

pub fn count(text: &str) -> Result<LineCounts, String> {
    let report = serde_json::from_str(text).map_err(|error: serde_json::Error| {
        // serde's message can quote the file, at any length.
        let fault = if error.is_data() { "JSON, but not coverage.py's" } else { "not valid JSON" };
        format!("it is {fault}")
    });
    let CoveragePyReport { totals } = report?;
    Ok(LineCounts { covered: totals.covered_lines, total: totals.num_statements })
}
