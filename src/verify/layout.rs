//! What this project's own commands and settings mark as tests and set-up.

use std::collections::HashSet;

use super::differences::Differences;
use super::names::{extension, is_test, may_be_test_library, stem};
use super::site::{Premises, Version};
use crate::command::Invocation;
use crate::jail::FinalLink;
use crate::settings::globs::Globs;
use crate::settings::verify::VerifySettings;
use crate::text::{is_among, pattern};
use crate::types::change::Node;
use crate::types::path::RelPath;
use crate::verdict::TestList;

/// A file of these kinds that a command names is run, or steers the run. Any other may be the code under test.
const SCRIPTS: &str = "sh bash py js mjs cjs ts mts cts rb pl lua php ini toml cfg json yml yaml mk";
/// These only read the files that they are given, which are the code under test.
const LINTERS: &str = "flake8 pyflakes pycodestyle pylint ruff black isort mypy pyright eslint jshint standard \
    semistandard xo prettier biome oxlint shellcheck rubocop";
/// Words that may stand before a program's name.
const LAUNCHERS: &str = "sh bash -c npx python python3 $(PYTHON) -m uv uvx poetry run";
/// These may name plugins and set-up files.
const RUNNER_SETTINGS: &str = "conftest.py tests/conftest.py test/conftest.py pytest.ini pyproject.toml setup.cfg \
    tox.ini package.json jest.config.js jest.config.cjs jest.config.mjs jest.config.ts jest.config.json \
    vitest.config.js vitest.config.mjs vitest.config.ts vitest.config.mts vite.config.js vite.config.ts \
    .mocharc.js .mocharc.cjs .mocharc.json .mocharc.yml .mocharc.yaml bunfig.toml";

pub struct Layout {
    /// `[verify] tests`, and the names that the runner is told to take for tests.
    extra: Option<Globs>,
    /// `[verify] source`.
    source: Option<Globs>,
    /// The modules that the tests being graded are about: `testing` for those in `test_testing.py`.
    pub(super) subjects: HashSet<String>,
    /// Scripts, plugins and settings that the commands lead to, and where the tests' symlinks lead.
    named: HashSet<RelPath>,
    /// Where Python looks for a module before it looks among the installed ones.
    pub(super) import_roots: Vec<RelPath>,
    pub(super) reports: Vec<RelPath>,
    /// The files in which the runner found the starting tests.
    pub(super) holders: HashSet<RelPath>,
    /// The modules whose docstrings may have held some. `None` if any may, since not all tests were named.
    documented: Option<HashSet<RelPath>>,
    cwd: RelPath,
}

impl Layout {
    /// `commands` ends with the test command, after those that it needs.
    pub fn new(
        premises: &Premises,
        differences: &Differences,
        commands: &[&Invocation],
        VerifySettings { tests: extra, source, .. }: &VerifySettings,
        reports: Vec<RelPath>,
    ) -> Self {
        let cwd = commands.last().map(|test| test.settings().cwd.clone()).unwrap_or_default();
        let mut reader = ScriptReader { premises, differences, named: HashSet::new(), globs: extra.to_vec() };
        let mut import_roots = vec![RelPath::root()];
        for command in commands {
            let (folder, env) = (&command.settings().cwd, &command.settings().env);
            reader.follow(folder, &command.argv().join(" "));
            reader.follow(folder, &Vec::from_iter(env.values().map(String::as_str)).join(" "));
            let given = command.argv().iter().flat_map(|word| pattern!(r"PYTHONPATH=(\S+)").captures(word));
            let lists = given.map(|found| found[1].to_owned()).chain(env.get("PYTHONPATH").cloned());
            for list in lists.chain([".:src:lib".to_owned()]) {
                import_roots.extend(list.split(':').filter_map(|root| below(premises, folder, root)));
            }
        }
        RUNNER_SETTINGS.split_whitespace().for_each(|name| reader.follow_settings(&cwd, name));
        // `from src import x` finds nothing in the place of Python's own `x`.
        import_roots.retain(|root| *root == cwd || !was_package(premises, differences, root));
        reader.follow_documentation(&cwd);
        let targets = differences.test_links.iter().map(|link| premises.jail.resolve(link.as_str(), FinalLink::Follow));
        let targets = targets.flatten().map(|found| found.path).filter(|path| !path.is_root());
        // Only a part of a manifest is set-up.
        let is_manifest = |path: &RelPath| matches!(path.name(), "package.json" | "pyproject.toml" | "Cargo.toml");
        let named = reader.named.into_iter().filter(|path| !is_manifest(path)).chain(targets).collect();
        Self {
            extra: Globs::new(&reader.globs).or_else(|_| Globs::new(extra)).ok(),
            source: Globs::new(source).ok(),
            subjects: HashSet::new(),
            named,
            import_roots,
            reports,
            holders: HashSet::new(),
            documented: Some(HashSet::new()),
            cwd,
        }
    }

