//! Finds the compilers, interpreters and package caches that commands need, and no more of the user's files.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use super::caches::{CACHES, INSTALLED_TOOLS, PackageCache, poetry_environments};
use super::git_identity;
use super::host::{trusted_file, variable};
use crate::sandbox::files::{entries, head};
use crate::sandbox::grants::{Grant, GrantTable, SymlinkTrace};
use crate::sandbox::toolchain_hints::{ToolchainHints, python_home, setting};
use crate::settings::commands::CommandSettings;

/// Version managers and package caches, which hold no credentials.
const IN_HOME: &str = ".rustup .pyenv .nvm .volta .local/share/fnm .asdf .tool-versions .local/share/mise/installs \
    .rbenv .sdkman/candidates go/pkg/mod";
/// Variables that name a toolchain's folder.
const HOMES: &str = "RUSTUP_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NVM_DIR VOLTA_HOME GOROOT GOMODCACHE JAVA_HOME";
/// Programs that a command is likely to start, and that may be symlinks to somewhere outside PATH's folders.
const USUAL_PROGRAMS: [&str; 8] = ["python3", "python", "node", "npm", "cargo", "go", "java", "cc"];
/// Package managers and build tools. Their installations may hold settings, so only `TOOL_PARTS` of those are shown.
const TOOLS: [&str; 10] = ["uv", "poetry", "pnpm", "yarn", "bun", "mvn", "gradle", "make", "cmake", "ctest"];
const TOOL_PARTS: [&str; 8] = ["bin", "lib", "lib64", "libexec", "boot", "share", "conf/logging", "pyvenv.cfg"];
/// One of these beside `bin` marks an installation. `~/.docker/bin` and the like have credentials there instead.
const INSTALLATION_SIGNS: [&str; 7] = ["lib", "libexec", "share", "shims", "versions", "pkg/tool", "pyvenv.cfg"];
/// No toolchain's grant may include all of one of these folders, or of those in HOME that follow.
const NEVER_WHOLE: [&str; 7] = ["/etc", "/tmp", "/var/tmp", "/run", "/proc", "/dev", "/home"];
const USER_DATA: [&str; 3] = [".local/share", ".config", ".cache"];

struct ToolchainFinder<'a> {
    grants: &'a mut GrantTable,
    home: Option<Utf8PathBuf>,
    cargo_home: Option<Utf8PathBuf>,
    /// To hide once every grant is made.
    secret_files: Vec<Utf8PathBuf>,
}

/// How a program came to be needed.
#[derive(Clone, Copy, PartialEq)]
enum ProgramOrigin {
    /// It is on PATH, and a command may start it.
    OnPath,
    /// It is one of `TOOLS`.
    Tool,
    /// The operator named it.
    Configured,
    /// A script's `#!` line names it.
    Shebang,
}

/// Adds a grant for each toolchain that is found.
pub fn add(grants: &mut GrantTable, settings: &CommandSettings, hints: &ToolchainHints) {
    let home = variable("HOME").and_then(|home| grants.make_private(&home));
    let cargo_home = variable("CARGO_HOME").or_else(|| Some(home.as_ref()?.join(".cargo")));
    let mut finder = ToolchainFinder { grants, home, cargo_home: None, secret_files: Vec::new() };
    if let Some(folder) = cargo_home {
        finder.add_cargo(&folder);
    }
    if let Some(folder) = variable("PWD") {
        finder.grants.link_to_workspace(&folder);
    }
    finder.add_well_known();
    finder.add_python_environments();
    let our_path = std::env::var("PATH").unwrap_or_default();
    finder.add_search_path(&our_path);
    for program in USUAL_PROGRAMS {
        finder.add_program(program, &our_path, ProgramOrigin::OnPath);
    }
    for program in TOOLS {
        finder.add_program(program, &our_path, ProgramOrigin::Tool);
    }
    for program in &settings.exec.programs {
        finder.add_program(program, &our_path, ProgramOrigin::Configured);
    }
    for command in settings.commands.values() {
        let own_path = command.env.get("PATH");
        if let Some(path) = own_path {
            finder.add_search_path(path);
        }
        if let Some(program) = command.argv.first() {
            finder.add_program(program, own_path.unwrap_or(&our_path), ProgramOrigin::Configured);
        }
    }
    for home in hints.python_homes() {
        finder.add_python(home);
    }
    if let Some(folder) = &hints.git_folder {
        finder.add_git_folder(folder);
    }
    // After PATH, whose folders must not be made private for holding a cache.
    for cache in CACHES.iter().chain(&INSTALLED_TOOLS) {
        finder.add_cache(cache);
    }
    finder.hide_secrets();
    git_identity::add(grants);
}

