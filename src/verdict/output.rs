//! Fits lists and sections into a reply's `output`.

use std::collections::HashSet;

use crate::types::reply::{Reply, clipped, counted};

/// Items that are shown with their whole message, and the bytes that those messages share. Later items get a line each.
pub const DETAILED: usize = 5;
const DETAILS_BYTES: usize = 1500;
const LIST_BYTES: usize = 2560;
const NAMES_BYTES: usize = 400;
const LEAST_BYTES: usize = 200;

/// An `output` that is being filled.
pub struct OutputBuilder {
    text: String,
    bytes: usize,
}

impl OutputBuilder {
    pub fn new(headline: String, bytes: usize) -> Self {
        Self { text: headline, bytes }
    }

    /// How many bytes one more line may hold.
    pub fn room(&self) -> usize {
        self.bytes.saturating_sub(self.text.len() + 1)
    }

    /// The lines so far, without their indents.
    pub fn lines(&self) -> HashSet<&str> {
        self.text.lines().map(str::trim_start).collect()
    }

    pub fn line(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.push('\n');
            self.text.push_str(text);
        }
    }

    pub fn section(&mut self, title: &str, body: impl FnOnce(usize) -> String) {
        let title = format!("--- {title} ---");
        let body = body(self.room().saturating_sub(title.len() + 1));
        if !body.is_empty() {
            self.line(&title);
            self.line(&body);
        }
    }

    pub fn names(&mut self, title: &str, names: &[String]) {
        if let Some(names) = joined_names(names, NAMES_BYTES.min(self.bytes / 8)) {
            self.line(&format!("{title}: {names}"));
        }
    }

    /// Adds as many `items` as fit in `room`, and counts the rest, with `unlisted` more, as left out.
    /// `text` words an item: with a message of the given number of bytes, or for `None` on one line.
    /// `weight` is how many an item counts as.
    pub fn list<T>(
        &mut self,
        items: &[&T],
        unlisted: usize,
        noun: &str,
        room: usize,
        text: impl Fn(&T, Option<usize>) -> String,
        weight: impl Fn(&T) -> usize,
    ) {
        let left_out = |shown: usize| {
            let count = items[shown..].iter().map(|item| weight(item)).sum::<usize>().saturating_add(unlisted);
            if count == 0 {
                String::new()
            } else {
                format!("… {} left out; search the log.", counted(count, &format!("more {noun}")))
            }
        };
        // A few items are all that there is to say, so they may take most of the room.
        let (list_bytes, details_bytes) =
            if items.len() <= DETAILED { (room, room) } else { (LIST_BYTES, DETAILS_BYTES) };
        let mut room = room.min(list_bytes).saturating_sub(left_out(0).len() + 1);
        let details_room = details_bytes.min(room * 2 / 3);
        let share = (details_room / items.len().clamp(1, DETAILED)).max(LEAST_BYTES);
        let mut shown = 0;
        for item in items {
            // In a long list, later items leave room to name those after them.
            let most = if shown > 0 && items.len() > DETAILED { room * 2 / 3 } else { room };
            let detailed = (shown < DETAILED).then(|| text(item, Some(share))).filter(|whole| whole.len() < most);
            let line = detailed.unwrap_or_else(|| text(item, None));
            if line.len() >= room && (shown > 0 || room < LEAST_BYTES / 2) {
                break;
            }
            let line = clipped(&line, room - 1);
            room -= line.len() + 1;
            self.line(&line);
            shown += 1;
        }
        self.line(&left_out(shown));
    }

    pub fn finish(self) -> Reply {
        Reply::new(clipped(&self.text, self.bytes))
    }
}

/// As many of `names` as fit in about `bytes`, and how many more there are.
pub fn joined_names(names: &[String], bytes: usize) -> Option<String> {
    let mut line = clipped(names.first()?, bytes);
    let mut left = names.len() - 1;
    for name in &names[1..] {
        if line.len() + name.len() > bytes {
            break;
        }
        line = format!("{line}, {name}");
        left -= 1;
    }
    Some(if left > 0 { format!("{line} and {left} more") } else { line })
}
