//! Alternatives in braces. The matcher takes them only within one name, so the others are spelled out.

const MAX_ALTERNATIVES: usize = 1024;

/// The offset of each character that is neither escaped nor in a class, and how many braces are open around it.
pub fn active_characters(glob: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut characters = glob.char_indices().peekable();
    let mut depth = 0usize;
    std::iter::from_fn(move || {
        let (at, character) = characters.next()?;
        match character {
            '\\' => drop(characters.next()),
            '[' => {
                characters.next_if(|(_, next)| matches!(next, '!' | '^'));
                // A class's first member may be `]`.
                characters.next();
                characters.find(|(_, next)| *next == ']');
            }
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let around = depth;
        depth += usize::from(character == '{');
        Some((at, character, around))
    })
}

/// Globs that together mean `glob`, with no space around any alternative.
pub fn spelled_out(glob: &str) -> Result<Vec<String>, &'static str> {
    let (mut done, mut waiting) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = waiting.pop() {
        match first_hard_group(&glob) {
            Some((before, alternatives, after)) => {
                // In `{src,}/**` the empty choice is a whole name. It stands for nothing, not for the folder above.
                let is_whole_name =
                    (before.is_empty() || before.ends_with('/')) && (after.is_empty() || after.starts_with('/'));
                let may_drop_empty = is_whole_name && alternatives.iter().any(|choice| !trimmed(choice).is_empty());
                let choices =
                    alternatives.into_iter().rev().map(trimmed).filter(|choice| !(may_drop_empty && choice.is_empty()));
                waiting.extend(choices.map(|choice| [before, choice, after].concat()));
            }
            None => done.push(glob),
        }
        if done.len() + waiting.len() > MAX_ALTERNATIVES {
            return Err("its braces give over 1,024 alternatives");
        }
    }
    Ok(done)
}

/// Without the space around it, unless a backslash keeps that.
pub fn trimmed(glob: &str) -> &str {
    let glob = glob.trim_start();
    let kept = glob.trim_end();
    let is_escaped = active_characters(kept).last().is_some_and(|(at, last, _)| last == '\\' && at + 1 == kept.len());
    if is_escaped && glob[kept.len()..].starts_with(' ') { &glob[..=kept.len()] } else { kept }
}

/// The first group that the matcher would misread: what stands before it, its alternatives, and what follows.
fn first_hard_group(glob: &str) -> Option<(&str, Vec<&str>, &str)> {
    let mut marks = Vec::new();
    for (at, character, depth) in active_characters(glob) {
        match (character, depth) {
            ('{', 0) => marks = vec![at],
            (',', 1) => marks.push(at),
            ('}', 0) if !marks.is_empty() => {
                marks.push(at);
                let alternatives: Vec<_> = marks.windows(2).map(|pair| &glob[pair[0] + 1..pair[1]]).collect();
                if alternatives.iter().any(|choice| is_hard(choice)) {
                    return Some((&glob[..marks[0]], alternatives, &glob[at + 1..]));
                }
                marks.clear();
            }
            _ => {}
        }
    }
    None
}

fn is_hard(alternative: &str) -> bool {
    matches!(alternative, "" | "." | ".." | "~")
        || alternative.contains(['/', '{'])
        || alternative.contains("**")
        || trimmed(alternative) != alternative
}
