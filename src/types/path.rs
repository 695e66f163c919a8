//! A path inside the workspace.

use std::cmp::Ordering;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::reply::clipped;

/// Names from the workspace root, with no `.`, `..` or empty part. The root has no names.
/// Paths sort name by name, which is the order of a walk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(Utf8PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a plain path inside the workspace")]
pub struct NotPlain(String);

impl RelPath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn is_root(&self) -> bool {
        self.as_str().is_empty()
    }

    /// Empty for the root, which `Display` shows as `.`.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn join(&self, name: &str) -> Self {
        assert!(is_name(name), "{name:?} is not one name");
        let mut path = String::with_capacity(self.as_str().len() + 1 + name.len());
        if !self.is_root() {
            path.push_str(self.as_str());
            path.push('/');
        }
        path.push_str(name);
        Self(path.into())
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &str {
        self.as_str().rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        let parent = self.as_str().rsplit_once('/').map_or("", |(parent, _)| parent);
        (!self.is_root()).then(|| Self(parent.into()))
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.as_str().split('/').filter(|name| !name.is_empty())
    }

    /// The folders above this path, nearest first, without the root.
    pub fn folders_above(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent).filter(|folder| !folder.is_root())
    }

    /// True for `folder` itself too.
    pub fn is_within(&self, folder: &Self) -> bool {
        let rest = self.as_str().strip_prefix(folder.as_str());
        folder.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Where this path ends up when `from`, which holds it, moves to `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Self {
        self.names().skip(from.names().count()).fold(to.clone(), |path, name| path.join(name))
    }
}

impl Ord for RelPath {
    /// By bytes, with `/` before any other. To split deep paths into names for each comparison would be slow.
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (self.as_str().as_bytes(), other.as_str().as_bytes());
        let same = 64 * ours.chunks_exact(64).zip(theirs.chunks_exact(64)).take_while(|(a, b)| a == b).count();
        let rank = |&byte: &u8| if byte == b'/' { 0 } else { byte };
        ours[same..].iter().map(rank).cmp(theirs[same..].iter().map(rank))
    }
}

impl PartialOrd for RelPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The first few paths for a message, as in "a.py, b.py and 3 more".
pub fn listed<'a>(paths: impl IntoIterator<Item = &'a RelPath>) -> String {
    const BYTES: usize = 200;
    let (mut text, mut more) = (String::new(), 0);
    for path in paths {
        let name = path.to_string();
        if text.is_empty() {
            text = clipped(&name, BYTES);
        } else if more == 0 && text.len() + name.len() < BYTES {
            text = format!("{text}, {name}");
        } else {
            more += 1;
        }
    }
    if more == 0 { text } else { format!("{text} and {more} more") }
}

fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0'])
}

impl TryFrom<String> for RelPath {
    type Error = NotPlain;

    fn try_from(text: String) -> Result<Self, NotPlain> {
        if text.is_empty() || text.split('/').all(is_name) { Ok(Self(text.into())) } else { Err(NotPlain(text)) }
    }
}

impl std::str::FromStr for RelPath {
    type Err = NotPlain;

    fn from_str(text: &str) -> Result<Self, NotPlain> {
        text.to_owned().try_into()
    }
}

impl AsRef<Utf8Path> for RelPath {
    fn as_ref(&self) -> &Utf8Path {
        &self.0
    }
}

impl fmt::Display for RelPath {
    /// A path with control characters is quoted, so that it always takes one line.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_str() {
            "" => out.write_str("."),
            text if text.contains(char::is_control) => write!(out, "{}", serde_json::Value::from(text)),
            text => out.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_compare_name_by_name() {
        let paths = ["", "a", "a/b", "a/b/c", "a/c", "a b", "a.b", "a.b/a", "ab", "é"].map(|path| RelPath(path.into()));
        for (a, b) in paths.iter().flat_map(|a| paths.iter().map(move |b| (a, b))) {
            assert_eq!((a.cmp(b), a.is_within(b)), (a.0.cmp(&b.0), a.0.starts_with(&b.0)), "{a} and {b}");
            assert_eq!(a.parent().map(|parent| parent.0), a.0.parent().map(Utf8Path::to_owned));
        }
    }
}
