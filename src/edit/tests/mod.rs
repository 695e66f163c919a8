mod headers;
mod hunks;
mod malformed;
mod matcher;
mod near_misses;
mod properties;
mod rendering;
mod series;

use super::patch::PatchBody;
use super::{FilePatch, parse, place, replace};
use crate::types::failure::{Code, Failure, Result};
use crate::types::splice::Splice;

fn spliced(text: &str, splices: &[Splice]) -> String {
    let (mut result, mut kept_from) = (String::new(), 0);
    for splice in splices {
        result.extend([&text[kept_from..splice.range.start], &splice.text]);
        kept_from = splice.range.end;
    }
    result + &text[kept_from..]
}

fn replaced(text: &str, old: &str, new: &str, count: usize) -> Result<String> {
    Ok(spliced(text, &replace(text, old, new, count)?))
}

/// Applies one section as the `patch` action does: hunks never see a byte-order mark.
fn applied(content: &[u8], file: &FilePatch) -> Result<Vec<u8>> {
    match &file.body {
        PatchBody::Unchecked => Ok(Vec::new()),
        PatchBody::Binary(patch) => patch.apply(content),
        PatchBody::Hunks(hunks) if hunks.is_empty() => Ok(content.to_vec()),
        PatchBody::Hunks(hunks) => {
            let whole = str::from_utf8(content).unwrap();
            let text = whole.strip_prefix('\u{FEFF}').unwrap_or(whole);
            let mark = if file.bom.unwrap_or(text != whole) { "\u{FEFF}" } else { "" };
            Ok([mark, &spliced(text, &place(text, hunks)?)].concat().into_bytes())
        }
    }
}

fn patched(text: &str, diff: &str) -> Result<String> {
    let content = parse(diff)?.files.iter().try_fold(text.into(), |content: Vec<u8>, file| applied(&content, file))?;
    Ok(String::from_utf8(content).unwrap())
}

fn unified(hunks: &str) -> String {
    format!("--- a/f\n+++ b/f\n{hunks}")
}

fn block(chunks: &str) -> String {
    format!("*** Begin Patch\n*** Update File: f\n{chunks}*** End Patch\n")
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, code: Code, words: &str) -> Failure {
    let failure = result.expect_err(words);
    assert_eq!(failure.code, code, "{failure}");
    assert!(failure.reply.output.contains(words), "{words:?} is not in: {failure}");
    if matches!(code, Code::NoMatch | Code::Ambiguous) {
        assert!(failure.reply.output.contains("patch must match exactly once"), "{failure}");
    }
    failure
}
