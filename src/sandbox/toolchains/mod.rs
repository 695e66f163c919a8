//! What of the user's machine a command needs, so that a suite runs in the sandbox as it does outside.

mod caches;
mod enclosing;
mod finder;
mod git_identity;
mod host;

use camino::Utf8PathBuf;

use self::enclosing::Enclosing;
pub use self::finder::add;
use super::grants::Grant;
use super::{EffectiveMode, Job, Sandbox, Work};

impl Sandbox {
    /// Finds a program that only the project has, and tells tools where their things are in the sandbox. A variable
    /// that the job has already is kept.
    pub fn adapt(&self, job: &mut Job, mode: EffectiveMode) {
        let folder = self.workspace.join(job.cwd.as_str());
        if let Work::Run(argv) = &mut job.work
            && let Some(program) = argv.first_mut()
            && let Some(own) = self.hints.own_program(&job.cwd, program)
            && !host::is_on_path(job.env.get("PATH").map_or("", String::as_str), &folder, program)
        {
            *program = self.workspace.join(own.as_str()).into();
        }
        if mode == EffectiveMode::None {
            return;
        }
        let mut variables = self.grants().variables.clone();
        if self.has_read_only_cargo_workspace()
            && let Some(folder) = self.cache_folder()
        {
            variables.insert("CARGO_TARGET_DIR", folder.join("target").into());
        }
        if mode == EffectiveMode::Landlock {
            // These replace the user's own, which name folders that cannot be written here.
            job.env.extend(caches::without_overlays(self.grants(), job.network, || self.cache_folder()));
        }
        for (name, value) in variables {
            job.env.entry(name.to_owned()).or_insert(value);
        }
    }

    /// Cargo would build in the folder above, which takes no writes.
    fn has_read_only_cargo_workspace(&self) -> bool {
        self.workspace.ancestors().skip(1).any(|above| {
            let manifest = above.join("Cargo.toml");
            self.grants().grant_at(&manifest) == Some(&Grant::Read) && manifest.is_file()
        })
    }

    /// What the workspace needs of a larger project around it, and cannot read yet.
    pub fn enclosing(&self) -> Enclosing {
        Enclosing::find(self.grants())
    }

    /// The folders outside the workspace that hold the source of the project's dependencies.
    pub fn dependency_folders(&self, has_file: impl Fn(&str) -> bool) -> Vec<Utf8PathBuf> {
        caches::dependency_folders(self.grants(), has_file)
    }
}
