//! Which paths outside the workspace a command can read or write.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::files::entries;
use super::private_folder::PrivateFolder;
use crate::settings::commands::CommandSettings;
use crate::types::path::RelPath;

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu";
/// /etc is not granted whole, since root can read its own 0600 files even without capabilities.
const IN_ETC: &str = "passwd group hosts nsswitch.conf ld.so.cache alternatives localtime timezone os-release services \
    protocols mime.types fonts ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/tls/cert.pem \
    pki/tls/openssl.cnf pki/ca-trust ca-certificates/extracted crypto-policies maven/m2.conf maven/logging";
const IN_ETC_BY_PREFIX: [&str; 3] = ["java", "python3", "ld-musl-"];
const RESOLVER: [&str; 3] = ["/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf"];
const TEMP: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// The kernel's own limit.
const MAX_LINKS: usize = 40;

/// The access that a command has to a path outside the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grant {
    Read,
    /// Readable, and writes to it are discarded.
    Overlay,
    Write,
    /// The command gets an empty, writable folder here.
    Private,
    /// An exception to the grant of a folder above it.
    Hidden,
    /// A symlink with this target, on the way to a granted path.
    Link(Utf8PathBuf),
}

/// Every grant of a session. Build it with `new`, add the toolchains, then call `finish`.
#[derive(Clone)]
pub struct GrantTable {
    grants: BTreeMap<Utf8PathBuf, Grant>,
    workspace: Utf8PathBuf,
    /// Where a command can plant a symlink, which is therefore never followed.
    writable: Vec<Utf8PathBuf>,
    state_folder: Utf8PathBuf,
    /// The operator's grants that are in force, by their real paths.
    configured: Vec<Utf8PathBuf>,
    /// The operator's grants that are missing, or lie in the workspace or the state folder.
    pub unused: Vec<Utf8PathBuf>,
    /// What tools must be told to find the granted paths.
    pub(super) variables: BTreeMap<&'static str, String>,
    /// Made for the grants, and removed with them.
    pub(super) made_folders: Vec<Arc<PrivateFolder>>,
}

/// Where a path really is, and the symlinks on the way there.
pub(super) struct SymlinkTrace {
    pub real: Utf8PathBuf,
    pub links: Vec<(Utf8PathBuf, Utf8PathBuf)>,
}

impl GrantTable {
    /// Starts with the operator's grants and the system's folders.
    pub(super) fn new(workspace: &Utf8Path, state_folder: &Utf8Path, settings: &CommandSettings) -> Self {
        let mut table = Self {
            grants: BTreeMap::new(),
            workspace: workspace.to_owned(),
            writable: vec![workspace.to_owned()],
            state_folder: eventual_location(state_folder),
            configured: Vec::new(),
            unused: Vec::new(),
            variables: BTreeMap::new(),
            made_folders: Vec::new(),
        };
        settings.sandbox.write.iter().for_each(|path| table.grant_configured(path, Grant::Write));
        settings.sandbox.read.iter().for_each(|path| table.grant_configured(path, Grant::Read));
        for path in system_paths() {
            table.grant(&path, Grant::Read);
        }
        table
    }

    /// Adds the rules that depend on all the others.
    pub(super) fn finish(mut self) -> Self {
        for path in TEMP {
            self.grants.entry(path.into()).or_insert(Grant::Private);
        }
        self.hide(&self.state_folder.clone());
        self.pin_folders_above(&self.workspace.clone());
        self
    }

    /// The grants for one command. With `network`, they include the files that resolve host names.
    pub fn for_command(&self, network: bool) -> BTreeMap<Utf8PathBuf, Grant> {
        let mut table = self.clone();
        if network {
            for path in RESOLVER {
                table.grant(Utf8Path::new(path), Grant::Read);
            }
        }
        let needed = table.grants.iter().filter(|(path, grant)| table.needs_own_mount(path, grant));
        needed.map(|(path, grant)| (path.clone(), grant.clone())).collect()
    }

    /// False if the grant of a folder above already shows `path`, or hides it.
    fn needs_own_mount(&self, path: &Utf8Path, grant: &Grant) -> bool {
        match path.parent().and_then(|parent| self.grant_at(parent)) {
            Some(Grant::Hidden) => false,
            Some(Grant::Read | Grant::Overlay | Grant::Write) => !matches!(grant, Grant::Read | Grant::Link(_)),
            _ => true,
        }
    }

    /// The grant on `path`, or else on the nearest folder above it. Symlinks are not resolved.
    pub fn grant_at(&self, path: &Utf8Path) -> Option<&Grant> {
        path.ancestors().find_map(|path| self.grants.get(path))
    }

    /// The state folder, if it lies in the workspace.
    pub fn state_in_workspace(&self) -> Option<RelPath> {
        self.state_folder.strip_prefix(&self.workspace).ok()?.as_str().parse().ok()
    }

    fn grant_configured(&mut self, path: &Utf8Path, grant: Grant) {
        if self.trace(path).is_some_and(|trace| trace.real == "/") {
            // The root, /dev and /proc must stay the sandbox's own.
            let others = entries("/".into()).filter(|path| path != "/dev" && path != "/proc");
            return others.for_each(|path| self.grant_configured(&path, grant.clone()));
        }
        match self.grant(path, grant.clone()) {
            Some(real) => {
                self.writable.extend((grant == Grant::Write).then(|| real.clone()));
                self.configured.push(real);
            }
            None => self.unused.push(path.to_owned()),
        }
    }

