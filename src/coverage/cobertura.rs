//! Cobertura's XML: `<line number hits>` inside `<class filename>`, and again inside its methods.

use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};

use super::lines::{LineCounts, MeasuredLines, has_run, sum};

const OTHER_XML: &str = "it is XML, but not Cobertura's";

pub fn count(text: &str) -> Result<LineCounts, String> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut files: HashMap<String, MeasuredLines> = HashMap::new();
    let (mut file, mut stated, mut depth) = (None, None, 0_usize);
    loop {
        let tag = match reader.read_event().map_err(|_| "it is not valid XML")? {
            Event::Start(tag) => tag,
            Event::End(_) if depth <= 1 => break,
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            Event::Eof => return Err("it ends in the middle".to_owned()),
            _ => continue,
        };
        depth += 1;
        match tag.local_name().as_ref() {
            "coverage" => stated = stated_counts(&tag),
            _ if depth == 1 => return Err(OTHER_XML.to_owned()),
            "class" => file = Some(files.entry(attribute(&tag, "filename").unwrap_or_default()).or_default()),
            "line" => {
                let (number, has_run) = line(&tag).ok_or(OTHER_XML)?;
                file.as_mut().ok_or(OTHER_XML)?.add(number, number, has_run);
            }
            _ => {}
        }
    }
    // Two source folders can hold files of one name, and only the report's own totals tell those apart.
    Ok(stated.filter(|stated| stated.total > 0).unwrap_or_else(|| sum(files)))
}

fn stated_counts(root: &BytesStart) -> Option<LineCounts> {
    let number = |name| attribute(root, name)?.parse().ok();
    Some(LineCounts { covered: number("lines-covered")?, total: number("lines-valid")? })
}

fn line(tag: &BytesStart) -> Option<(u32, bool)> {
    Some((attribute(tag, "number")?.parse().ok()?, has_run(&attribute(tag, "hits")?)?))
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.value.into_owned())
}
