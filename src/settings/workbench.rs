//! The `[memory]` and `[context]` tables. A journal stores them with the rules.

use serde::{Deserialize, Serialize};

use crate::types::path::RelPath;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryTable {
    /// `None` keeps memory in the state folder.
    pub folder: Option<MemoryFolder>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct MemoryFolder(pub RelPath);

impl TryFrom<String> for MemoryFolder {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = text.trim_start_matches("./").trim_end_matches('/').parse::<RelPath>().ok();
        let fault = "expected a folder inside the workspace, as a path from its root such as \"docs/memory\"";
        path.filter(|path| !path.is_root()).map(Self).ok_or(fault)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContextTable {
    pub files: Vec<ContextFileName>,
}

impl Default for ContextTable {
    fn default() -> Self {
        Self { files: ["AGENTS.md", "CONTEXT.md"].map(|name| ContextFileName(name.to_owned())).into() }
    }
}

impl ContextTable {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|name| name.0.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ContextFileName(String);

impl TryFrom<String> for ContextFileName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if matches!(name.as_str(), "" | "." | "..") || name.contains(['/', '\0', '*']) {
            return Err("expected a file's name, such as \"AGENTS.md\", with no folder or wildcard");
        }
        Ok(Self(name))
    }
}

pub fn is_default<T: Default + PartialEq>(table: &T) -> bool {
    *table == T::default()
}
