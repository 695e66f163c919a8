//! A Markdown file's sections, each from its heading to the next that is no deeper.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::definition::{Symbol, SymbolKind};
use super::extent::SourceLines;

pub fn sections(lines: &SourceLines) -> Vec<Symbol> {
    let mut headings: Vec<(usize, usize, String)> = Vec::new();
    let mut is_in_heading = false;
    for (event, range) in Parser::new_ext(lines.text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match (event, headings.last_mut()) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                headings.push((level as usize, range.start, String::new()));
                is_in_heading = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => is_in_heading = false,
            (Event::Text(text) | Event::Code(text), Some((.., title))) if is_in_heading => title.push_str(&text),
            (Event::SoftBreak, Some((.., title))) if is_in_heading => title.push(' '),
            _ => {}
        }
    }
    let mut open: Vec<(usize, String)> = Vec::new();
    let mut sections = Vec::new();
    for (index, (level, start, title)) in headings.iter().enumerate() {
        let next = headings[index + 1..].iter().find(|(other, ..)| other <= level);
        let range = *start..next.map_or(lines.text.len(), |(_, start, _)| *start);
        open.retain(|(outer, _)| outer < level);
        let head = format!("{} {title}", "#".repeat(*level));
        let section = Symbol {
            scope: open.last().map(|(_, name)| name.clone()).unwrap_or_default(),
            depth: open.len(),
            ..lines.symbol(title.trim(), *start, SymbolKind::Heading, &head, range)
        };
        open.push((*level, section.full_name()));
        sections.push(section);
    }
    sections
}
