//! The lines that a diff shows of one file, in order, numbered as in the new file.

use crate::edit::{LineKind, Unshown};

#[derive(Clone, Debug)]
pub struct DiffRow {
    pub kind: LineKind,
    /// For a removed line, that of the new line below it.
    pub number: usize,
    pub text: String,
}

impl DiffRow {
    pub fn is_added(&self) -> bool {
        self.kind == LineKind::Added
    }

    pub fn is_removed(&self) -> bool {
        self.kind == LineKind::Removed
    }

    /// Whether the diff leaves out no line between this one and `next`.
    pub fn adjoins(&self, next: &Self) -> bool {
        next.number == self.number + usize::from(!self.is_removed())
    }

    pub fn sign(&self) -> char {
        match self.kind {
            LineKind::Added => '+',
            LineKind::Removed => '-',
            LineKind::Context => ' ',
        }
    }
}

#[derive(Default)]
pub struct FileRows {
    pub rows: Vec<DiffRow>,
    pub is_deleted: bool,
    /// The path from which it was renamed or copied.
    pub origin: Option<String>,
    pub unshown: Option<Unshown>,
}

impl FileRows {
    pub fn hunks(&self) -> impl Iterator<Item = &[DiffRow]> {
        self.rows.chunk_by(DiffRow::adjoins)
    }

    pub fn added(&self) -> impl Iterator<Item = &DiffRow> {
        self.rows.iter().filter(|row| row.is_added())
    }

    /// The place in `rows` of a line of the new file.
    pub fn position(&self, number: usize) -> Option<usize> {
        let index = self.rows.partition_point(|row| row.number <= number).checked_sub(1)?;
        (self.rows[index].number == number && !self.rows[index].is_removed()).then_some(index)
    }

    pub fn line(&self, number: usize) -> Option<&DiffRow> {
        self.position(number).map(|index| &self.rows[index])
    }

    /// A line of the new file, with up to `reach` rows of its hunk on each side.
    pub fn around(&self, number: usize, reach: usize) -> &[DiffRow] {
        let Some(index) = self.position(number) else { return &[] };
        let adjoins = |pair: &&[DiffRow]| pair[0].adjoins(&pair[1]);
        let above = self.rows[..=index].windows(2).rev().take(reach).take_while(adjoins).count();
        let below = self.rows[index..].windows(2).take(reach).take_while(adjoins).count();
        &self.rows[index - above..=index + below]
    }
}
