//! Which files hold the workspace's own path because a tool wrote it there, and which must not be copied at all.
//!
//! Only tools' files are rewritten. A person's file that names the path is copied as it is.

const CMAKE_NAMES: [&str; 5] =
    ["CMakeCache.txt", "Makefile", "compile_commands.json", "DartConfiguration.tcl", "install_manifest.txt"];
const GIT_NAMES: [&str; 5] = ["config", "config.worktree", "gitdir", "commondir", "alternates"];

/// What a folder is for.
#[derive(Clone, Copy, PartialEq)]
pub enum FolderRole {
    Plain,
    Environment,
    /// An environment's `bin`, Node's `.bin` or git's hooks.
    Scripts,
    SitePackages,
    /// Of the modules at the top of site-packages, where editable finders are.
    FinderCache,
    Bytecode,
    DistInfo,
    NodeModules,
    CmakeBuild,
    CmakeFiles,
    Git,
    CargoFingerprints,
}

impl FolderRole {
    /// The role of the folder `name` in this one. `holds` says whether it has an entry of some name.
    pub fn of_child(self, name: &str, holds: impl Fn(&str) -> bool) -> Self {
        match (self, name) {
            (Self::Git, "hooks") | (Self::Environment, "bin") | (Self::NodeModules, ".bin") => Self::Scripts,
            (Self::Git, _) | (_, ".git") => Self::Git,
            (Self::SitePackages, "__pycache__") => Self::FinderCache,
            (Self::SitePackages, _) if name.ends_with(".dist-info") => Self::DistInfo,
            (Self::CmakeBuild, "CMakeFiles") | (Self::CmakeFiles, _) => Self::CmakeFiles,
            (Self::CargoFingerprints, _) | (_, ".fingerprint") => Self::CargoFingerprints,
            (_, "__pycache__") => Self::Bytecode,
            (_, "site-packages" | "dist-packages") => Self::SitePackages,
            (_, "node_modules") => Self::NodeModules,
            _ if holds("pyvenv.cfg") || holds("conda-meta") => Self::Environment,
            _ if holds("HEAD") && holds("objects") && holds("refs") => Self::Git,
            _ if self == Self::CmakeBuild || holds("CMakeCache.txt") => Self::CmakeBuild,
            _ => Self::Plain,
        }
    }

    pub fn may_name_workspace(self, file: &str) -> bool {
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| file.ends_with(ending));
        match self {
            _ if file == ".git" => true,
            Self::Scripts | Self::CmakeFiles => true,
            Self::Environment => file == "pyvenv.cfg",
            Self::SitePackages => ends_with(&[".pth", ".egg-link", ".py"]),
            Self::DistInfo => file == "direct_url.json",
            Self::NodeModules => file == ".modules.yaml" || file.starts_with(".pnpm-workspace-state"),
            Self::CmakeBuild => CMAKE_NAMES.contains(&file) || ends_with(&[".cmake", ".ninja"]),
            Self::Git => GIT_NAMES.contains(&file),
            _ => false,
        }
    }

    /// Compiled files that have the original's path in them, or the record that says they are fresh. Their tools make
    /// them again.
    pub fn is_stale_in_copy(self, file: &str) -> bool {
        match self {
            Self::FinderCache => file.ends_with(".pyc"),
            Self::Bytecode => file.ends_with(".pyc") && file.contains("-pytest-"),
            Self::CargoFingerprints => file.starts_with("dep-test-"),
            _ => false,
        }
    }
}
