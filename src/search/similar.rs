//! Paths near one that does not exist.

use std::collections::VecDeque;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::disk::Disk;
use super::node::{FolderNode, TreeEntry};
use super::walk::FolderSource;
use crate::types::path::RelPath;

const SUGGESTIONS: usize = 3;
/// How many entries are looked at for the same name in another folder, shallowest first.
const ENTRIES: usize = 100_000;

pub fn paths(disk: &Disk, source: &dyn FolderSource, root: Arc<FolderNode>, missing: &RelPath) -> Vec<RelPath> {
    let names: Vec<String> = missing.as_str().split(['/', '\\']).filter(is_name).map(folded).collect();
    let mut near = respelled(disk, &root, &names);
    if near.first().is_none_or(|(cost, _)| *cost > 0) {
        near.extend(elsewhere(source, root, &names));
    }
    near.sort_by_key(|(cost, _)| *cost);
    let mut paths = Vec::new();
    for (_, path) in near {
        if paths.len() < SUGGESTIONS && *path != *missing && !paths.contains(&*path) {
            paths.push(RelPath::clone(&path));
        }
    }
    paths
}

/// Follows `names` from the root, taking the nearest few entries at each step. Cheapest first.
fn respelled(disk: &Disk, root: &Arc<FolderNode>, names: &[String]) -> Vec<(usize, Arc<RelPath>)> {
    let mut folders = vec![(0, Arc::clone(root))];
    for (step, name) in names.iter().enumerate() {
        let is_last = step + 1 == names.len();
        let mut near: Vec<(usize, &TreeEntry, &FolderNode)> = Vec::new();
        for (cost, node) in &folders {
            for entry in node.entries.iter().filter(|entry| is_last || entry.is_folder()) {
                if let Some(distance) = distance(name, entry.path.name()) {
                    near.push((cost + distance, entry, node));
                }
            }
        }
        near.sort_by_key(|(cost, ..)| *cost);
        near.truncate(SUGGESTIONS);
        if is_last {
            return near.into_iter().map(|(cost, entry, _)| (cost, Arc::clone(&entry.path))).collect();
        }
        folders = near.into_iter().map(|(cost, entry, node)| (cost, FolderSource::enter(&disk, entry, node))).collect();
    }
    Vec::new()
}

/// Entries with the same last name. The more of the names before it agree too, the cheaper.
fn elsewhere(source: &dyn FolderSource, root: Arc<FolderNode>, names: &[String]) -> Vec<(usize, Arc<RelPath>)> {
    let Some(last) = names.last() else { return Vec::new() };
    let is_same = |name: &str| if name.is_ascii() { name.eq_ignore_ascii_case(last) } else { folded(name) == *last };
    let (mut found, mut seen) = (Vec::new(), root.entries.len());
    let mut queue = VecDeque::from([root]);
    while let Some(node) = queue.pop_front() {
        for entry in node.entries.iter().filter(|entry| !entry.ignored) {
            if is_same(entry.path.name()) {
                let pairs = entry.path.names().rev().zip(names.iter().rev());
                found.push((pairs.take_while(|(a, b)| folded(a) == **b).count(), Arc::clone(&entry.path)));
            }
            if entry.is_folder() && seen < ENTRIES {
                let below = source.enter(entry, &node);
                // Opening a folder costs as much as many entries.
                seen += below.entries.len() + 10;
                queue.push_back(below);
            }
        }
    }
    found.sort_by_key(|(agreed, _)| std::cmp::Reverse(*agreed));
    let cost = |agreed| if agreed > 1 { 1 } else { 3 };
    found.into_iter().take(SUGGESTIONS).map(|(agreed, path)| (cost(agreed), path)).collect()
}

/// 0 for a name that differs only in case and normal form, 2 for a typo, 4 for two typos or another extension.
fn distance(wanted: &str, name: &str) -> Option<usize> {
    let name = folded(name);
    let allowed = (wanted.chars().count() / 3).min(2);
    let typos = (wanted.len().abs_diff(name.len()) <= 8).then(|| strsim::osa_distance(wanted, &name));
    let typos = typos.filter(|&typos| typos <= allowed).or((stem(wanted) == stem(&name)).then_some(2));
    typos.map(|typos| typos * 2)
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

fn folded(name: &str) -> String {
    name.trim().nfkc().flat_map(char::to_lowercase).collect()
}

fn is_name(name: &&str) -> bool {
    !matches!(*name, "" | ".")
}
