//! Finds the compilers, interpreters and package caches that commands need, and no more of the user's files.

use std::fs::{self, File};

use camino::{Utf8Path, Utf8PathBuf};

use super::claims::{Claims, head, python_home, setting};
use super::plan::Grant;
use super::view::{Trace, View, entries};
use crate::settings::commands::CommandSettings;

/// Version managers and package caches, which hold no credentials.
const IN_HOME: &str = ".rustup .pyenv .local/share/uv/python .nvm .volta .local/share/fnm .cache/node/corepack .asdf \
    .tool-versions .local/share/mise/installs .rbenv .sdkman/candidates go/pkg/mod .m2/repository";
/// Variables that name a toolchain's folder.
const HOMES: &str = "RUSTUP_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NVM_DIR VOLTA_HOME GOROOT GOMODCACHE JAVA_HOME";
/// Programs that a command is likely to start in its turn, and that may be links out of PATH's folders.
const USUAL_PROGRAMS: [&str; 8] = ["python3", "python", "node", "npm", "cargo", "go", "java", "cc"];
/// One of these beside `bin` marks an installation. `~/.docker/bin` and the like have credentials there instead.
const INSTALLATION_SIGNS: [&str; 7] = ["lib", "libexec", "share", "shims", "versions", "pkg/tool", "pyvenv.cfg"];

struct Finder<'a> {
    view: &'a mut View,
    home: Option<Utf8PathBuf>,
    cargo_home: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// It is on PATH, and a command may start it.
    Perhaps,
    /// The operator named it.
    ByName,
    ByScript,
}

pub fn add(view: &mut View, settings: &CommandSettings, claims: &Claims) {
    let home = variable("HOME").and_then(|home| view.make_private(&home));
    let cargo_home = variable("CARGO_HOME").or_else(|| Some(home.as_ref()?.join(".cargo")));
    let mut finder = Finder { view, home, cargo_home: None };
    if let Some(folder) = cargo_home {
        finder.add_cargo(&folder);
    }
    if let Some(folder) = variable("PWD") {
        finder.view.link_to_workspace(&folder);
    }
    finder.add_well_known();
    let our_path = std::env::var("PATH").unwrap_or_default();
    finder.add_search_path(&our_path);
    for program in USUAL_PROGRAMS {
        finder.add_program(program, &our_path, Wanted::Perhaps);
    }
    for command in settings.commands.values() {
        let path = command.env.get("PATH").inspect(|path| finder.add_search_path(path)).unwrap_or(&our_path);
        if let Some(program) = command.argv.first() {
            finder.add_program(program, path, Wanted::ByName);
        }
    }
    for home in &claims.python_homes {
        finder.add_python(home);
    }
    if let Some(folder) = &claims.git_folder {
        finder.add_git_folder(folder);
    }
    finder.hide_cargo_secrets();
}