    /// Most runners put a test's file or module in its name.
    pub fn learn(&mut self, premises: &Premises, differences: &Differences, starting: &TestList) {
        let (mut spellings, mut modules) = (HashSet::new(), HashSet::new());
        for test in &starting.tests {
            let first = test.name.split([' ', '[']).next().unwrap_or_default();
            spellings.insert(first.split("::").next().unwrap_or_default().to_owned());
            spellings.insert(test.scope.clone());
            // unittest: `module.Class.test`, bare or in brackets.
            for dotted in pattern!(r"^(\w+(?:\.\w+)+)|\((\w+(?:\.\w+)+)\)").captures_iter(&test.name) {
                let path = dotted.get(1).or(dotted.get(2)).map_or("", |it| it.as_str()).replace('.', "/");
                spellings.extend(path.match_indices('/').map(|(end, _)| format!("{}.py", &path[..end])));
                // A doctest is named after what it documents.
                if !path.rsplit('/').next().is_some_and(|name| name.starts_with("test")) {
                    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
                    modules.extend(ends.map(|end| path[..end].to_owned()));
                }
            }
        }
        self.holders = spellings.iter().filter_map(|spelled| below(premises, &self.cwd, spelled)).collect();

        let files = modules.iter().flat_map(|module| [format!("{module}.py"), format!("{module}/__init__.py")]);
        let files = files.flat_map(|file| self.import_roots.iter().map(move |root| below(premises, root, &file)));
        let is_whole = starting.is_complete && !starting.tests.iter().any(|test| test.is_suite);
        self.documented = is_whole.then(|| files.flatten().collect());

        // pytest looks first in the folder of a test that is in no package.
        let folders = self.holders.iter().filter(|path| extension(path.name()) == "py").filter_map(RelPath::parent);
        for folder in folders {
            if !self.import_roots.contains(&folder) && !was_package(premises, differences, &folder) {
                self.import_roots.push(folder);
            }
        }
    }

    pub(super) fn may_have_doctests(&self, path: &RelPath) -> bool {
        self.documented.as_ref().is_none_or(|modules| modules.contains(path))
    }

    /// Whether it has a test's name, and nothing says that it is source all the same.
    pub(super) fn is_test_by_name(&self, path: &RelPath) -> bool {
        let is_listed = || self.source.as_ref().is_some_and(|globs| globs.covering(path, false).is_some());
        // In a folder of tests, `utils.py` is as likely to be a helper of `test_utils.py` as its subject.
        let is_apart = || !path.folders_above().any(|folder| !folder.is_root() && is_test(&folder));
        let is_subject = || self.subjects.contains(stem(path.name())) && may_be_test_library(path) && is_apart();
        is_test(path) && !is_listed() && !is_subject()
    }

    pub(super) fn marks(&self, path: &RelPath) -> bool {
        self.extra.as_ref().is_some_and(|globs| globs.covering(path, false).is_some())
            || self.named.contains(path)
            || path.folders_above().any(|folder| self.named.contains(&folder))
    }
}

struct ScriptReader<'a> {
    premises: &'a Premises<'a>,
    differences: &'a Differences,
    named: HashSet<RelPath>,
    globs: Vec<String>,
}

