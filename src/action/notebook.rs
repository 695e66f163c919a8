//! Jupyter notebooks, by cell. An edit rewrites only the strings of the lines that it changes.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::structure::{Structure, SymbolText};
use crate::edit::{self, Replacement};
use crate::text::compare::narrowed;
use crate::text::lines::count_lines;
use crate::text::spliced;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped, counted};
use crate::types::splice::Splice;

const FIRST_LINE_BYTES: usize = 100;
const OUTPUT_BYTES: usize = 500;
pub const NOTEBOOK_NOTE: &str =
    "This is a notebook's JSON. `view`: \"outline\" lists its cells, and `symbol`: \"cell 1\" reads or patches one.";

pub fn is_notebook(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("ipynb"))
}

#[derive(Deserialize)]
pub struct Notebook<'a> {
    #[serde(skip)]
    text: &'a str,
    #[serde(borrow)]
    cells: Vec<NotebookCell<'a>>,
}

#[derive(Deserialize)]
struct NotebookCell<'a> {
    cell_type: String,
    /// A string, or an array of them.
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(borrow, default)]
    outputs: Vec<CellOutput<'a>>,
}

#[derive(Deserialize)]
struct CellOutput<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    /// By media type.
    #[serde(borrow, default)]
    data: HashMap<String, &'a RawValue>,
    ename: Option<String>,
    evalue: Option<String>,
}

impl<'a> Notebook<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let notebook = serde_json::from_str(text).map_err(|error| {
            let cause = clipped(&error.to_string(), 200);
            Failure::arguments(format!("it is not a notebook of format 4 ({cause}). Read and patch it as plain text."))
        })?;
        Ok(Self { text, ..notebook })
    }

    fn cell(&self, symbol: &str) -> Result<(usize, &NotebookCell<'a>)> {
        let number = symbol.to_ascii_lowercase().trim().trim_start_matches("cell").trim().parse::<usize>().ok();
        number.and_then(|number| Some((number, self.cells.get(number.checked_sub(1)?)?))).ok_or_else(|| {
            let message = format!(
                "there is no `{}`. The notebook has {}, named from \"cell 1\"; `view`: \"outline\" lists them.",
                clipped(symbol, 60),
                counted(self.cells.len(), "cell")
            );
            Failure::new(Code::NotFound, message)
        })
    }

    /// Each cell's source. One that is not text counts as empty.
    pub fn sources(&self) -> impl Iterator<Item = String> {
        self.cells.iter().map(|cell| cell.source().unwrap_or_default())
    }

    /// Turns the splices that `edit` gives for each cell's source into splices of the file.
    pub fn edit_cells(&self, edit: impl Fn(&str) -> Result<Vec<Splice>>) -> Result<Vec<Splice>> {
        let mut in_file = Vec::new();
        for (cell, source) in self.cells.iter().zip(self.sources()) {
            let splices = edit(&source)?;
            if !splices.is_empty() {
                in_file.extend(self.with_source(cell, &spliced("", &source, &splices)?));
            }
        }
        Ok(in_file)
    }

    fn with_source(&self, cell: &NotebookCell, source: &str) -> Option<Splice> {
        narrowed(self.text, self.range_of(cell.source), &self.encoded(cell.source, source))
    }

    /// Where a part of the parsed text lies in it.
    fn range_of(&self, part: &RawValue) -> Range<usize> {
        let start = part.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.get().len()
    }

    /// `new` as JSON, laid out and escaped as `old` is.
    fn encoded(&self, old: &RawValue, new: &str) -> String {
        let is_escaped = self.text.is_ascii() && self.text.contains("\\u");
        let items: Vec<&RawValue> = serde_json::from_str(old.get()).unwrap_or_default();
        let (Some(first), Some(last)) = (items.first(), items.last()) else { return json_string(new, is_escaped) };
        if new.is_empty() {
            return "[]".to_owned();
        }
        let (whole, first, last) = (self.range_of(old), self.range_of(first), self.range_of(last));
        let (opening, closing) = (&self.text[whole.start..first.start], &self.text[last.end..whole.end]);
        let separator = match items.get(1) {
            Some(second) => self.text[first.end..self.range_of(second).start].to_owned(),
            None => opening.replacen('[', ",", 1),
        };
        let spellings: HashMap<_, _> = items.iter().filter_map(|item| Some((joined(item)?, item.get()))).collect();
        let spelled = |line: &str| spellings.get(line).map_or_else(|| json_string(line, is_escaped), |&it| it.into());
        format!("{opening}{}{closing}", Vec::from_iter(new.split_inclusive('\n').map(spelled)).join(&separator))
    }
}

