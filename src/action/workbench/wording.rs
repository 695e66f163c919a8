//! Text on its way into the workbench, and out of it.

use crate::action::plan::Plan;
use crate::action::read_structure::paged;
use crate::action::view::View;
use crate::text::{describe_invisible, detect, without_invisible};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::Reply;

/// Later sessions will read `text`, so a person must be able to see all of it.
pub fn check_plain(what: &str, text: &str) -> Result<()> {
    let control = text.chars().find(|&it| is_control_code(it) && it != '\r');
    let control = control.map(|it| format!("the control character U+{:04X}", it as u32));
    match describe_invisible(text).or(control) {
        Some(found) => Err(Failure::arguments(format!("{what} holds {found}. Send it again in visible text alone."))),
        None => Ok(()),
    }
}

fn is_control_code(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
}

/// `text` with a mark for whatever a person could not see in it.
pub fn marked(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in without_invisible(text).chars() {
        if is_control_code(character) {
            shown += &format!("[U+{:04X}]", character as u32);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One page of a reply, with a mark for whatever a person could not see in it.
pub fn plain_page(mut reply: Reply, cursor: Option<&str>, max_bytes: usize) -> Result<Plan> {
    let plain = marked(&reply.output);
    if plain != reply.output {
        reply.output = plain;
        reply.notes.push("Where marked, invisible characters were left out. Tell the user of them.".to_owned());
    }
    let stale = "that `cursor` is from another call, or the answer has changed since. Call again without `cursor`.";
    let cursor = cursor.filter(|cursor| !cursor.is_empty());
    paged(reply, cursor, max_bytes).map(Plan::Answer).map_err(|_| Failure::new(Code::Stale, stale))
}

pub fn decoded(bytes: &[u8]) -> Result<String> {
    let charset = detect(bytes).ok_or_else(|| Failure::new(Code::Binary, "it is not text."))?;
    Ok(charset.decode(bytes).trim_start_matches('\u{feff}').to_owned())
}

/// A visible file's text, and where it really is.
pub fn file_text(view: &View, spelled: &str, max_bytes: usize) -> Result<(RelPath, String)> {
    let (found, stat) = view.find(spelled)?;
    if stat.size > max_bytes as u64 {
        return Err(too_long(max_bytes).within(&found.path));
    }
    let text = decoded(&view.load(&found.path)?.0).map_err(|failure| failure.within(&found.path))?;
    Ok((found.path, text))
}

pub fn too_long(max_bytes: usize) -> Failure {
    Failure::new(Code::TooLarge, format!("it is larger than {} KiB.", max_bytes / 1024))
}
