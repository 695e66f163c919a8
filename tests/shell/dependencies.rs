use serde_json::json;

use crate::assert_has;
use crate::support::Bench;

fn beside(bench: &Bench, name: &str) -> String {
    bench.root.join(name).to_str().unwrap().to_owned()
}

#[test]
fn results_have_paths_that_can_be_sent_back_and_fit_their_pages() {
    let bench = Bench::with(&[("../venv/.gitignore", "*\n")]);
    let names: Vec<_> = (10..70).map(|number| beside(&bench, &format!("venv/lib/m{number}.py"))).collect();
    names.iter().for_each(|name| drop(bench.put(name, "import os\n")));
    let venv = beside(&bench, "venv");
    let mut shell = bench.shell(&["--also-read", "../venv", "--max-output", "1024"]);
    let listed = shell.pages("list", json!({"path": venv, "glob": "*.py"}));
    let found = shell.pages("search", json!({"path": venv, "pattern": "import"}));
    assert!(listed.len() > 1 && listed.iter().chain(&found).all(|page| page.len() <= 1024));
    assert_eq!(listed.concat(), names.join("\n") + "\n");
    assert_eq!(found.concat(), names.join(":1:import os\n") + ":1:import os\n");
    assert_eq!(shell.output("search", json!({"path": names[0], "pattern": "os"})), "1:import os\n");
    assert_eq!(shell.output("read", json!({"path": names[0]})), "import os\n");
    assert_has(&shell.fails("not_found", "read", json!({"path": format!("{venv}/lib/x")})), &format!("on {venv}/lib"));
    assert_has(&shell.fails("path_escape", "read", json!({"path": "../venv/lib/m10.py"})), &venv);
    let schema = bench.run(&["schema", "--format", "anthropic", "--also-read", &venv], "").success();
    assert_has(&String::from_utf8_lossy(&schema.get_output().stdout), &venv);
}

#[test]
fn nothing_there_changes_and_no_way_leads_out() {
    let bench = Bench::with(&[("../deps/a.txt", "theirs\n"), ("a.txt", "theirs\n")]);
    bench.link("../deps/out", &bench.decoy);
    let file = beside(&bench, "deps/a.txt");
    let mut shell = bench.shell_with("[files]\nalso_read = ['deps']");
    for path in ["deps/out", "deps/../outside/decoy.txt", "deps-2/a.txt"] {
        shell.fails("path_escape", "read", json!({"path": beside(&bench, path)}));
    }
    shell.fails("path_escape", "write", json!({"path": file, "content": ""}));
    shell.fails("path_escape", "move", json!({"path": file, "to": "b.txt"}));
    shell.fails("path_escape", "delete", json!({"path": file}));
    // To have read the dependency's file is not to have read the workspace's file of that name.
    shell.ok("read", json!({"path": file}));
    assert_ne!(shell.call("write", json!({"path": "a.txt", "content": ""}))["kind"], "ok");
}

#[test]
fn a_folder_above_opens_nothing_that_is_hidden() {
    let files = ["private/a.txt", "../deps/.env", "../deps/key.pem", "../deps/plain.txt"].map(|name| (name, "needle"));
    let bench = Bench::with(&files);
    bench.link("../deps/back", bench.path("private/a.txt"));
    let mut shell = bench.shell_with("[files]\nalso_read = ['.']\nhide = ['/private', '*.pem']");
    shell.ok("write", json!({"path": "new.txt", "content": "needle"}));
    let found =
        shell.output("search", json!({"path": bench.root, "pattern": "needle", "files_only": true, "ignored": true}));
    assert_eq!(found, beside(&bench, "deps/plain.txt\n"));
    for path in ["ws/private/a.txt", "deps/../ws/private/a.txt", "deps/back", "deps/.env", "state/sessions"] {
        shell.fails("policy_denied", "read", json!({"path": beside(&bench, path)}));
    }
}

#[test]
fn a_folder_that_cannot_be_trusted_is_refused_at_the_start() {
    let bench = Bench::with(&[("../state/inner/a", "")]);
    bench.link("vendor", "../outside");
    for (folder, cause) in [("../missing", "exists"), ("vendor", "symlink"), ("../state/inner", "state folder")] {
        let run = bench.run(&["--also-read", folder], "").code(2);
        assert_has(&String::from_utf8_lossy(&run.get_output().stderr), cause);
    }
}
