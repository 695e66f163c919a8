//! Plays a parsed diff onto a draft.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::diff_paths;
use super::document::{as_document, splice};
use super::draft::Draft;
use super::view::{not_a_directory, not_a_file};
use crate::edit::{self, FilePatch, GitMode, LineShifts, PatchBody};
use crate::jail::{FileKind, FinalLink};
use crate::policy::check_change;
use crate::types::change::{FileNode, Node, Operation};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

/// What a section of the diff leaves at its target.
enum Product {
    File { bytes: Vec<u8>, like: Option<FileNode> },
    Node(Node),
}

struct Arrival<'a> {
    to: &'a str,
    product: Product,
    mode: Option<GitMode>,
    moved_from: Option<RelPath>,
}

/// `path` names the file for a diff that has hunks but no headers.
pub fn apply_diff(draft: &mut Draft, text: &str, path: Option<&str>, context: &Context) -> Result<()> {
    let mut diff = path.map_or_else(|| edit::parse(text), |path| edit::parse_for(text, path))?;
    diff_paths::settle(&mut diff, &context.view)?;
    let spelled = || diff.files.iter().flat_map(|file| file.from.iter().chain(&file.to));
    if let Some(path) = path {
        let place = |spelled: &str| context.view.locate(spelled, FinalLink::Keep).map(|found| found.path);
        let named = place(path)?;
        if !spelled().any(|spelled| place(spelled).is_ok_and(|place| named.is_root() || place == named)) {
            return Err(Failure::arguments(format!(
                "`path` is {named}, but the diff names other files. Send `diff` alone."
            )));
        }
    }

    let (mut vacated, mut shifts) = (BTreeSet::new(), BTreeMap::new());
    // git sorts sections by name, so a file may arrive before what holds its place has left.
    let mut waiting = Vec::new();
    for file in &diff.files {
        context.cancel.check()?;
        match depart(draft, file, &mut vacated, &mut shifts, context)? {
            Some(arrival) if free_path(draft, arrival.to).is_ok() => arrive(draft, arrival, context)?,
            Some(blocked) => {
                if let Product::File { bytes, .. } = &blocked.product {
                    draft.count_bytes(bytes.len() as u64)?;
                }
                waiting.push(blocked);
            }
            None => {}
        }
    }
    if diff.removes_empty_folders {
        for folder in vacated.iter().rev() {
            if draft.kind(folder)? == Some(FileKind::Folder) && draft.is_empty_folder(folder)? {
                draft.put(folder, Node::Absent)?;
            }
        }
    }
    for arrival in waiting {
        arrive(draft, arrival, context)?;
    }
    draft.notes.extend(diff.notes.iter().cloned());
    Ok(())
}

/// Deals with the old side of a section, and returns what must appear under a new name.
fn depart<'a>(
    draft: &mut Draft,
    file: &'a FilePatch,
    vacated: &mut BTreeSet<RelPath>,
    shifts: &mut BTreeMap<RelPath, Option<LineShifts>>,
    context: &Context,
) -> Result<Option<Arrival<'a>>> {
    let arrival =
        |product, moved_from| file.to.as_deref().map(|to| Arrival { to, product, mode: file.mode, moved_from });
    let stays = file.from == file.to;
    let final_link = if stays && !file.is_symlink { FinalLink::Follow } else { FinalLink::Keep };
    let from = match &file.from {
        Some(from) if file.copy => Some(context.view.locate(from, final_link)?.path),
        Some(from) => Some(draft.locate(from, final_link)?),
        None => None,
    };
    let is_missing = from.as_ref().map_or(Ok(true), |from| draft.kind(from).map(|kind| kind.is_none()))?;
    let Some(from) = from.filter(|_| !(is_missing && file.adds_if_missing())) else {
        draft.add_operation(Operation::Create);
        let name = file.to.as_deref().unwrap_or_default();
        return Ok(arrival(fresh(file, "").map_err(|failure| failure.within(name))?, None));
    };
    if file.copy {
        draft.add_operation(Operation::Create);
        // A copy is of the file as it was before the diff.
        let product = edited(&mut Draft::new(context), &from, file, &mut LineShifts::default(), context)?;
        return Ok(arrival(product, None));
    }

    // A file that the diff itself brings has no earlier lines to count in.
    let is_original = context.view.stat(&from).is_ok_and(|stat| stat.is_some());
    let earlier = shifts.entry(from.clone()).or_insert_with(|| is_original.then(LineShifts::default));
    let product = edited(draft, &from, file, earlier.as_mut().unwrap_or(&mut LineShifts::default()), context)?;
    if stays {
        return put(draft, &from, product, file.mode, context).map(|()| None);
    }
    if file.to.is_none() && !is_all_removed(file, &product) {
        let message = format!(
            "{from}: the diff deletes this file, but not all of its text is in the diff. Read it again, or use `delete`."
        );
        return Err(Failure::new(Code::NoMatch, format!("patch must match exactly once: {message}")));
    }
    draft.add_operation(if file.to.is_some() { Operation::Move } else { Operation::Delete });
    *earlier = None;
    draft.put(&from, Node::Absent)?;
    vacated.extend(from.folders_above());
    Ok(arrival(product, Some(from)))
}

