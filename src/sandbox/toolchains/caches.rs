//! Where package managers keep their downloads and environments. Their credentials and settings lie elsewhere, or
//! beside the parts that are named here.

use camino::{Utf8Path, Utf8PathBuf};

use super::host::variable;
use crate::sandbox::files::entries;
use crate::sandbox::grants::{Grant, GrantTable};

pub struct PackageCache {
    /// The tool's own variable for moving the folder.
    pub variable: &'static str,
    /// From HOME.
    usual: &'static str,
    /// What is shown of the folder. With none named, all of it is.
    parts: &'static [&'static str],
}

const fn cache(variable: &'static str, usual: &'static str) -> PackageCache {
    PackageCache { variable, usual, parts: &[] }
}

const UV: PackageCache = cache("UV_CACHE_DIR", ".cache/uv");
const POETRY: PackageCache = PackageCache { parts: &["virtualenvs"], ..cache("POETRY_CACHE_DIR", ".cache/pypoetry") };
/// The rest of `caches` holds compiled init scripts, and so whatever secrets those have.
const GRADLE: PackageCache =
    PackageCache { parts: &["caches/modules-2", "wrapper/dists", "jdks"], ..cache("GRADLE_USER_HOME", ".gradle") };
pub const CACHES: [PackageCache; 9] = [
    UV,
    POETRY,
    GRADLE,
    cache("YARN_CACHE_FOLDER", ".cache/yarn"),
    PackageCache { parts: &["cache"], ..cache("YARN_GLOBAL_FOLDER", ".yarn/berry") },
    PackageCache { parts: &["store", ".tools"], ..cache("PNPM_HOME", ".local/share/pnpm") },
    PackageCache { parts: &["install/cache"], ..cache("BUN_INSTALL", ".bun") },
    PackageCache { parts: &["wrapper/dists"], ..cache("MAVEN_USER_HOME", ".m2") },
    cache("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"),
];
/// These hold the tools themselves, so no empty folder can stand in for them.
pub const INSTALLED_TOOLS: [PackageCache; 2] =
    [cache("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"), cache("COREPACK_HOME", ".cache/node/corepack")];
const XDG: [(&str, &str); 2] = [(".cache", "XDG_CACHE_HOME"), (".local/share", "XDG_DATA_HOME")];

impl PackageCache {
    pub fn shown(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        if self.parts.is_empty() {
            vec![folder.to_owned()]
        } else {
            self.parts.iter().map(|it| folder.join(it)).collect()
        }
    }

    pub fn usual_folder(&self) -> Option<Utf8PathBuf> {
        Some(variable("HOME")?.join(self.usual))
    }

    pub fn folder(&self) -> Option<Utf8PathBuf> {
        let by_xdg = |(usual, name): (&str, &str)| {
            Some(variable(name)?.join(Utf8Path::new(self.usual).strip_prefix(usual).ok()?))
        };
        variable(self.variable).or_else(|| XDG.into_iter().find_map(by_xdg)).or_else(|| self.usual_folder())
    }
}

/// The environments that Poetry keeps outside its projects.
pub fn poetry_environments() -> impl Iterator<Item = Utf8PathBuf> {
    let folder = variable("POETRY_VIRTUALENVS_PATH").or_else(|| Some(POETRY.folder()?.join("virtualenvs")));
    folder.into_iter().flat_map(|folder| entries(&folder))
}

/// With no overlay, a cache is read-only. A tool that must write its cache gets an empty one in `scratch`: uv and Gradle
/// always, and the others when they may download.
pub fn without_overlays<'a>(
    grants: &GrantTable,
    has_network: bool,
    scratch: impl Fn() -> Option<&'a Utf8Path>,
) -> Vec<(String, String)> {
    let is_overlay = |folder: &Utf8Path| {
        grants.trace(folder).is_some_and(|trace| grants.grant_at(&trace.real) == Some(&Grant::Overlay))
    };
    let mut variables = Vec::new();
    for cache in if has_network { &CACHES[..] } else { &[UV, GRADLE] } {
        let Some(folder) = cache.folder() else { continue };
        // Poetry's holds the project's environment, which an empty folder would take away.
        if cache.variable == POETRY.variable || !cache.shown(&folder).iter().any(|part| is_overlay(part)) {
            continue;
        }
        variables.extend(scratch().map(|scratch| (cache.variable, scratch.join(cache.usual))));
        if cache.variable == GRADLE.variable && folder.join("caches/modules-2").is_dir() {
            variables.push(("GRADLE_RO_DEP_CACHE", folder.join("caches")));
        }
    }
    variables.into_iter().map(|(name, folder)| (name.to_owned(), folder.into())).collect()
}

pub fn dependency_folders(grants: &GrantTable, has_file: impl Fn(&str) -> bool) -> Vec<Utf8PathBuf> {
    let in_home = |name: &str| Some(variable("HOME")?.join(name));
    let mut folders = Vec::new();
    if has_file("Cargo.toml") {
        folders.extend(variable("CARGO_HOME").or_else(|| in_home(".cargo")).map(|home| home.join("registry/src")));
    }
    if has_file("go.mod") {
        let go_path = variable("GOPATH").and_then(|list| list.as_str().split(':').next().map(Utf8PathBuf::from));
        folders.extend(variable("GOMODCACHE").or_else(|| Some(go_path.or_else(|| in_home("go"))?.join("pkg/mod"))));
    }
    if ["pyproject.toml", "setup.py", "requirements.txt"].into_iter().any(has_file) {
        let active = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].into_iter().filter_map(variable);
        let environments = active.chain(poetry_environments().filter(|venv| has_installed(venv, grants.workspace())));
        folders.extend(environments.flat_map(|venv| site_packages(&venv)));
    }
    folders.retain(|folder| grants.trace(folder).is_some());
    folders
}

fn site_packages(venv: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    entries(&venv.join("lib")).map(|python| python.join("site-packages"))
}

/// Whether `venv` has an editable install of the project in `workspace`.
fn has_installed(venv: &Utf8Path, workspace: &Utf8Path) -> bool {
    let files = site_packages(venv).flat_map(|folder| entries(&folder)).filter(|file| file.extension() == Some("pth"));
    let mut texts = files.filter_map(|file| std::fs::read_to_string(file).ok());
    texts.any(|text| text.lines().any(|line| Utf8Path::new(line).starts_with(workspace)))
}
