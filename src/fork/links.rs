//! Where a symlink must point in the copy: at the copy if it led into the original, and else where it led before.

use std::path::{Component, Path, PathBuf};

/// The link is in `folder`, which is relative to the real path `source`.
pub fn retarget(target: PathBuf, folder: &Path, source: &Path) -> PathBuf {
    if stays_inside(&target, folder) {
        return target;
    }
    let absolute = source.join(folder).join(&target);
    if let Some(inside) = way_in(&absolute, source) {
        return relative(&inside, folder);
    }
    if target.is_absolute() {
        return target;
    }
    let beside = absolute.parent().and_then(|parent| Some(parent.canonicalize().ok()?.join(absolute.file_name()?)));
    beside.or_else(|| absolute.canonicalize().ok()).unwrap_or(absolute)
}

/// A `..` after a name could climb out of another link, so only leading ones are counted on.
fn stays_inside(target: &Path, folder: &Path) -> bool {
    let steps = || target.components().filter(|step| *step != Component::CurDir);
    let ups = steps().take_while(|step| *step == Component::ParentDir).count();
    ups <= folder.components().count() && steps().skip(ups).all(is_name)
}

fn is_name(step: Component) -> bool {
    matches!(step, Component::Normal(_))
}

/// The path from the workspace's root, if `absolute` goes into the workspace. Its end need not exist.
fn way_in(absolute: &Path, source: &Path) -> Option<PathBuf> {
    let starts: Vec<&Path> = absolute.ancestors().collect();
    starts.into_iter().rev().find_map(|start| {
        let rest = absolute.strip_prefix(start).ok().filter(|rest| rest.components().all(is_name))?;
        Some(start.canonicalize().ok()?.strip_prefix(source).ok()?.join(rest))
    })
}

fn relative(target: &Path, folder: &Path) -> PathBuf {
    let shared = target.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let ups = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = ups.chain(target.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}
