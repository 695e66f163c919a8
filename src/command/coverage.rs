//! The coverage report that the test command writes.

use super::junit::ReportFile;
use crate::coverage::line_coverage;
use crate::types::reply::Reply;

/// Where a report's content is to be had after the run.
pub enum ReportSource {
    Workspace,
    /// The run's writes were discarded, and the sandbox handed this back.
    Collected(String),
    /// They were discarded, and the one file that the sandbox hands back was the JUnit file.
    Discarded,
}

pub fn with_coverage(mut reply: Reply, report: &ReportFile, source: ReportSource) -> Reply {
    let content = match source {
        ReportSource::Workspace => report.read(),
        ReportSource::Collected(text) => Ok(text.into_bytes()),
        ReportSource::Discarded => Err("a read-only run keeps only one report, and that is the JUnit file".to_owned()),
    };
    match content.and_then(|content| line_coverage(&content)) {
        Ok(percent) => {
            reply.data.coverage = Some(percent);
            reply.note(format!("This run covered {percent} of the lines."))
        }
        Err(why) => reply.note(format!("The coverage file was not used: {why}.")),
    }
}
