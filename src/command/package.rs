//! What a package.json says of its tests.

use serde_json::Value;

use super::project_files::{ProjectFiles, file_name};

pub struct PackageJson(Value);

impl PackageJson {
    pub fn read(files: &ProjectFiles) -> Option<Self> {
        serde_json::from_str(&files.text("package.json")?).ok().map(Self)
    }

    /// The placeholder that `npm init` writes is no script.
    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str().filter(|script| !script.contains("no test specified"))
    }

    /// The name and version in `packageManager`.
    pub fn manager(&self) -> Option<(&str, &str)> {
        self.0["packageManager"].as_str()?.split_once('@')
    }

    pub fn has_workspaces(&self) -> bool {
        !self.0["workspaces"].is_null()
    }
}

/// The packages below a monorepo's root that have a test script.
pub fn tested_members<'a>(files: &ProjectFiles<'a>) -> Vec<ProjectFiles<'a>> {
    let paths = files.walk(|folder| folder.matches('/').count() < 3 && !matches!(file_name(folder), "src" | "dist"));
    let members = paths.filter_map(|path| files.below(path.strip_suffix("/package.json")?));
    members.filter(|member| PackageJson::read(member).is_some_and(|it| it.script("test").is_some())).collect()
}