impl ToolchainFinder<'_> {
    /// Grants parts of cargo's folder. The whole of it would include its tokens.
    fn add_cargo(&mut self, folder: &Utf8Path) {
        self.cargo_home = self.grants.trace(folder).and_then(|_| self.grants.make_private(folder));
        self.grants.grant(&folder.join("bin"), Grant::Read);
        // Cargo unpacks sources into these as it builds.
        for cache in ["registry", "git"] {
            self.grants.grant(&folder.join(cache), Grant::Overlay);
        }
        // It may name the mirror that the cache came from.
        for config in ["config.toml", "config"].map(|name| folder.join(name)) {
            if self.grants.trace(&config).is_some()
                && fs::read_to_string(&config).is_ok_and(|text| !may_hold_secret(&text))
            {
                self.grants.grant(&config, Grant::Read);
            }
        }
    }

    fn hide_secrets(&mut self) {
        // Rust's container images keep cargo's folder under /usr.
        let of_cargo =
            self.cargo_home.iter().flat_map(|folder| ["credentials.toml", "credentials"].map(|name| folder.join(name)));
        for file in of_cargo.filter(|file| file.is_file()).chain(self.secret_files.drain(..)) {
            self.grants.hide(&file);
        }
    }

    fn add_cache(&mut self, cache: &PackageCache) {
        let Some(folder) = cache.folder() else { return };
        let mut is_shown = false;
        for part in cache.shown(&folder) {
            // Tools write their caches even when they only read, if only a lock.
            is_shown |= self.add_folder_as(&part, Grant::Overlay).is_some();
        }
        if Some(&folder) == cache.usual_folder().as_ref() {
            return;
        }
        // The tool makes files of its own beside the parts, as it can in the private HOME.
        let is_granted = |real: &Utf8Path| matches!(self.grants.grant_at(real), Some(Grant::Read | Grant::Overlay));
        if is_shown && self.grants.trace(&folder).is_some_and(|trace| !is_granted(&trace.real)) {
            self.grants.make_private(&folder);
        }
        if is_shown || folder.is_relative() || self.grants.is_writable(&folder) {
            self.grants.variables.insert(cache.variable, folder.into());
        }
    }

    /// Those that uv and Poetry keep outside the workspace, with the Pythons that they were made from.
    fn add_python_environments(&mut self) {
        if let Some(folder) = variable("POETRY_VIRTUALENVS_PATH") {
            self.add_folder_as(&folder, Grant::Overlay);
        }
        let of_uv = variable("UV_PROJECT_ENVIRONMENT").and_then(|folder| self.add_folder_as(&folder, Grant::Overlay));
        for venv in poetry_environments().chain(of_uv) {
            self.add_base_of(&venv);
            // An index's address in it may hold a password.
            let pip_config = venv.join("pip.conf");
            if let Some(trace) = self.grants.trace(&pip_config).filter(|trace| trace.real.is_file()) {
                self.secret_files.push(trace.real);
            }
        }
    }

    fn add_base_of(&mut self, venv: &Utf8Path) {
        if let Some(home) = self.head_of(&venv.join("pyvenv.cfg")).as_deref().and_then(python_home) {
            self.add_python(&home);
        }
    }

    fn add_well_known(&mut self) {
        if let Some(home) = self.home.clone() {
            // Maven notes each look-up in its repository.
            self.add_folder_as(&home.join(".m2/repository"), Grant::Overlay);
        }
        let mut folders: Vec<Utf8PathBuf> = HOMES.split(' ').filter_map(variable).collect();
        let go_paths = std::env::var("GOPATH").unwrap_or_default();
        folders.extend(go_paths.split(':').map(|folder| Utf8Path::new(folder).join("pkg/mod")));
        if let Some(home) = &self.home {
            folders.extend(IN_HOME.split_whitespace().map(|name| home.join(name)));
            // What `pip install --user` installs.
            let is_python = |path: &Utf8PathBuf| path.file_name().is_some_and(|name| name.starts_with("python"));
            folders.extend(entries(&home.join(".local/lib")).filter(is_python));
        }
        for folder in folders {
            self.add_folder(&folder);
        }
    }

    fn add_search_path(&mut self, path: &str) {
        for folder in path.split(':').map(Utf8Path::new) {
            self.grants.link_to_workspace(folder);
            self.add_installation(folder, ProgramOrigin::OnPath);
        }
    }

    /// Adds a folder of programs, and the installation that it is part of.
    fn add_installation(&mut self, programs: &Utf8Path, origin: ProgramOrigin) {
        let Some(real) = self.add_folder(programs) else { return };
        let in_package = real.ancestors().filter(|folder| folder.file_name() == Some("node_modules")).last();
        let prefix = real.parent().filter(|_| is_bin_folder(&real));
        let has_sign = |prefix: &Utf8Path| INSTALLATION_SIGNS.iter().any(|sign| prefix.join(sign).exists());
        let installation = prefix.filter(|prefix| origin == ProgramOrigin::Configured || has_sign(prefix));
        let Some(prefix) = in_package.or(installation) else { return };
        if origin != ProgramOrigin::Tool || in_package.is_some() {
            self.add_folder(prefix);
        } else if !self.is_too_wide(prefix) {
            for part in TOOL_PARTS {
                self.add_folder(&prefix.join(part));
            }
        }
        self.add_base_of(prefix);
    }

    fn add_program(&mut self, program: &str, path: &str, origin: ProgramOrigin) {
        self.grants.link_to_workspace(program.into());
        let found = if program.contains('/') {
            self.trace_program(&self.absolute_from_workspace(program.into()))
        } else {
            path.split(':').find_map(|folder| self.trace_program(&Utf8Path::new(folder).join(program)))
        };
        let Some((named, trace)) = found else { return };
        self.grants.grant(&named, Grant::Read);
        // Each link on the way may lie in an installation of its own: a venv, then its base.
        let linked_files = trace.links.iter().map(|(link, _)| link).filter(|link| link.is_file());
        for folder in linked_files.chain([&trace.real]).filter_map(|file| file.parent()) {
            if is_bin_folder(folder) || folder.iter().any(|name| name == "node_modules") {
                self.add_installation(folder, origin);
            }
        }
        let script = self.head_of(&trace.real).filter(|_| origin != ProgramOrigin::Shebang).unwrap_or_default();
        if let Some(interpreter) = interpreter_of(&script) {
            // A tool's own interpreter lies in its installation, which must not be shown whole on that account.
            let is_own = origin == ProgramOrigin::Tool && Utf8Path::new(interpreter).parent() == trace.real.parent();
            if !is_own {
                self.add_program(interpreter, path, ProgramOrigin::Shebang);
            }
        }
    }

    fn trace_program(&self, path: &Utf8Path) -> Option<(Utf8PathBuf, SymlinkTrace)> {
        let trace = self.grants.trace(path)?;
        trace.real.is_file().then(|| (path.to_owned(), trace))
    }

    /// Makes a path from the workspace absolute. Leading `..` are resolved here, since `trace` refuses any path that
    /// passes through the workspace.
    fn absolute_from_workspace(&self, path: &Utf8Path) -> Utf8PathBuf {
        let ups = path.iter().take_while(|name| *name == "..").count();
        let mut from = self.grants.workspace().ancestors().nth(ups).unwrap_or("/".into()).to_owned();
        from.extend(path.iter().skip(ups));
        from
    }

    /// Grants a venv's base interpreter, if `home` is the `bin` of a real Python that no command could have planted.
    fn add_python(&mut self, home: &Utf8Path) {
        let Some(trace) = self.grants.trace(home).filter(|trace| !self.grants.is_writable(&trace.real)) else { return };
        let Some(prefix) = trace.real.parent() else { return };
        if entries(&prefix.join("lib")).any(|library| library.join("os.py").is_file()) {
            self.grants.add_links(&trace);
            self.add_folder(prefix);
        }
    }

    /// Grants the git folder of a worktree or submodule, if that folder points back at this workspace.
    fn add_git_folder(&mut self, hinted: &Utf8Path) -> Option<()> {
        let hinted = self.absolute_from_workspace(hinted);
        let folder = self.grants.trace(&hinted)?.real;
        let named_in = |file: &str| Some(folder.join(self.head_of(&folder.join(file))?.trim()));
        let configured = || Some(folder.join(setting(&self.head_of(&folder.join("config"))?, "worktree")?));
        let its_tree = named_in("gitdir").and_then(|file| Some(file.parent()?.to_owned())).or_else(configured)?;
        if its_tree.canonicalize_utf8().ok()? == self.grants.workspace() {
            let common = named_in("commondir");
            for folder in common.into_iter().chain([hinted]) {
                self.add_folder(&folder);
            }
        }
        Some(())
    }

    /// Grants `folder` for reading, unless it is so wide that it would show the user's own files.
    fn add_folder(&mut self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        self.add_folder_as(folder, Grant::Read)
    }

    fn add_folder_as(&mut self, folder: &Utf8Path, grant: Grant) -> Option<Utf8PathBuf> {
        let real = self.grants.trace(folder)?.real;
        if self.is_too_wide(&real) { None } else { self.grants.grant(folder, grant) }
    }

    fn is_too_wide(&self, folder: &Utf8Path) -> bool {
        let contains = |other: &Utf8Path| other.starts_with(folder);
        let contains_user_data = |home: &Utf8Path| USER_DATA.iter().any(|name| contains(&home.join(name)));
        NEVER_WHOLE.iter().any(|other| contains(Utf8Path::new(other)))
            || self.home.as_deref().is_some_and(contains_user_data)
            || self.cargo_home.as_deref().is_some_and(contains)
            || contains(self.grants.workspace())
    }

    /// The start of a regular file that no command can write.
    fn head_of(&self, path: &Utf8Path) -> Option<String> {
        trusted_file(self.grants, path).map(head)
    }
}

fn is_bin_folder(folder: &Utf8Path) -> bool {
    matches!(folder.file_name(), Some("bin" | "sbin" | "shims"))
}

/// The program on a script's `#!` line, looking past `env` and its options.
fn interpreter_of(script: &str) -> Option<&str> {
    let shebang = script.strip_prefix("#!")?.lines().next()?;
    shebang.split_whitespace().find(|word| !word.ends_with("/env") && !word.starts_with('-'))
}

fn may_hold_secret(config: &str) -> bool {
    let mut lines = config.lines().filter(|line| !line.trim_start().starts_with('#')).map(str::to_lowercase);
    lines.any(|line| ["token", "secret", "password", "[env", "env.", "@"].iter().any(|sign| line.contains(sign)))
}
