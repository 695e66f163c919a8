//! From a coverage report to the share of lines that ran.

mod cobertura;
mod go;
mod lcov;
mod lines;
mod python;
#[cfg(test)]
mod tests;

use encoding_rs::UTF_8;

use self::lines::LineCounts;
use crate::types::percent::Percent;

/// The format is told from the content. An error completes "was not used: ...".
pub fn line_coverage(report: &[u8]) -> Result<Percent, String> {
    let (text, ..) = UTF_8.decode(report);
    let text = text.trim_start();
    let LineCounts { covered, total } = match text {
        _ if text.starts_with('<') => cobertura::count(text)?,
        _ if text.starts_with('{') => python::count(text)?,
        _ if text.starts_with("mode:") => go::count(text)?,
        _ if text.lines().any(|line| line.starts_with("SF:")) => lcov::count(text)?,
        "" => return Err("it is empty".to_owned()),
        _ if text.starts_with("SQLite") => {
            return Err("it is coverage.py's data file; name what `coverage json`, `xml` or `lcov` writes".to_owned());
        }
        _ => return Err("it is not an lcov, Cobertura, coverage.py JSON or Go report".to_owned()),
    };
    match total {
        0 => Err("it measures no line".to_owned()),
        _ => Percent::of(covered, total).ok_or_else(|| "it has more lines covered than there are".to_owned()),
    }
}
