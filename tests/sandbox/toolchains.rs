//! Toolchains are found and work, and finding them opens nothing else.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::kit::*;
use crate::support::{Bench, Shell, has_program};

fn passed(count: usize) -> Value {
    json!({"passed": count, "failed": 0, "skipped": 0})
}

#[track_caller]
fn assert_passes(shell: &mut Shell, count: usize) {
    let event = shell.ok("test", json!({}));
    assert_eq!(event["data"]["counts"], passed(count), "{event}");
}

/// A shell whose HOME is `home` in the bench, with `folders` of it first on PATH.
fn with_home(bench: &Bench, folders: &[&str], options: &[&str]) -> Shell {
    let home = bench.root.join("home");
    let ours: String = folders.iter().map(|folder| format!("{}:", home.join(folder).display())).collect();
    let mut command = bench.command(options);
    command.env_clear().env("HOME", home).env("PATH", ours + "/usr/local/bin:/usr/bin:/bin");
    Shell::spawn(command)
}

#[test]
fn home_shows_toolchains_and_no_secrets() {
    let shown = [".cargo/registry/cache/a", ".cargo/bin/a", ".rustup/a", ".local/bin/a", "sdk/lib/a"];
    let unseen =
        [".cargo/credentials.toml", ".cargo/config.toml", ".ssh/key", ".local/share/a", ".docker/config.json", "notes"];
    for mode in confined_modes() {
        let bench = Bench::new();
        let names = || shown.iter().chain(&unseen);
        for name in names().chain(&["bin/a", "lib/a", ".docker/bin/a", "sdk/bin/a", ".cargo/lib/a"]) {
            bench.put(&format!("../home/{name}"), "token = 'decoy'");
        }
        let code: Vec<String> = names().map(|name| format!("open(root + '/home/{name}').read()")).collect();
        let mut attempts: Vec<(&str, &str)> = names().copied().zip(code.iter().map(String::as_str)).collect();
        attempts.push(("write", "append(root + '/home/.rustup/a')"));
        attempts.push(("poison", "append(root + '/home/.cargo/registry/cache/a'); need(False)"));
        put_attempts(&bench, &attempts);
        let before = crate::support::tree(&bench.root.join("home"));
        let path = [".", "..", "bin", ".local/bin", ".cargo/bin", ".docker/bin", "sdk/bin"];
        let mut shell = with_home(&bench, &path, &[&ATTEMPTS[..], &["--sandbox", mode]].concat());
        assert_eq!(worked(&mut shell), shown.join(" "), "{mode}");
        assert_eq!(crate::support::tree(&bench.root.join("home")), before);
    }
}

#[test]
fn a_program_is_followed_through_links_and_its_interpreter() {
    for mode in confined_modes() {
        let bench = Bench::with(&[("../home/tool/data", "found it")]);
        bench.link("../home/.local/bin/tool", "../../tool/bin/tool");
        bench.link("../home/lang/bin/lang", "/bin/sh");
        let home = bench.root.join("home").display().to_string();
        put_program(&bench, "../home/tool/bin/tool", &format!("#!{home}/lang/bin/lang\ncat {home}/tool/data\n"));
        let mut shell = with_home(&bench, &[".local/bin"], &["--test", "tool", "--sandbox", mode]);
        assert_shows(&shell.output("test", json!({})), &["found it"]);
    }
}

#[test]
fn nothing_in_the_workspace_can_make_an_outside_folder_readable() {
    for mode in confined_modes() {
        let bench =
            Bench::with(&[("../outside/lib/a", ""), ("../outside/HEAD", ""), ("../outside/gitdir", "/elsewhere/.git")]);
        let outside = bench.root.join("outside");
        put_program(&bench, "../outside/bin/python", "#!/bin/sh\n");
        put_program(&bench, "script", &format!("#!{}/bin/python\n", outside.display()));
        bench.put(".venv/pyvenv.cfg", format!("home = {}/bin\n", outside.display()));
        bench.link(".venv/bin/python", outside.join("bin/python"));
        bench.link("tools", outside.join("bin"));
        bench.put(".git", format!("gitdir: {}\n", outside.display()));
        put_attempts(&bench, &[("read", "open(decoy).read()")]);
        let config = bench.config("[commands.a]\nargv = ['./script']\n[commands.b]\nargv = ['.venv/bin/python']");
        let options = [&ATTEMPTS[..], &["--sandbox", mode, "--config", &config]].concat();
        assert_eq!(worked(&mut with_home(&bench, &["../ws/tools", "../ws/.venv/bin"], &options)), "", "{mode}");
    }
}