fn edited(
    draft: &mut Draft,
    path: &RelPath,
    file: &FilePatch,
    earlier: &mut LineShifts,
    context: &Context,
) -> Result<Product> {
    let is_verbatim = match &file.body {
        PatchBody::Hunks(hunks) => hunks.is_empty() && file.bom.is_none(),
        PatchBody::Binary(_) => false,
        PatchBody::Unchecked => true,
    };
    match draft.kind(path)? {
        None => Err(context.view.not_found(path)),
        Some(FileKind::Symlink) => match draft.node(path)? {
            link if is_verbatim => Ok(Product::Node(link)),
            Node::Symlink { target, .. } if file.is_symlink => {
                fresh(file, &target).map_err(|failure| failure.within(path))
            }
            _ => Err(not_a_file(path, FileKind::Symlink)),
        },
        Some(FileKind::File) if file.is_symlink => Err(Failure::arguments(format!(
            "the diff takes {path} for a symlink, but it is a regular file. Correct its mode."
        ))),
        Some(FileKind::File) => {
            let (old, bytes) = draft.read(path)?;
            let bytes = match &file.body {
                PatchBody::Binary(patch) => patch.apply(&bytes).map_err(|failure| failure.within(path))?,
                PatchBody::Hunks(hunks) if !is_verbatim => {
                    let mut document = as_document(path, bytes)?;
                    let splices =
                        edit::place_after(earlier, document.text(), hunks).map_err(|failure| failure.within(path))?;
                    splice(path, &mut document, &splices)?;
                    draft.notes.extend(document.notes().into_iter().map(|note| format!("{path}: {note}")));
                    if file.to.is_none() && document.text().is_empty() {
                        Vec::new()
                    } else {
                        with_bom(document.into_bytes(), file.bom)
                    }
                }
                _ => bytes,
            };
            Ok(Product::File { bytes, like: Some(old) })
        }
        Some(kind) => Err(not_a_file(path, kind)),
    }
}

/// A new file, or a symlink whose target was `old`.
fn fresh(file: &FilePatch, old: &str) -> Result<Product> {
    let mut text = old.to_owned();
    match &file.body {
        PatchBody::Binary(patch) if !file.is_symlink => {
            return Ok(Product::File { bytes: patch.apply(&[])?, like: None });
        }
        PatchBody::Hunks(hunks) => {
            for splice in edit::place(old, hunks)?.into_iter().rev() {
                text.replace_range(splice.range, &splice.text);
            }
        }
        _ => return Err(Failure::arguments("this part of the diff must be hunks of text.")),
    }
    Ok(match file.is_symlink {
        true => Product::Node(Node::Symlink { target: text, owner: None }),
        false => Product::File { bytes: text.into_bytes(), like: None },
    })
}

fn is_all_removed(file: &FilePatch, left: &Product) -> bool {
    match left {
        _ if matches!(file.body, PatchBody::Unchecked) => true,
        Product::File { bytes, .. } => bytes.is_empty(),
        Product::Node(node) => matches!(node, Node::Symlink { target, .. } if target.is_empty()),
    }
}

fn with_bom(bytes: Vec<u8>, wanted: Option<bool>) -> Vec<u8> {
    match (wanted, bytes.strip_prefix(UTF8_BOM)) {
        (Some(false), Some(rest)) => rest.to_vec(),
        (Some(true), None) if std::str::from_utf8(&bytes).is_ok() => [UTF8_BOM, &bytes].concat(),
        _ => bytes,
    }
}

fn free_path(draft: &mut Draft, spelled: &str) -> Result<RelPath> {
    let path = draft.locate(spelled, FinalLink::Keep)?;
    if draft.kind(&path)?.is_some() {
        return Err(Failure::new(
            Code::Exists,
            format!("{path} exists, so the diff cannot add it. Change it with hunks, or use `write`."),
        ));
    }
    for folder in path.folders_above() {
        if draft.kind(&folder)?.is_some_and(|kind| kind != FileKind::Folder) {
            return Err(not_a_directory(&folder));
        }
    }
    Ok(path)
}

fn arrive(draft: &mut Draft, arrival: Arrival, context: &Context) -> Result<()> {
    let path = free_path(draft, arrival.to)?;
    check_change(context.view.rules, &path, false, false)?;
    put(draft, &path, arrival.product, arrival.mode, context)?;
    arrival.moved_from.map_or(Ok(()), |from| draft.mark_moved(&from, &path))
}

fn put(draft: &mut Draft, path: &RelPath, product: Product, mode: Option<GitMode>, context: &Context) -> Result<()> {
    match product {
        Product::File { bytes, like } => draft.put_file(path, bytes, like)?,
        Product::Node(node) => {
            if let Node::Symlink { target, owner: None } = &node {
                context.view.check_link_target(path, target)?;
            }
            draft.put(path, node)?;
        }
    }
    if let (Node::File(mut file), Some(mode)) = (draft.node(path)?, mode) {
        file.mode = match (mode, file.mode & 0o100 != 0) {
            (GitMode::Executable, false) => file.mode | (file.mode & 0o444) >> 2,
            (GitMode::Plain, true) => file.mode & !0o111,
            _ => file.mode,
        };
        draft.put(path, Node::File(file))?;
    }
    Ok(())
}
