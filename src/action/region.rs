//! The part of a file in which a regex is matched: all of it, or one symbol.

use std::borrow::Cow;
use std::ops::Range;

use super::context::Context;
use super::file_kinds::structure_of;
use super::structure::{Structure, SymbolText, splices_in_whole};
use crate::edit::Replacement;
use crate::text::spliced;
use crate::types::failure::Result;
use crate::types::path::RelPath;
use crate::types::splice::Splice;

pub struct FileRegion<'a> {
    pub text: Cow<'a, str>,
    origin: RegionOrigin<'a>,
}

enum RegionOrigin<'a> {
    WholeFile,
    /// It is these bytes of this text.
    Part(&'a str, Range<usize>),
    /// It was decoded from this symbol, as a notebook's cell is.
    Symbol(Box<dyn Structure + 'a>, &'a str),
}

impl<'a> FileRegion<'a> {
    pub fn of(path: &RelPath, text: &'a str, symbol: Option<&'a str>, context: &Context) -> Result<Self> {
        let Some(symbol) = symbol else { return Ok(Self { text: text.into(), origin: RegionOrigin::WholeFile }) };
        let structure = structure_of(path, text, context)?;
        Ok(match structure.symbol(symbol)? {
            SymbolText::Lines { bytes, .. } => {
                Self { text: text[bytes.clone()].into(), origin: RegionOrigin::Part(text, bytes) }
            }
            SymbolText::Decoded(reply) => {
                Self { text: reply.output.into(), origin: RegionOrigin::Symbol(structure, symbol) }
            }
        })
    }

    /// Turns splices of the region into splices of the file.
    pub fn in_file(&self, splices: Vec<Splice>) -> Result<Vec<Splice>> {
        match &self.origin {
            RegionOrigin::WholeFile => Ok(splices),
            RegionOrigin::Part(text, bytes) => Ok(splices_in_whole(text, bytes, splices)),
            RegionOrigin::Symbol(structure, symbol) => {
                let new = spliced("", &self.text, &splices)?;
                structure.replace(symbol, &Replacement { old: &self.text, new: &new, count: 1 })
            }
        }
    }
}