#[test]
fn a_venvs_base_is_shown_only_as_named_at_the_start() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[("../python/bin/python3", ""), ("../python/lib/python3.13/os.py", "")]);
    put_attempts(&bench, &[("base", "os.stat(root + '/python/lib/python3.13/os.py')")]);
    let mut shell = bench.shell(&ATTEMPTS);
    shell.ok(
        "write",
        json!({"path": ".venv/pyvenv.cfg", "content": format!("home = {}/python/bin", bench.root.display())}),
    );
    assert_eq!(worked(&mut shell), "");
    assert_eq!(worked(&mut bench.shell(&ATTEMPTS)), "base");
}

#[test]
fn git_works_in_a_worktree() {
    for mode in confined_modes().filter(|_| has_program("git")) {
        let bench = Bench::with(&[("../main/private", "")]);
        let git = |words: &[&str]| {
            let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
            succeed(Command::new("git").args(identity).args(words).current_dir(bench.root.join("main")))
        };
        git(&["init", "-q"]);
        git(&["commit", "-qm", "first", "--allow-empty"]);
        git(&["worktree", "add", "-q", "../ws"]);
        let log = ("log", "need(b'first' in subprocess.run(['git', 'log'], capture_output=True).stdout)");
        put_attempts(
            &bench,
            &[log, ("other", "open(root + '/main/private')"), ("config", "append(root + '/main/.git/config')")],
        );
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), "log", "{mode}");
    }
}

#[test]
fn git_works_for_an_ordinary_user() {
    for mode in confined_modes().filter(|_| has_program("git")) {
        let bench = Bench::new();
        let mut shell = Shell::spawn(as_ordinary_user(&bench, &["--test", "git init -q new", "--sandbox", mode]));
        assert_shows(&shell.output("test", json!({})), &["passed"]);
    }
}

#[test]
fn a_workspace_named_through_a_symlink_keeps_that_name() {
    let bench = Bench::new();
    put_program(&bench, "check", "#!/bin/sh\necho ran\n");
    bench.link("../alias", "ws");
    let test = bench.root.join("alias/check").display().to_string();
    for mode in confined_modes() {
        assert_shows(&bench.shell(&["--test", &test, "--sandbox", mode]).output("test", json!({})), &["\nran"]);
    }
}

#[test]
fn python_keeps_its_version_and_its_standard_library_works() {
    let script = "import asyncio, getpass, multiprocessing, os, socket, ssl, sys\nif __name__ == '__main__':\n    \
        for method in multiprocessing.get_all_start_methods():\n        \
        with multiprocessing.get_context(method).Pool(2) as pool: assert pool.map(abs, [-1]) == [1]\n    \
        asyncio.run(asyncio.sleep(0)); os.openpty(); getpass.getuser(); ssl.create_default_context()\n    \
        open('/dev/stdout', 'w').write(sys.version + ' done')";
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[("t.py", script)]);
    let outside = succeed(Command::new("python3").arg("t.py").current_dir(&bench.workspace));
    assert_shows(&bench.shell(&["--test", "python3 t.py"]).output("test", json!({})), &[&outside]);
    assert_shows(
        &Shell::spawn(as_ordinary_user(&bench, &["--test", "python3 t.py"])).output("test", json!({})),
        &[" done"],
    );
}

#[test]
fn pytest_runs_from_a_venv() {
    let python = "/usr/bin/python3";
    let has_pytest = Command::new(python).args(["-c", "import pytest"]).output().is_ok_and(|it| it.status.success());
    for mode in confined_modes().filter(|_| needs(has_pytest, "/usr/bin/python3 has no pytest")) {
        let test = "import sys\ndef test_venv(tmp_path): assert sys.prefix.endswith('.venv')\n";
        let bench = Bench::with(&[("tests/test_a.py", test)]);
        succeed(
            Command::new(python)
                .args(["-m", "venv", "--without-pip", "--system-site-packages"])
                .arg(bench.path(".venv")),
        );
        let before = bench.tree();
        assert_passes(&mut bench.shell(&["--sandbox", mode, "--read-only"]), 1);
        assert_eq!(bench.tree(), before);
        assert_passes(&mut Shell::spawn(as_ordinary_user(&bench, &["--sandbox", mode, "--write", "src/**"])), 1);
    }
}