impl Structure for Notebook<'_> {
    fn outline(&self) -> Reply {
        let line = |(cell, number): (&NotebookCell, usize)| {
            let source = joined(cell.source).unwrap_or_default();
            let first = source.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
            format!("cell {number} ({}): {}\n", cell.description(&source), clipped(first, FIRST_LINE_BYTES))
        };
        let reply = Reply::new(String::from_iter(self.cells.iter().zip(1..).map(line)));
        reply.notes(self.cells.is_empty().then(|| "The notebook has no cells.".to_owned()))
    }

    fn symbol(&self, symbol: &str) -> Result<SymbolText> {
        let (number, cell) = self.cell(symbol)?;
        let source = cell.source()?;
        let place = format!("This is cell {number} of {} ({}).", self.cells.len(), cell.description(&source));
        let outputs = Vec::from_iter(cell.outputs.iter().map(CellOutput::summary)).join("\n");
        let outputs = (!outputs.is_empty()).then(|| format!("Its saved output:\n{}", clipped(&outputs, OUTPUT_BYTES)));
        Ok(SymbolText::Decoded(Reply::new(source).note(place).notes(outputs)))
    }

    fn replace(&self, symbol: &str, edit: &Replacement) -> Result<Vec<Splice>> {
        let (number, cell) = self.cell(symbol)?;
        let source = cell.source()?;
        // An empty cell has no text to name, so an empty `old` fills it.
        if source.is_empty() && edit.old.is_empty() {
            return Ok(Vec::from_iter(self.with_source(cell, edit.new)));
        }
        let splices = edit::replace(&source, edit.old, edit.new, edit.count)
            .map_err(|failure| failure.within(format_args!("cell {number}")))?;
        Ok(Vec::from_iter(self.with_source(cell, &spliced("", &source, &splices)?)))
    }
}

impl NotebookCell<'_> {
    fn source(&self) -> Result<String> {
        joined(self.source).ok_or_else(|| Failure::arguments("that cell's source is not text. Leave out `symbol`."))
    }

    fn description(&self, source: &str) -> String {
        let mut parts = vec![clipped(&self.cell_type, 20), counted(count_lines(source), "line")];
        parts.extend((!self.outputs.is_empty()).then(|| counted(self.outputs.len(), "output")));
        parts.extend(self.outputs.iter().find_map(|output| Some(clipped(output.ename.as_ref()?, 60))));
        parts.join(", ")
    }
}

impl CellOutput<'_> {
    fn summary(&self) -> String {
        if let Some(name) = &self.ename {
            return format!("{name}: {}", self.evalue.as_deref().unwrap_or_default());
        }
        match self.text.or(self.data.get("text/plain").copied()).and_then(joined) {
            Some(text) => clipped(text.trim_end(), OUTPUT_BYTES / 2),
            None => format!("[{}]", self.data.keys().min().map_or("no text", String::as_str)),
        }
    }
}

fn joined(text: &RawValue) -> Option<String> {
    let lines = || serde_json::from_str::<Vec<String>>(text.get()).map(|lines| lines.concat());
    serde_json::from_str(text.get()).or_else(|_| lines()).ok()
}

/// Jupyter writes characters as they are, but Python's `json` escapes all that is not ASCII.
fn json_string(text: &str, is_escaped: bool) -> String {
    let mut json = String::new();
    for character in serde_json::Value::from(text).to_string().chars() {
        if is_escaped && !character.is_ascii() {
            json.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            json.push(character);
        }
    }
    json
}
