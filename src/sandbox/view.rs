//! What a command can see outside the workspace.

use std::collections::BTreeMap;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::claims::Claims;
use super::plan::Grant;
use super::toolchains;
use crate::settings::commands::CommandSettings;
use crate::types::path::RelPath;

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu";
/// Only these, since root reads its own 0600 files even without capabilities.
const IN_ETC: &str = "passwd group hosts nsswitch.conf ld.so.cache alternatives localtime timezone os-release services \
    protocols mime.types fonts ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/tls/cert.pem \
    pki/tls/openssl.cnf pki/ca-trust ca-certificates/extracted crypto-policies maven/m2.conf maven/logging";
const IN_ETC_BY_START: [&str; 3] = ["java", "python3", "ld-musl-"];
const RESOLVER: [&str; 3] = ["/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf"];
const TEMP: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// The kernel's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub struct View {
    places: BTreeMap<Utf8PathBuf, Grant>,
    workspace: Utf8PathBuf,
    /// Where a command can plant a symlink, which is therefore never followed.
    writable: Vec<Utf8PathBuf>,
    state_folder: Utf8PathBuf,
    /// The operator's grants that are in force, by their real paths.
    asked: Vec<Utf8PathBuf>,
    /// The operator's grants that are missing, or lie in the workspace or the state folder.
    pub unused: Vec<Utf8PathBuf>,
}

/// Where a path really is, and the symlinks on the way there.
pub(super) struct Trace {
    pub real: Utf8PathBuf,
    pub links: Vec<(Utf8PathBuf, Utf8PathBuf)>,
}

impl View {
    pub(super) fn new(
        workspace: &Utf8Path,
        state_folder: &Utf8Path,
        settings: &CommandSettings,
        claims: &Claims,
    ) -> Self {
        let mut view = Self {
            places: BTreeMap::new(),
            workspace: workspace.to_owned(),
            writable: vec![workspace.to_owned()],
            state_folder: real_location(state_folder),
            asked: Vec::new(),
            unused: Vec::new(),
        };
        settings.sandbox.write.iter().for_each(|path| view.grant_as_asked(path, Grant::Write));
        settings.sandbox.read.iter().for_each(|path| view.grant_as_asked(path, Grant::Read));
        let in_etc = IN_ETC.split_whitespace().map(|name| Utf8Path::new("/etc").join(name));
        let by_start = entries("/etc".into()).filter(|path| {
            path.file_name().is_some_and(|name| IN_ETC_BY_START.iter().any(|start| name.starts_with(start)))
        });
        for path in SYSTEM.split(' ').map(Utf8PathBuf::from).chain(in_etc).chain(by_start) {
            view.grant(&path, Grant::Read);
        }
        toolchains::add(&mut view, settings, claims);
        for path in TEMP {
            view.places.entry(path.into()).or_insert(Grant::Private);
        }
        view.hide(&view.state_folder.clone());
        view.pin_folders_above(workspace);
        view
    }

    pub fn places(&self, network: bool) -> BTreeMap<Utf8PathBuf, Grant> {
        let mut view = self.clone();
        for path in RESOLVER.iter().filter(|_| network) {
            view.grant(Utf8Path::new(path), Grant::Read);
        }
        // What a grant above already shows needs no mount of its own.
        let is_needed = |path: &Utf8Path, grant: &Grant| match (grant, path.parent().and_then(|up| view.grant_at(up))) {
            (Grant::Read | Grant::Link(_), Some(Grant::Read | Grant::Draft | Grant::Write)) => false,
            (_, above) => above != Some(&Grant::Hidden),
        };
        view.places.iter().filter(|(path, grant)| is_needed(path, grant)).map(|(p, g)| (p.clone(), g.clone())).collect()
    }

    /// The grant nearest above `path`, or on it. Looks at names alone.
    pub fn grant_at(&self, path: &Utf8Path) -> Option<&Grant> {
        path.ancestors().find_map(|path| self.places.get(path))
    }

    /// The state folder, if it lies in the workspace.
    pub fn state_in_workspace(&self) -> Option<RelPath> {
        self.state_folder.strip_prefix(&self.workspace).ok()?.as_str().parse().ok()
    }