#[test]
fn cargo_builds_with_a_registry_dependency() {
    // Our own build has put this crate in the cache.
    let manifest = "[package]\nname = 't'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nstrsim = '0.11'\n";
    let code = "#[test]\nfn distance() { assert_eq!(strsim::levenshtein(\"a\", \"b\"), 1); }\n";
    for mode in confined_modes() {
        let bench = Bench::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
        let mut shell = bench.shell(&["--sandbox", mode, "--write", "src/**"]);
        assert_passes(&mut shell, 1);
        shell.ok("patch", json!({"path": "src/lib.rs", "old": "#[test]", "new": "#[test]\nfn other() {}\n#[test]"}));
        assert_passes(&mut shell, 2);
        fs::remove_dir_all(bench.path("target")).unwrap();
        let before = bench.tree();
        assert_passes(&mut bench.shell(&["--sandbox", mode, "--read-only"]), 2);
        assert_eq!(bench.tree(), before);
    }
}

#[test]
fn npm_runs_its_test_script() {
    for mode in confined_modes().filter(|_| has_program("npm")) {
        let test = "require('node:test')('adds', () => {})";
        let bench = Bench::with(&[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("a.test.js", test),
            ("b.test.js", test),
        ]);
        let mut shell = bench.shell(&["--sandbox", mode]);
        assert_passes(&mut shell, 2);
        assert_eq!(shell.ok("test", json!({"select": ["a.test.js"]}))["data"]["counts"], passed(1));
    }
}

#[test]
fn go_runs_and_takes_select() {
    if !has_mode("namespaces") || !has_program("go") {
        return;
    }
    let test =
        "package a\nimport \"testing\"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Error(\"no\") }\n";
    let bench = Bench::with(&[("go.mod", "module example.com/m\ngo 1.18\n"), ("a/a_test.go", test)]);
    let mut shell = bench.shell(&["--timeout", "170"]);
    let failure = &shell.ok("test", json!({}))["data"]["failures"][0];
    assert_eq!((&failure["path"], &failure["line"]), (&json!("a/a_test.go"), &json!(4)));
    assert_eq!(shell.ok("test", json!({"select": ["a", "TestA"]}))["data"]["counts"], passed(1));
    shell.close();
}

#[test]
fn package_managers_show_their_caches_and_no_settings() {
    let shown = ".cache/uv/a .cache/pypoetry/virtualenvs/a .cache/yarn/a .yarn/berry/cache/a .bun/install/cache/a \
        .local/share/pnpm/store/a .m2/repository/a .m2/wrapper/dists/a .gradle/caches/modules-2/a \
        .cache/ms-playwright/a maven/lib/a";
    let unseen = ".config/pypoetry/auth.toml .local/share/uv/credentials/a .yarnrc.yml .npmrc .bunfig.toml \
        .m2/settings.xml .gradle/gradle.properties .gradle/init.d/a .gradle/caches/8.0/scripts/a .gitconfig \
        .cache/other/a maven/conf/settings.xml";
    for mode in confined_modes() {
        let bench = Bench::new();
        let names: Vec<&str> = shown.split_whitespace().chain(unseen.split_whitespace()).collect();
        names.iter().for_each(|name| _ = bench.put(&format!("../home/{name}"), "decoy"));
        put_program(&bench, "../home/maven/bin/mvn", "#!/bin/sh\n");
        bench.link("../home/programs/mvn", "../maven/bin/mvn");
        let code: Vec<String> = names.iter().map(|name| format!("open(root + '/home/{name}').read()")).collect();
        let mut attempts: Vec<(&str, &str)> = names.iter().copied().zip(code.iter().map(String::as_str)).collect();
        attempts.push(("lock", "os.makedirs(os.environ.get('UV_CACHE_DIR', root + '/home/.cache/uv') + '/lock')"));
        attempts.push(("poison", "append(root + '/home/.cache/uv/a'); need(False)"));
        put_attempts(&bench, &attempts);
        let before = crate::support::tree(&bench.root.join("home"));
        let mut shell = with_home(&bench, &["programs"], &[&ATTEMPTS[..], &["--sandbox", mode]].concat());
        assert_eq!(worked(&mut shell), format!("{shown} lock"), "{mode}");
        assert_eq!(crate::support::tree(&bench.root.join("home")), before);
    }
}

