//! The evidence for Cargo, Go, Maven, Gradle, CMake and Make.

use super::project::{Clue, TestTool, words};
use crate::command::project_files::{ProjectFiles, is_on_path};
use crate::text::pattern;

pub fn cargo(files: &ProjectFiles) -> Option<Clue> {
    files.first_of(&["Cargo.toml"])?;
    let manifest = files.text("Cargo.toml").and_then(|text| text.parse::<toml::Table>().ok());
    Some(if manifest.is_some_and(|manifest| leaves_out_members(&manifest)) {
        (TestTool::fixed("cargo test --no-fail-fast --workspace"), "Cargo.toml and its [workspace]".to_owned())
    } else {
        (TestTool::fixed("cargo test --no-fail-fast"), "Cargo.toml".to_owned())
    })
}

/// In a root that is a package too, Cargo tests that package alone, unless `default-members` says what to test.
fn leaves_out_members(manifest: &toml::Table) -> bool {
    let Some(workspace) = manifest.get("workspace").filter(|_| manifest.contains_key("package")) else { return false };
    let listed = workspace.get("members").and_then(toml::Value::as_array).is_some_and(|members| !members.is_empty());
    // A path dependency is a member without being listed.
    let tables = ["dependencies", "dev-dependencies", "build-dependencies"].into_iter();
    let tables = tables.filter_map(|name| manifest.get(name)).chain(workspace.get("dependencies"));
    let mut dependencies = tables.filter_map(toml::Value::as_table).flat_map(toml::Table::values);
    workspace.get("default-members").is_none() && (listed || dependencies.any(|it| it.get("path").is_some()))
}

pub fn go(files: &ProjectFiles) -> Option<Clue> {
    // Asked at every start, so no regex is compiled for a file that is absent.
    files.first_of(&["go.work", "go.mod"])?;
    // `./...` stops at the edge of a module.
    let work = files.text("go.work").unwrap_or_default();
    let used = pattern!(r#"(?m)^\s*(?:use\s+)?"?(\.(?:/[\w./-]*)?)"?\s*(?://.*)?$"#).captures_iter(&work);
    let packages: Vec<String> = used.map(|found| format!("{}/...", found[1].trim_end_matches('/'))).collect();
    if packages.iter().any(|packages| packages != "./...") {
        return Some((TestTool::fixed(&format!("go test -v {}", packages.join(" "))), "go.work".to_owned()));
    }
    files.first_of(&["go.mod"]).map(|name| (TestTool::fixed("go test -v ./..."), name.to_owned()))
}

pub fn maven(files: &ProjectFiles) -> Option<Clue> {
    let name = files.first_of(&["pom.xml"])?;
    // The wrapper may have to download Maven first.
    let program = if files.exists("mvnw") && !is_on_path("mvn") { "./mvnw" } else { "mvn" };
    let argv = words(&format!("{program} --batch-mode --fail-at-end test"));
    Some((TestTool::Fixed { argv, offline: Some("--offline".to_owned()) }, name.to_owned()))
}

pub fn gradle(files: &ProjectFiles) -> Option<Clue> {
    let name = files.first_of(&["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"])?;
    // A build is written for one version of Gradle, which its wrapper names.
    let wrapper_works = files.stat("gradlew").is_some_and(|stat| stat.mode & 0o111 != 0)
        && files.exists("gradle/wrapper/gradle-wrapper.jar");
    let has_only_wrapper = files.exists("gradlew") && !is_on_path("gradle");
    let program = if wrapper_works || has_only_wrapper { "./gradlew" } else { "gradle" };
    let argv = words(&format!("{program} --no-daemon --console=plain --continue test"));
    Some((TestTool::Fixed { argv, offline: Some("--offline".to_owned()) }, name.to_owned()))
}

pub fn cmake(files: &ProjectFiles) -> Option<Clue> {
    let text = files.text("CMakeLists.txt")?;
    let tests = pattern!(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\)|add_test\s*\()");
    if !tests.is_match(&text) {
        return None;
    }
    // A build folder that exists keeps its options. CMake refuses to change its generator.
    let configured = ["build", "_build", "cmake-build-debug"].into_iter().find_map(|folder| {
        let cache = files.text(&format!("{folder}/CMakeCache.txt"))?;
        let generator = cache.lines().find_map(|line| line.strip_prefix("CMAKE_GENERATOR:INTERNAL="))?;
        Some((folder, generator.to_owned()))
    });
    let (folder, generator) = configured.unwrap_or_else(|| {
        let has_only_ninja = !is_on_path("make") && is_on_path("ninja");
        ("build", if has_only_ninja { "Ninja" } else { "Unix Makefiles" }.to_owned())
    });
    // ctest alone would run the programs of the last build, whatever has been edited since.
    let mut argv = words(&format!("ctest --build-and-test . {folder} --build-noclean --build-generator"));
    argv.push(generator);
    argv.extend(words("--test-command ctest --output-on-failure"));
    Some((TestTool::Fixed { argv, offline: None }, "CMakeLists.txt, which enables testing".to_owned()))
}

pub fn make(files: &ProjectFiles) -> Option<Clue> {
    let name = files.first_of(&["GNUmakefile", "makefile", "Makefile"])?;
    let text = files.text(name)?;
    let rules = pattern!(r"(?m)^([^\s:=#][^:=#\n]*)::?(?:[^=:]|$)").captures_iter(&text);
    let targets: Vec<&str> =
        rules.filter_map(|rule| rule.get(1)).flat_map(|it| it.as_str().split_whitespace()).collect();
    let target = ["test", "check", "tests"].into_iter().find(|target| targets.contains(target))?;
    // Unless the target is phony, a file or folder of its name makes it "up to date", and nothing runs.
    let is_phony =
        text.lines().any(|line| line.starts_with(".PHONY") && line.split([' ', '\t', ':']).any(|it| it == target));
    let always = if files.is_folder(target) && !is_phony { "--always-make" } else { "" };
    Some((TestTool::fixed(&format!("make {always} {target}")), format!("the `{target}` target of {name}")))
}
