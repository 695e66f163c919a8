//! The evidence for npm, pnpm, Yarn and Bun.

use super::project::{Clue, TestTool};
use crate::command::package::{PackageJson, tested_members};
use crate::command::project_files::{ProjectFiles, is_on_path};
use crate::text::pattern;

const LOCKFILES: [(&str, &str); 7] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
    ("pnpm-workspace.yaml", "pnpm"),
];

/// A package with a test script. Projects in other languages often keep one without, for their tools.
pub fn package(files: &ProjectFiles) -> Option<Clue> {
    files.first_of(&["package.json"])?;
    let package = PackageJson::read(files);
    // One that cannot be read is left to the package manager, which will say why.
    if package.as_ref().is_some_and(|package| package.script("test").is_none()) {
        return None;
    }
    let (manager, evidence) = manager(files, package.as_ref());
    // `bun test` is Bun's own runner, and not the script.
    let line = if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") };
    Some((TestTool::fixed(&line), format!("the test script of package.json{evidence}")))
}

/// A package that needs no test script: the root of a monorepo, or one that Bun tests by itself.
pub fn without_script(files: &ProjectFiles) -> Option<Clue> {
    let package = PackageJson::read(files)?;
    let (manager, evidence) = manager(files, Some(&package));
    let is_monorepo = package.has_workspaces() || files.exists("pnpm-workspace.yaml");
    if is_monorepo && !tested_members(files).is_empty() {
        let line = match manager {
            "pnpm" => "pnpm --recursive --no-bail test",
            "yarn" if files.exists(".yarnrc.yml") => "yarn workspaces foreach --all run test",
            "bun" => "bun run --filter * --elide-lines=0 test",
            // Yarn 1 stops at a package without the script, and lays out its modules as npm does.
            _ if package.has_workspaces() => "npm test --workspaces --if-present",
            _ => "pnpm --recursive --no-bail test",
        };
        return Some((TestTool::fixed(line), format!("the test scripts of the workspace's packages{evidence}")));
    }
    let is_test = |path: String| pattern!(r"[._](?:test|spec)\.[jt]sx?$").is_match(&path);
    (manager == "bun" && files.walk(|_| true).any(is_test))
        .then(|| (TestTool::fixed("bun test"), format!("the test files{evidence}")))
}

/// The package manager, and what to add to the evidence.
fn manager(files: &ProjectFiles, package: Option<&PackageJson>) -> (&'static str, String) {
    let declared = package.and_then(PackageJson::manager).and_then(|(name, _)| {
        LOCKFILES.into_iter().find(|(_, manager)| *manager == name).map(|(_, manager)| ("`packageManager`", manager))
    });
    match declared.or_else(|| LOCKFILES.into_iter().find(|(lockfile, _)| files.exists(lockfile))) {
        Some((source, manager)) if manager == "npm" || is_on_path(manager) => (manager, format!(", and {source}")),
        // Any of them can run a script, once the modules are installed.
        Some((source, manager)) => ("npm", format!("; {source} asks for {manager}, which is not on PATH")),
        None => ("npm", String::new()),
    }
}
