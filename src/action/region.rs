//! The part of a file in which a regex is matched: all of it, or one symbol.

use std::borrow::Cow;

use super::context::Context;
use super::file_kinds::structure_of;
use super::structure::{Structure, SymbolText};
use crate::edit::Replacement;
use crate::text::lines::lines_down;
use crate::text::spliced;
use crate::types::failure::Result;
use crate::types::path::RelPath;
use crate::types::splice::Splice;

pub struct FileRegion<'a> {
    pub text: Cow<'a, str>,
    origin: RegionOrigin<'a>,
}

enum RegionOrigin<'a> {
    /// It stands in the file as it is, from this byte.
    Offset(usize),
    /// It was decoded from this symbol, as a notebook's cell is.
    Symbol(Box<dyn Structure + 'a>, &'a str),
}

impl<'a> FileRegion<'a> {
    pub fn of(path: &RelPath, text: &'a str, symbol: Option<&'a str>, context: &Context) -> Result<Self> {
        let Some(symbol) = symbol else { return Ok(Self { text: text.into(), origin: RegionOrigin::Offset(0) }) };
        let structure = structure_of(path, text, context)?;
        Ok(match structure.symbol(symbol)? {
            SymbolText::Lines(_, lines) => {
                let (start, end) = (lines_down(text, 0, lines.start() - 1), lines_down(text, 0, *lines.end()));
                Self { text: text[start..end].into(), origin: RegionOrigin::Offset(start) }
            }
            SymbolText::Decoded(reply) => {
                Self { text: reply.output.into(), origin: RegionOrigin::Symbol(structure, symbol) }
            }
        })
    }

    /// Turns splices of the region into splices of the file.
    pub fn in_file(&self, splices: Vec<Splice>) -> Result<Vec<Splice>> {
        match &self.origin {
            RegionOrigin::Offset(by) => {
                let moved = |Splice { range, text }| Splice { range: range.start + by..range.end + by, text };
                Ok(splices.into_iter().map(moved).collect())
            }
            RegionOrigin::Symbol(structure, symbol) => {
                let new = spliced("", &self.text, &splices)?;
                structure.replace(symbol, &Replacement { old: &self.text, new: &new, count: 1 })
            }
        }
    }
}
