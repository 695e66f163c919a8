//! The lint, format and type commands that a project's own files ask for.

use crate::command::package::PackageJson;
use crate::command::project_files::ProjectFiles;

/// Each kind of check, with the names that scripts and make targets have for it.
const KINDS: [(&str, &[&str]); 3] = [
    ("lint", &["lint", "test:lint", "eslint"]),
    ("format", &["format", "fmt", "prettier"]),
    (
        "types",
        &["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "typing", "tsc", "mypy"],
    ),
];
const LOCKFILES: [(&str, &str); 4] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
const PYTHON_SETTINGS: [&str; 5] =
    ["pyproject.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml", "requirements-dev.txt"];
/// A kind, its command, and the start of the name of the tool's own settings file.
const PYTHON_TOOLS: [(&str, &str, &str); 6] = [
    ("lint", "ruff check", "ruff.toml"),
    ("lint", "flake8", "flake8"),
    ("format", "black .", "black"),
    ("format", "ruff format", "ruff.toml"),
    ("types", "mypy .", "mypy.ini"),
    ("types", "pyright", "pyrightconfig"),
];
const NODE_TOOLS: [(&str, &str, &str); 6] = [
    ("lint", "eslint .", "eslint"),
    ("lint", "biome lint", "biome.json"),
    ("format", "prettier --write .", "prettier"),
    ("format", "biome format --write", "biome.json"),
    ("types", "tsc --noEmit", "tsconfig.json"),
    ("format", "dprint fmt", "dprint.json"),
];

/// Each kind of check with its words, the likeliest first. The project's own scripts come before bare tools.
pub fn candidates(files: &ProjectFiles) -> Vec<(&'static str, Vec<String>)> {
    let mut lines = [scripts(files), make_targets(files), python_tools(files), node_tools(files)].concat();
    if files.exists("Cargo.toml") {
        let cargo =
            [("lint", "clippy --workspace --all-targets"), ("format", "fmt --all"), ("types", "check --workspace")];
        lines.extend(cargo.map(|(kind, words)| (kind, format!("cargo {words}"))));
    }
    if files.first_of(&[".golangci.yml", ".golangci.yaml", ".golangci.toml"]).is_some() {
        lines.push(("lint", "golangci-lint run".to_owned()));
    }
    if files.exists("go.mod") {
        lines.extend([("lint", "go vet ./...".to_owned()), ("format", "go fmt ./...".to_owned())]);
    }
    lines.into_iter().map(|(kind, line)| (kind, line.split(' ').map(str::to_owned).collect())).collect()
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.into_iter().map(|(kind, _)| kind)
}

fn named(start: &str, has: impl Fn(&str) -> bool) -> Vec<(&'static str, String)> {
    let line = |(kind, names): (_, &[&str])| Some((kind, format!("{start} {}", names.iter().find(|name| has(name))?)));
    KINDS.into_iter().filter_map(line).collect()
}

fn scripts(files: &ProjectFiles) -> Vec<(&'static str, String)> {
    let Some(package) = PackageJson::read(files) else { return Vec::new() };
    let declared = package.manager().map(|(name, _)| name).filter(|name| LOCKFILES.iter().any(|it| it.1 == *name));
    let locked = LOCKFILES.into_iter().find(|(file, _)| files.exists(file)).map(|(_, manager)| manager);
    named(&format!("{} run", declared.or(locked).unwrap_or("npm")), |name| package.script(name).is_some())
}

fn make_targets(files: &ProjectFiles) -> Vec<(&'static str, String)> {
    let text = files.first_of(&["GNUmakefile", "makefile", "Makefile"]).and_then(|name| files.text(name));
    let rules = text.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(':'));
    let targets: Vec<&str> =
        rules.filter(|(_, rest)| !rest.starts_with('=')).map(|(name, _)| name.trim_end()).collect();
    named("make", |name| targets.contains(&name))
}

fn has_settings_file(files: &ProjectFiles, start: &str) -> bool {
    files.entries("").iter().any(|(name, _)| name.trim_start_matches('.').starts_with(start))
}

fn python_tools(files: &ProjectFiles) -> Vec<(&'static str, String)> {
    let settings: String = PYTHON_SETTINGS.iter().filter_map(|name| files.text(name)).collect();
    let words: Vec<&str> = settings.split(|letter: char| !letter.is_alphanumeric()).collect();
    let mut lines = Vec::new();
    for (kind, line, own_file) in PYTHON_TOOLS {
        let program = line.split(' ').next().unwrap_or(line);
        let venv = [".venv", "venv"].into_iter().find(|venv| files.exists(&format!("{venv}/bin/{program}")));
        // `profile = "black"` sets up isort, and says nothing of the formatter.
        let is_named = words.contains(&program) && (program != "black" || settings.contains("[tool.black]"));
        if !is_named && !has_settings_file(files, own_file) && venv.is_none() {
            continue;
        }
        // With `files` set, mypy knows what to check.
        let line = if program == "mypy" && settings.contains("\nfiles = ") { program } else { line };
        let start = match venv {
            Some(venv) => format!("{venv}/bin/"),
            None if files.exists("poetry.lock") => "poetry run ".to_owned(),
            None => String::new(),
        };
        lines.push((kind, format!("{start}{line}")));
    }
    lines
}

fn node_tools(files: &ProjectFiles) -> Vec<(&'static str, String)> {
    let configured = NODE_TOOLS.into_iter().filter(|(_, _, own_file)| has_settings_file(files, own_file));
    let line = |(kind, line, _): (_, &str, _)| {
        let program = format!("node_modules/.bin/{}", line.split(' ').next()?);
        Some((kind, if files.exists(&program) { format!("node_modules/.bin/{line}") } else { line.to_owned() }))
    };
    configured.filter_map(line).collect()
}