#[test]
fn a_cache_that_was_moved_is_found() {
    for mode in confined_modes() {
        let bench = Bench::with(&[("../xdg/ms-playwright/a", ""), ("../xdg/other", ""), ("../yarn/cache/a", "")]);
        let attempts = [
            ("xdg", "open(os.environ['PLAYWRIGHT_BROWSERS_PATH'] + '/a')"),
            ("named", "open(os.environ['YARN_GLOBAL_FOLDER'] + '/cache/a')"),
            ("other", "open(root + '/xdg/other')"),
        ];
        put_attempts(&bench, &attempts);
        let mut command = bench.command(&[&ATTEMPTS[..], &["--sandbox", mode]].concat());
        command.env("XDG_CACHE_HOME", bench.root.join("xdg")).env("YARN_GLOBAL_FOLDER", bench.root.join("yarn"));
        command.env_remove("PLAYWRIGHT_BROWSERS_PATH");
        assert_eq!(worked(&mut Shell::spawn(command)), "xdg named", "{mode}");
    }
}

#[test]
fn git_gets_the_users_identity_and_a_tests_own_wins() {
    for mode in confined_modes().filter(|_| has_program("git")) {
        let config = "\u{feff}[User]\r\n\tName = \"A \\\"B\\\" C\" # decoy\r\n\temail = home@example.com\r\n\
            signingkey = decoy\r\n[includeIf \"gitdir:ws/\"]\r\npath = ~/work\r\n\
            [includeIf \"gitdir:/elsewhere/\"]\r\npath = other\r\n";
        let script = "git config -l; git init -q new; cd new; git var GIT_AUTHOR_IDENT; \
            git config user.name Own; git var GIT_AUTHOR_IDENT";
        let bench = Bench::with(&[
            ("../home/.gitconfig", config),
            ("../home/work", "[user] email = work@example.com"),
            ("../home/other", "[user] email = decoy@example.com"),
            ("script", script),
        ]);
        let output = with_home(&bench, &[], &["--test", "sh script", "--sandbox", mode]).output("test", json!({}));
        assert_shows(&output, &["A \"B\" C <work@example.com>", "Own <work@example.com>"]);
        assert!(!output.contains("decoy"), "{output}");
    }
}

#[test]
fn no_variable_of_ours_turns_colour_off() {
    for (term, passed) in [("xterm", true), ("dumb", false)] {
        let bench = Bench::new();
        let mut command = bench.command(&["--test", "env", "--sandbox", "none"]);
        command.env("TERM", term);
        let output = Shell::spawn(command).output("test", json!({}));
        assert_eq!((output.contains("TERM="), output.contains("COLOR")), (passed, false), "{output}");
    }
}

#[test]
fn a_command_that_downloads_can_still_write_a_cache() {
    for mode in confined_modes() {
        let bench = Bench::with(&[("../home/.cache/yarn/a", ""), ("../pnpm/store/a", "")]);
        put_program(
            &bench,
            "../pnpm/tool",
            "#!/bin/sh\nmkdir -p ${YARN_CACHE_FOLDER:-~/.cache/yarn}/b $PNPM_HOME/store/b\n",
        );
        let config = bench.config("[commands.test]\nargv = ['tool']\nnetwork = true");
        let mut command = bench.command(&["--config", &config, "--sandbox", mode]);
        let pnpm = bench.root.join("pnpm");
        command.env_clear().env("HOME", bench.root.join("home")).env("PNPM_HOME", &pnpm);
        command.env("PATH", format!("{}:/usr/bin:/bin", pnpm.display()));
        let event = Shell::spawn(command).ok("test", json!({}));
        assert_eq!(event["data"]["exit_code"], 0, "{mode}: {event}");
        assert!(!pnpm.join("store/b").exists() && !bench.root.join("home/.cache/yarn/b").exists());
    }
}