    /// Puts an empty folder in place of `path`, unless the operator has granted it. Returns where it really is.
    pub(super) fn make_private(&mut self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let Some(trace) = self.trace(path) else {
            // A service account's HOME often does not exist.
            let is_plain = path.is_absolute() && path.iter().all(|name| name != "..");
            if is_plain && eventual_location(path) == path && !path.exists() && self.grant_at(path).is_none() {
                self.grants.insert(path.to_owned(), Grant::Private);
            }
            return None;
        };
        self.add_links(&trace);
        let is_configured = self.configured.iter().any(|folder| trace.real.starts_with(folder));
        if !is_configured && trace.real != "/" && self.grant_at(&trace.real) != Some(&Grant::Private) {
            self.grant(path, Grant::Private);
        }
        Some(trace.real)
    }

    /// Keeps `path` working if it reaches the workspace through symlinks.
    pub(super) fn link_to_workspace(&mut self, path: &Utf8Path) {
        let mut trace = SymlinkTrace { real: "/".into(), links: Vec::new() };
        if path.is_absolute() && self.walk(path, &mut trace).is_none() && trace.real == self.workspace {
            self.add_links(&trace);
        }
    }

    /// Grants `path` and the symlinks that lead to it, and returns where it really is. An earlier grant of it is kept.
    pub(super) fn grant(&mut self, path: &Utf8Path, grant: Grant) -> Option<Utf8PathBuf> {
        let trace = self.trace(path)?;
        self.add_links(&trace);
        if trace.real.starts_with(&self.state_folder) {
            return None;
        }
        let is_writable = self.grant_at(&trace.real) == Some(&Grant::Write);
        if !is_writable {
            self.grants.entry(trace.real.clone()).or_insert(grant);
        }
        Some(trace.real)
    }

    pub(super) fn add_links(&mut self, trace: &SymlinkTrace) {
        for (link, target) in &trace.links {
            self.grants.entry(link.clone()).or_insert_with(|| Grant::Link(target.clone()));
        }
    }

    /// Excludes `path`, which holds no symlink, from any grant that includes it.
    pub(super) fn hide(&mut self, path: &Utf8Path) {
        let is_granted = matches!(self.grant_at(path), Some(Grant::Read | Grant::Overlay | Grant::Write));
        // Without mounts, a private folder hides nothing of a grant above it.
        let is_below_grant = path.ancestors().any(|up| matches!(self.grants.get(up), Some(Grant::Read | Grant::Write)));
        if is_granted || is_below_grant || path.starts_with(&self.workspace) {
            self.pin_folders_above(path);
            self.grants.insert(path.to_owned(), Grant::Hidden);
        }
    }

    /// Makes each writable folder above `path` a mount point, which cannot be renamed. Renaming one would move `path`
    /// away from its rule.
    fn pin_folders_above(&mut self, path: &Utf8Path) {
        for folder in path.ancestors().skip(1) {
            if !folder.starts_with(&self.workspace) && self.grant_at(folder) == Some(&Grant::Write) {
                self.grants.insert(folder.to_owned(), Grant::Write);
            }
        }
    }

    pub(super) fn workspace(&self) -> &Utf8Path {
        &self.workspace
    }

    pub(super) fn is_writable(&self, path: &Utf8Path) -> bool {
        self.writable.iter().any(|folder| path.starts_with(folder))
    }

    /// `None` if `path` is missing or relative, or leads into the workspace or through a link a command could make.
    pub(super) fn trace(&self, path: &Utf8Path) -> Option<SymlinkTrace> {
        let mut trace = SymlinkTrace { real: "/".into(), links: Vec::new() };
        (path.is_absolute() && self.walk(path, &mut trace).is_some()).then_some(trace)
    }

    fn walk(&self, path: &Utf8Path, trace: &mut SymlinkTrace) -> Option<()> {
        for part in path.components() {
            match part {
                Utf8Component::ParentDir => drop(trace.real.pop()),
                Utf8Component::CurDir => {}
                _ => trace.real.push(part),
            }
            if trace.real.starts_with(&self.workspace) || trace.real.starts_with("/proc") {
                return None;
            }
            if trace.real.symlink_metadata().ok()?.is_symlink() {
                if self.is_writable(&trace.real) || trace.links.len() == MAX_LINKS {
                    return None;
                }
                let target = trace.real.read_link_utf8().ok()?;
                trace.links.push((trace.real.clone(), target.clone()));
                trace.real.pop();
                self.walk(&target, trace)?;
            }
        }
        Some(())
    }
}

fn system_paths() -> impl Iterator<Item = Utf8PathBuf> {
    let has_known_prefix = |name: &str| IN_ETC_BY_PREFIX.iter().any(|prefix| name.starts_with(prefix));
    let by_name = IN_ETC.split_whitespace().map(|name| Utf8Path::new("/etc").join(name));
    let by_prefix = entries("/etc".into()).filter(move |path| path.file_name().is_some_and(has_known_prefix));
    SYSTEM.split(' ').map(Utf8PathBuf::from).chain(by_name).chain(by_prefix)
}

/// `path` with its symlinks resolved, even if its last names do not exist yet.
fn eventual_location(path: &Utf8Path) -> Utf8PathBuf {
    let path = camino::absolute_utf8(path).unwrap_or_else(|_| path.to_owned());
    let resolved = path.ancestors().find_map(|above| {
        let mut real = above.canonicalize_utf8().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    });
    resolved.unwrap_or(path)
}
