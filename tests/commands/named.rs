//! What a `[commands.NAME]` table can say: words, a folder, a short answer and variables.

use serde_json::{Value, json};

use crate::kit::assert_shows;
use crate::mode;
use crate::support::{Bench, Shell, shown};

fn shell(bench: &Bench, config: &str) -> Shell {
    bench.shell(&["--config", &bench.config(config), "--sandbox", mode(), "--repeats", "none"])
}

#[test]
fn a_command_takes_only_the_words_that_its_table_allows() {
    let bench = Bench::new();
    let config = "[commands]\nbare = {argv = 'echo'}\nwords = {argv = 'echo', args = true}\n\
        flags = {argv = 'echo', flags = ['--fix']}\ntest = {argv = 'echo', flags = ['-x']}";
    let mut shell = shell(&bench, config);
    for (command, word, is_taken) in [
        ("bare", "a", false),
        ("words", "a b", true),
        ("words", "--fix", false),
        ("words", " --fix", false),
        ("words", "@file", false),
        ("flags", "--fix", true),
        ("flags", "--fix=all", false),
        ("flags", "a", false),
    ] {
        let event = shell.call("run", json!({"command": command, "args": [word]}));
        assert_eq!(event["code"], if is_taken { Value::Null } else { json!("invalid_arguments") }, "{event}");
        assert_shows(&shown(&event), &[word]);
    }
    assert_shows(&shell.output("test", json!({"select": ["-x", "name"]})), &["-x name"]);
    assert_shows(&shell.fails("invalid_arguments", "test", json!({"select": ["-s"]})), &["options: -x"]);
}

#[test]
fn a_model_is_told_what_each_command_takes() {
    let bench = Bench::new();
    let run_tool = |config: &str| {
        let printed = bench.run(&["schema", "--format", "anthropic", "--config", &bench.config(config)], "").success();
        let tools: Vec<Value> = serde_json::from_slice(&printed.get_output().stdout).unwrap();
        tools.into_iter().find(|tool| tool["name"] == "run").unwrap()
    };
    assert!(run_tool("commands.a.argv = 'true'")["input_schema"]["properties"]["args"].is_null());
    let tool = run_tool("commands.a = {argv = 'true', args = true, flags = ['-n'], description = 'Tidy up'}");
    assert_shows(tool["description"].as_str().unwrap(), &["a [WORDS] [-n]: Tidy up"]);
    assert_eq!(tool["input_schema"]["properties"]["args"]["type"], "array");
}

#[test]
fn paths_go_in_and_come_out_as_seen_from_the_root() {
    let bench = Bench::with(&[("api/src/a.c", "inside\n"), ("api/b.c", ""), ("api/-n", "dash\n"), ("lib/c.h", "up\n")]);
    let printed = "b.c:3:1: error, ../lib/c.h(7) src/a.c b.c gone.c:1 src/a.c::name";
    let config = format!(
        "[commands]\ncat = {{argv = 'cat', args = true, cwd = './api/'}}\nsay = {{argv = ['echo', '{printed}'], cwd = 'api'}}\n\
        lost = {{argv = 'true', cwd = 'gone'}}\nout = {{argv = 'true', cwd = 'out'}}"
    );
    bench.link("out", bench.root.join("outside"));
    let mut shell = shell(&bench, &config);
    let args = ["api/src/a.c", "src/a.c", "lib/c.h", "api/-n"];
    assert_shows(&shell.output("run", json!({"command": "cat", "args": args})), &["inside\ninside\nup\ndash"]);
    let said = shell.output("run", json!({"command": "say"}));
    assert_shows(&said, &["api/b.c:3:1: error, lib/c.h(7) api/src/a.c b.c gone.c:1 src/a.c::name"]);
    assert_shows(&shell.fails("no_command", "run", json!({"command": "lost"})), &["gone", "`cwd`"]);
    shell.fails("path_escape", "run", json!({"command": "out"}));
}

#[test]
fn a_quiet_command_is_short_only_when_it_succeeds() {
    let bench = Bench::new();
    let mut shell = shell(&bench, "commands.b = {argv = ['sh', '-c', 'seq 100; exit $0'], args = true, quiet = true}");
    let event = shell.ok("run", json!({"command": "b", "args": ["0"]}));
    assert_eq!(event["output"], "exit status 0\n98\n99\n100\n");
    assert_shows(&shown(&event), &[event["data"]["log"].as_str().unwrap()]);
    assert_shows(&shell.output("run", json!({"command": "b", "args": ["1"]})), &["\n50\n"]);
}

#[test]
fn a_commands_own_variables_beat_the_common_ones() {
    let bench = Bench::new();
    let config = "[sandbox]\nenv = {A = 'all', B = 'all', C = 'all'}\npass_env = ['D']\n\
        [commands.say]\nargv = ['sh', '-c', 'echo $A $B $C $D']\nenv = {B = 'own'}\npass_env = ['C']";
    let mut command = bench.command(&["--config", &bench.config(config), "--sandbox", mode()]);
    command.envs([("C", "passed"), ("D", "common")]);
    assert_shows(&Shell::spawn(command).output("run", json!({"command": "say"})), &["all own passed common"]);
}

#[test]
fn a_table_that_cannot_work_is_refused_at_the_start() {
    let bench = Bench::new();
    for (config, cause) in [
        ("commands.a = {argv = 'x', needs = ['b']}", "no [commands.b]"),
        ("[commands]\na = {argv = 'x', needs = ['b']}\nb = {argv = 'x', needs = ['a']}", "a -> b -> a"),
        ("commands.a = {argv = 'x', cwd = '../up'}", "folder of the workspace"),
        ("commands.a = {argv = 'x', flags = ['word']}", "not an option"),
        ("commands.a = {argv = 'x', network = ['https://a.test']}", "not a URL"),
        ("sandbox.env = {'A=B' = 'c'}", "cannot name a variable"),
        ("exec.programs = ['git log']", "no arguments"),
    ] {
        let refused = bench.run(&["--config", &bench.config(config)], "").code(2);
        assert_shows(&String::from_utf8_lossy(&refused.get_output().stderr), &[cause]);
    }
}