impl Finder<'_> {
    /// Never cargo's whole folder, which holds tokens. Cargo unpacks sources into these as it builds.
    fn add_cargo(&mut self, folder: &Utf8Path) {
        self.cargo_home = self.view.trace(folder).and_then(|_| self.view.make_private(folder));
        self.view.grant(&folder.join("bin"), Grant::Read);
        for cache in ["registry", "git"] {
            self.view.grant(&folder.join(cache), Grant::Draft);
        }
        // It may name the mirror that the cache came from.
        for config in ["config.toml", "config"].map(|name| folder.join(name)) {
            if self.view.trace(&config).is_some()
                && fs::read_to_string(&config).is_ok_and(|text| !may_hold_secret(&text))
            {
                self.view.grant(&config, Grant::Read);
            }
        }
    }

    /// Rust's container images keep cargo's folder under /usr.
    fn hide_cargo_secrets(&mut self) {
        let files =
            self.cargo_home.iter().flat_map(|folder| ["credentials.toml", "credentials"].map(|name| folder.join(name)));
        for file in files.filter(|file| file.is_file()) {
            self.view.hide(&file);
        }
    }

    fn add_well_known(&mut self) {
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
            self.view.link_to_workspace(folder);
            self.add_installation(folder, Wanted::Perhaps);
        }
    }

    /// Adds a folder of programs, and the installation that it is part of.
    fn add_installation(&mut self, programs: &Utf8Path, wanted: Wanted) {
        let Some(real) = self.add_folder(programs) else { return };
        let in_package = real.ancestors().filter(|folder| folder.file_name() == Some("node_modules")).last();
        let prefix = real.parent().filter(|_| matches!(real.file_name(), Some("bin" | "sbin" | "shims")));
        let has_sign = |prefix: &Utf8Path| INSTALLATION_SIGNS.iter().any(|sign| prefix.join(sign).exists());
        let installation = prefix.filter(|prefix| wanted == Wanted::ByName || has_sign(prefix));
        if let Some(prefix) = in_package.or(installation) {
            self.add_folder(prefix);
            let venv = self.head_of(&prefix.join("pyvenv.cfg"));
            if let Some(home) = venv.as_deref().and_then(python_home) {
                self.add_python(&home);
            }
        }
    }

    fn add_program(&mut self, program: &str, path: &str, wanted: Wanted) {
        self.view.link_to_workspace(program.into());
        let found = if program.contains('/') {
            self.trace_program(&self.outward(program.into()))
        } else {
            path.split(':').find_map(|folder| self.trace_program(&Utf8Path::new(folder).join(program)))
        };
        let Some((named, trace)) = found else { return };
        self.view.grant(&named, Grant::Read);
        // Each link on the way may lie in an installation of its own: a venv, then its base.
        let stops = trace.links.iter().map(|(link, _)| link).filter(|link| link.is_file()).chain([&trace.real]);
        for folder in stops.filter_map(|stop| stop.parent()) {
            if matches!(folder.file_name(), Some("bin" | "sbin" | "shims"))
                || folder.iter().any(|name| name == "node_modules")
            {
                self.add_installation(folder, wanted);
            }
        }
        let script = self.head_of(&trace.real).filter(|_| wanted != Wanted::ByScript).unwrap_or_default();
        let shebang = script.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
        if let Some(interpreter) =
            shebang.split_whitespace().find(|word| !word.ends_with("/env") && !word.starts_with('-'))
        {
            self.add_program(interpreter, path, Wanted::ByScript);
        }
    }

    fn trace_program(&self, path: &Utf8Path) -> Option<(Utf8PathBuf, Trace)> {
        Some((path.to_owned(), self.view.trace(path).filter(|trace| trace.real.is_file())?))
    }

    /// `path` as seen from the workspace, with its leading `..` taken by name so that the workspace is not entered.
    fn outward(&self, path: &Utf8Path) -> Utf8PathBuf {
        let ups = path.iter().take_while(|name| *name == "..").count();
        let mut from = self.view.workspace().ancestors().nth(ups).unwrap_or("/".into()).to_owned();
        from.extend(path.iter().skip(ups));
        from
    }

    /// A venv's base interpreter, if `home` is the `bin` of a real Python that no command could have planted.
    fn add_python(&mut self, home: &Utf8Path) {
        let Some(trace) = self.view.trace(home).filter(|trace| !self.view.is_writable(&trace.real)) else { return };
        let Some(prefix) = trace.real.parent() else { return };
        if entries(&prefix.join("lib")).any(|library| library.join("os.py").is_file()) {
            self.view.add_links(&trace);
            self.add_folder(prefix);
        }
    }

    /// The git folder of a worktree or submodule, if that folder names this workspace in return.
    fn add_git_folder(&mut self, claimed: &Utf8Path) -> Option<()> {
        let claimed = self.outward(claimed);
        let folder = self.view.trace(&claimed)?.real;
        let named_in = |file: &str| Some(folder.join(self.head_of(&folder.join(file))?.trim()));
        let configured = || Some(folder.join(setting(&self.head_of(&folder.join("config"))?, "worktree")?));
        let its_tree = named_in("gitdir").and_then(|file| Some(file.parent()?.to_owned())).or_else(configured)?;
        if its_tree.canonicalize_utf8().ok()? == self.view.workspace() {
            let common = named_in("commondir");
            for folder in common.into_iter().chain([claimed]) {
                self.add_folder(&folder);
            }
        }
        Some(())
    }

    /// Unless it is so wide that it would show the user's own files.
    fn add_folder(&mut self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let real = self.view.trace(folder)?.real;
        let in_home =
            self.home.iter().flat_map(|home| [".local/share", ".config", ".cache"].map(|name| home.join(name)));
        let others = ["/etc", "/tmp", "/var/tmp", "/run", "/proc", "/dev", "/home"].map(Utf8PathBuf::from);
        let mut kept_out =
            in_home.chain(others).chain(self.cargo_home.clone()).chain([self.view.workspace().to_owned()]);
        if kept_out.any(|private| private.starts_with(&real)) { None } else { self.view.grant(folder, Grant::Read) }
    }

    /// The start of a regular file that no command can write.
    fn head_of(&self, path: &Utf8Path) -> Option<String> {
        let real = self.view.trace(path)?.real;
        (real.is_file() && !self.view.is_writable(&real)).then(|| File::open(real).ok().map(head))?
    }
}

fn variable(name: &str) -> Option<Utf8PathBuf> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(Into::into)
}

fn may_hold_secret(config: &str) -> bool {
    let mut lines = config.lines().filter(|line| !line.trim_start().starts_with('#')).map(str::to_lowercase);
    lines.any(|line| ["token", "secret", "password", "[env", "env.", "@"].iter().any(|sign| line.contains(sign)))
}
