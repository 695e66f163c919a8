//! What a package needs of the monorepo around it. None of this is granted: it is only named, for the user to allow.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::host::{trusted_text, variable};
use crate::sandbox::files::entries;
use crate::sandbox::grants::{Grant, GrantTable};

const NODE_FILES: [&str; 6] = ["node_modules", "package.json", ".pnp.cjs", ".pnp.loader.mjs", ".yarn", "yarn.lock"];
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// Paths above the workspace that commands cannot read. They are parts of the folders there, since the whole would
/// show its `.env` and `.npmrc` too.
#[derive(Default)]
pub struct Enclosing {
    /// Hoisted modules, and the sibling packages that those link to.
    pub modules: Vec<Utf8PathBuf>,
    /// A Cargo workspace's manifest and members.
    pub cargo: Vec<Utf8PathBuf>,
    pub git: Vec<Utf8PathBuf>,
}

impl Enclosing {
    pub(super) fn find(grants: &GrantTable) -> Self {
        let (mut found, workspace) = (Self::default(), grants.workspace());
        let home = variable("HOME").and_then(|home| home.canonicalize_utf8().ok());
        let is_project = |folder: &&Utf8Path| folder.parent().is_some() && Some(*folder) != home.as_deref();
        let mut below = workspace;
        for folder in workspace.ancestors().skip(1).take_while(is_project) {
            // A project does not reach past its repository.
            if below.join(".git").exists() {
                break;
            }
            found.modules.extend(node_parts(grants, folder));
            if found.cargo.is_empty() {
                found.cargo.extend(cargo_parts(grants, folder).unwrap_or_default());
            }
            found.git.push(folder.join(".git"));
            below = folder;
        }
        let is_closed = |path: &Utf8PathBuf| {
            let is_open = matches!(grants.grant_at(path), Some(Grant::Read | Grant::Overlay | Grant::Write));
            !is_open && grants.trace(path).is_some()
        };
        for paths in [&mut found.modules, &mut found.cargo, &mut found.git] {
            paths.retain(is_closed);
        }
        found
    }
}

fn node_parts(grants: &GrantTable, folder: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let package = trusted_text(grants, &folder.join("package.json")).unwrap_or_default();
    let package: serde_json::Value = serde_json::from_str(&package).unwrap_or_default();
    let listed = package["workspaces"].as_array().or(package["workspaces"]["packages"].as_array());
    let mut members: Vec<&str> = listed.into_iter().flatten().filter_map(|member| member.as_str()).collect();
    let pnpm = trusted_text(grants, &folder.join(PNPM_WORKSPACE)).unwrap_or_default();
    members.extend(pnpm.lines().filter_map(|line| Some(line.trim().strip_prefix("- ")?.trim_matches(['"', '\'']))));
    if members.is_empty() {
        return [folder.join("node_modules")].into();
    }
    let is_tsconfig = |file: &Utf8PathBuf| file.file_name().is_some_and(|name| name.starts_with("tsconfig"));
    let files = NODE_FILES.into_iter().chain([PNPM_WORKSPACE]).map(|name| folder.join(name));
    files.chain(entries(folder).filter(is_tsconfig)).chain(member_folders(folder, members)).collect()
}

fn cargo_parts(grants: &GrantTable, folder: &Utf8Path) -> Option<BTreeSet<Utf8PathBuf>> {
    let manifest: toml::Table = trusted_text(grants, &folder.join("Cargo.toml"))?.parse().ok()?;
    let listed = manifest.get("workspace")?.get("members").and_then(toml::Value::as_array);
    let members = listed.into_iter().flatten().filter_map(toml::Value::as_str).collect();
    let own: &[&str] = if manifest.contains_key("package") { &["src", "build.rs"] } else { &[] };
    let files = ["Cargo.toml", "Cargo.lock"].iter().chain(own).map(|name| folder.join(name));
    Some(files.chain(member_folders(folder, members)).collect())
}

/// The top folder of each glob, such as `apps` for `apps/*`.
fn member_folders(root: &Utf8Path, globs: Vec<&str>) -> Vec<Utf8PathBuf> {
    let mut folders = Vec::new();
    for top in globs.into_iter().filter_map(|glob| glob.trim_start_matches("./").split('/').next()) {
        let is_match = |path: &Utf8PathBuf| {
            let name = path.file_name().unwrap_or_default();
            let fits = top.split_once('*').map_or(name == top, |(start, _)| name.starts_with(start));
            fits && !name.starts_with('.') && path.is_dir()
        };
        folders.extend(entries(root).filter(is_match));
    }
    folders
}