impl ScriptReader<'_> {
    /// Notes the scripts that a command line names, and those that shell scripts among them name in turn.
    fn follow(&mut self, folder: &RelPath, line: &str) {
        line.split([';', '&', '|', '\n']).for_each(|command| self.follow_command(folder, command));
    }

    fn follow_command(&mut self, folder: &RelPath, command: &str) {
        let words = command.split(|c: char| c.is_whitespace() || c == '=').filter(|word| !word.is_empty());
        let words: Vec<&str> = words.map(|word| word.trim_matches(['"', '\'', '@'])).collect();
        let mut names = words.iter().map(|word| word.rsplit('/').next().unwrap_or(word)).enumerate();
        let linter = names.find(|(_, name)| !is_among(LAUNCHERS, name)).filter(|(_, name)| is_among(LINTERS, name));
        // The source that a linter reads is under test. The linter itself and its settings are set-up.
        let is_linted = |at: usize| {
            linter.is_some_and(|(program, _)| at > program)
                && !is_among("ini toml cfg json yml yaml", extension(words[at]))
                && !pattern!(r"^-(?:c|-.*(?:config|rc|rule|plugin).*)$").is_match(words[at - 1])
        };
        // pytest will say which of the modules that it is given hold tests.
        let takes_source = words.contains(&"--doctest-modules");
        for (at, &word) in words.iter().enumerate().filter(|(at, _)| !is_linted(*at)) {
            if at > 0 && matches!(words[at - 1], "-m" | "-p") {
                self.note_module(folder, word);
            }
            match word.rsplit('/').next().unwrap_or(word) {
                "make" => ["Makefile", "makefile", "GNUmakefile"].iter().for_each(|name| self.note(folder, name)),
                "npm" | "pnpm" | "yarn" | "bun" => self.note(folder, "package.json"),
                name if name.contains('*') => self.note_glob(name),
                name if takes_source && extension(name) == "py" && at > 1 => {}
                name if is_among(SCRIPTS, extension(name)) => self.note(folder, word),
                name if !name.contains('.') => {
                    let text = below(self.premises, folder, word).map(|path| self.starting_text(&path));
                    let follows_shell = at > 0 && matches!(words[at - 1], "sh" | "bash");
                    if follows_shell || text.is_some_and(|text| text.starts_with("#!")) {
                        self.note(folder, word);
                    }
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, folder: &RelPath, word: &str) {
        let Some(path) = below(self.premises, folder, word).filter(|path| self.named.insert(path.clone())) else {
            return;
        };
        let text = self.starting_text(&path);
        if path.name() == "package.json" {
            let package: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            let scripts = package["scripts"].as_object().into_iter().flatten();
            for (_, line) in scripts.filter(|(name, _)| name.contains("test")) {
                self.follow(folder, line.as_str().unwrap_or_default());
            }
        } else if matches!(extension(path.name()), "" | "sh" | "bash" | "mk") {
            self.follow(folder, &text);
        }
    }

    /// One that takes every file of a language says nothing of which are tests.
    fn note_glob(&mut self, glob: &str) {
        if pattern!(r"^[\w.*-]+$").is_match(glob) && !pattern!(r"^\*+(?:\.[\w*]+)?$").is_match(glob) {
            self.globs.push(glob.to_owned());
        }
    }

    fn note_module(&mut self, folder: &RelPath, module: &str) {
        let path = module.replace('.', "/");
        for spelled in [format!("{path}.py"), format!("src/{path}.py"), format!("{path}/__main__.py")] {
            self.note(folder, &spelled);
        }
    }

    fn follow_settings(&mut self, folder: &RelPath, name: &str) {
        let Some(path) = below(self.premises, folder, name) else { return };
        let text = self.starting_text(&path);
        // In package.json, `require` is also a condition of `exports`.
        let text = if name == "package.json" { runner_sections(&text) } else { text };
        for found in pattern!(r"python_files\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)").captures_iter(&text) {
            pattern!(r"[\w.*-]+").find_iter(&found[1]).for_each(|glob| self.note_glob(glob.as_str()));
        }
        let keys = pattern!(
            r#"(?:pytest_plugins|setupFiles\w*|globalSetup|testEnvironment|reporters?|require|preload)["']?\s*[:=]\s*([\[(][^\])]*|\S+)|\s-p\s*(\S+)"#
        );
        for found in keys.captures_iter(&text) {
            let value = found.get(1).or(found.get(2)).map_or("", |it| it.as_str()).replace("<rootDir>", ".");
            for word in pattern!(r"[\w./-]+").find_iter(&value).map(|word| word.as_str()) {
                self.note_module(folder, word);
                let files = ["", ".js", ".ts"].map(|end| format!("{word}{end}"));
                files.iter().filter(|it| is_among(SCRIPTS, extension(it))).for_each(|it| self.note(folder, it));
            }
        }
    }

    /// Cargo runs the examples in a file that a crate takes as its documentation.
    fn follow_documentation(&mut self, folder: &RelPath) {
        let text = below(self.premises, folder, "src/lib.rs").map(|path| self.starting_text(&path)).unwrap_or_default();
        for found in pattern!(r#"doc\s*=\s*include_str!\(\s*"([^"]+)""#).captures_iter(&text) {
            self.note(folder, &format!("src/{}", &found[1]));
        }
    }

    fn starting_text(&self, path: &RelPath) -> String {
        let version = match self.differences.changed.get(path) {
            Some(Some(node)) => Version::stored(self.premises.store, node),
            _ => Version::at(self.premises.jail, path),
        };
        version.map(|it| it.text()).unwrap_or_default()
    }
}

fn was_package(premises: &Premises, differences: &Differences, folder: &RelPath) -> bool {
    let marker = folder.join("__init__.py");
    differences.changed.get(&marker) != Some(&Some(Node::Absent)) && matches!(premises.jail.stat(&marker), Ok(Some(_)))
}

fn runner_sections(package: &str) -> String {
    let package: serde_json::Value = serde_json::from_str(package).unwrap_or_default();
    format!("{} {}", package["jest"], package["mocha"])
}

/// The path in the workspace that `spelled` means to a command in `folder`. It need not exist.
fn below(premises: &Premises, folder: &RelPath, spelled: &str) -> Option<RelPath> {
    let whole = if spelled.starts_with('/') { spelled.to_owned() } else { format!("./{}/{spelled}", folder.as_str()) };
    premises.jail.resolve(&whole, FinalLink::Keep).ok().map(|found| found.path)
}
