//! A page of `search`.

use cap_std::fs::File;

use super::chunks::{BinaryFiles, ChunkReader, FileContent};
use super::cursor::Cursors;
use super::lines::{LineCollector, LineRole, SHOWN_BYTES, ShownLine};
use super::page::ResultPage;
use super::pattern::{NO_MATCHES, Pattern, hint};
use super::query::SearchQuery;
use super::scan::ScanResult;
use super::skipped::Skipped;
use super::walk::{FolderSource, Scope, Walk};
use crate::jail::{Jail, Stat};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::counted;

/// Searches a file that is not in the workspace, such as a log, whatever it holds.
pub fn search_file(file: File, query: &SearchQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
    let query = SearchQuery { files_only: query.files_only && !query.path.is_root(), ..query.clone() };
    in_file(file, BinaryFiles::TakeAsUtf8, &Pattern::new(&query)?, &query, cancel)
}

pub fn in_named_file(jail: &Jail, pattern: &Pattern, query: &SearchQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
    let path = &query.path;
    let (file, _) = jail.file(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidInput => {
            Failure::new(Code::NotAFile, format!("{path} is a FIFO, socket or device. Search a file or a folder."))
        }
        _ => Failure::io(format_args!("search {path}"), error),
    })?;
    in_file(file, BinaryFiles::Skip, pattern, query, cancel)
}

fn in_file(
    file: File,
    binary: BinaryFiles,
    pattern: &Pattern,
    query: &SearchQuery,
    cancel: &dyn Cancel,
) -> Result<ResultPage> {
    let cursors = Cursors::of_search(query);
    let should_stop = || cancel.requested();
    let mut collector = LineCollector::new(pattern, query, cursors.resume_line(query.cursor.as_deref())?, &should_stop);
    collector.skips_detection = false;
    let content = Stat::of(&file).and_then(|stat| ChunkReader::default().read(file, stat.size, binary, &mut collector));
    cancel.check()?;
    if content.map_err(|error| Failure::io(format_args!("search {}", query.path), error))? == FileContent::Binary {
        let message = format!("{} is binary, and only text is searched. Name another file.", query.path);
        return Err(Failure::new(Code::Binary, message));
    }
    let (mut page, end) = fill(collector.lines.iter().map(|line| (&query.path, line)), query, false);
    page.next = end.map(|(_, line)| cursors.at(&RelPath::root(), line));
    if let Some(reason) = collector.may_miss_match {
        let mut skipped = Skipped::default();
        skipped.add(reason, &query.path);
        page.notes.extend(skipped.notes(None, false));
    }
    if page.output.is_empty() && query.cursor.is_none() {
        page.notes.insert(0, NO_MATCHES.to_owned());
        page.notes.extend(hint(query));
    }
    Ok(page)
}

pub fn in_folder(
    found: ScanResult,
    all: &dyn FolderSource,
    scope: &Scope,
    query: &SearchQuery,
    cancel: &dyn Cancel,
) -> Result<ResultPage> {
    let lines = found.files.iter().flat_map(|(path, lines)| lines.iter().map(move |line| (&**path, line)));
    let (mut page, end) = fill(lines, query, true);
    page.next = end.map(|(path, line)| Cursors::of_search(query).at(path, if query.files_only { 0 } else { line }));
    let found_nothing = page.output.is_empty() && query.cursor.is_none();
    if found_nothing {
        page.notes.push(NO_MATCHES.to_owned());
        page.notes.extend(match &scope.glob {
            Some(glob) if Walk::new(all, scope, None, cancel).next_file()?.is_none() => {
                Some(glob.note_on_matching_nothing())
            }
            _ => hint(query),
        });
    }
    page.notes.extend(found.skipped.notes(end.map(|(path, _)| path), found_nothing));
    Ok(page)
}

/// Shows the lines that fit, and says which comes next.
fn fill<'a>(
    lines: impl Iterator<Item = (&'a RelPath, &'a ShownLine)>,
    query: &SearchQuery,
    with_paths: bool,
) -> (ResultPage, Option<(&'a RelPath, u64)>) {
    let mut page = ResultPage::default();
    let (mut hits, mut clipped, mut end) = (0, 0, None);
    // The page as it was before the context that leads to the next hit, which belongs on that hit's page.
    let mut before_context = None;
    for (path, line) in lines {
        if line.role == LineRole::Before && before_context.is_none() && hits > 0 {
            before_context = Some((page.output.len(), clipped, (path, line.number)));
        }
        let sign = if line.role == LineRole::Hit { ':' } else { '-' };
        let shown = match line {
            _ if query.files_only => format!("{path}\n"),
            ShownLine { number, text, .. } if with_paths => format!("{path}{sign}{number}{sign}{text}\n"),
            ShownLine { number, text, .. } => format!("{number}{sign}{text}\n"),
        };
        if line.role == LineRole::Hit && hits == query.max || !page.add(&shown, query.max_bytes) {
            let (length, clipped_before, next) =
                before_context.unwrap_or((page.output.len(), clipped, (path, line.number)));
            page.output.truncate(length);
            (clipped, end) = (clipped_before, Some(next));
            break;
        }
        clipped += usize::from(line.clipped && !query.files_only);
        if line.role == LineRole::Hit {
            (hits, before_context) = (hits + 1, None);
        }
    }
    if clipped > 0 {
        let lines = counted(clipped, "long line");
        page.notes.push(format!("Clipped {lines} to {SHOWN_BYTES} bytes, with … at each cut; `read` shows the rest."));
    }
    (page, end)
}