    fn grant_as_asked(&mut self, path: &Utf8Path, grant: Grant) {
        if self.trace(path).is_some_and(|trace| trace.real == "/") {
            // The root, /dev and /proc must stay the sandbox's own.
            let others = entries("/".into()).filter(|path| path != "/dev" && path != "/proc");
            return others.for_each(|path| self.grant_as_asked(&path, grant.clone()));
        }
        match self.grant(path, grant.clone()) {
            Some(real) => {
                self.writable.extend((grant == Grant::Write).then(|| real.clone()));
                self.asked.push(real);
            }
            None => self.unused.push(path.to_owned()),
        }
    }

    /// Puts an empty folder in place of `path`, unless the operator has granted it. Returns where it really is.
    pub(super) fn make_private(&mut self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let Some(trace) = self.trace(path) else {
            // A service account's HOME often does not exist.
            let is_plain = path.is_absolute() && path.iter().all(|name| name != "..");
            if is_plain && real_location(path) == path && !path.exists() && self.grant_at(path).is_none() {
                self.places.insert(path.to_owned(), Grant::Private);
            }
            return None;
        };
        self.add_links(&trace);
        let is_asked = self.asked.iter().any(|folder| trace.real.starts_with(folder));
        if !is_asked && trace.real != "/" && self.grant_at(&trace.real) != Some(&Grant::Private) {
            self.grant(path, Grant::Private);
        }
        Some(trace.real)
    }

    /// Keeps `path` working if it reaches the workspace through symlinks.
    pub(super) fn link_to_workspace(&mut self, path: &Utf8Path) {
        let mut trace = Trace { real: "/".into(), links: Vec::new() };
        if path.is_absolute() && self.walk(path, &mut trace).is_none() && trace.real == self.workspace {
            self.add_links(&trace);
        }
    }

    /// Shows `path` under the name given, and returns where it really is. An earlier grant of it stands.
    pub(super) fn grant(&mut self, path: &Utf8Path, grant: Grant) -> Option<Utf8PathBuf> {
        let trace = self.trace(path)?;
        self.add_links(&trace);
        if trace.real.starts_with(&self.state_folder) {
            return None;
        }
        let is_writable = self.grant_at(&trace.real) == Some(&Grant::Write);
        if !is_writable {
            self.places.entry(trace.real.clone()).or_insert(grant);
        }
        Some(trace.real)
    }

    pub(super) fn add_links(&mut self, trace: &Trace) {
        for (link, target) in &trace.links {
            self.places.entry(link.clone()).or_insert_with(|| Grant::Link(target.clone()));
        }
    }

    /// Takes a real path out of whatever shows it.
    pub(super) fn hide(&mut self, path: &Utf8Path) {
        let is_granted = matches!(self.grant_at(path), Some(Grant::Read | Grant::Draft | Grant::Write));
        // Without mounts, a private folder hides nothing of a grant above it.
        let is_below_grant = path.ancestors().any(|up| matches!(self.places.get(up), Some(Grant::Read | Grant::Write)));
        if is_granted || is_below_grant || path.starts_with(&self.workspace) {
            self.pin_folders_above(path);
            self.places.insert(path.to_owned(), Grant::Hidden);
        }
    }

    /// A mount point cannot be renamed, and so cannot carry `path` away from its rule.
    fn pin_folders_above(&mut self, path: &Utf8Path) {
        for folder in path.ancestors().skip(1) {
            if !folder.starts_with(&self.workspace) && self.grant_at(folder) == Some(&Grant::Write) {
                self.places.insert(folder.to_owned(), Grant::Write);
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
    pub(super) fn trace(&self, path: &Utf8Path) -> Option<Trace> {
        let mut trace = Trace { real: "/".into(), links: Vec::new() };
        (path.is_absolute() && self.walk(path, &mut trace).is_some()).then_some(trace)
    }

    fn walk(&self, path: &Utf8Path, trace: &mut Trace) -> Option<()> {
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

pub(super) fn entries(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path)
}

/// Free of symlinks, even if the last names do not exist yet.
fn real_location(path: &Utf8Path) -> Utf8PathBuf {
    let path = camino::absolute_utf8(path).unwrap_or_else(|_| path.to_owned());
    let resolved = path.ancestors().find_map(|above| {
        let mut real = above.canonicalize_utf8().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    });
    resolved.unwrap_or(path)
}
