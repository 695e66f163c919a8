//! `doctor` names the commands that can both read secrets and reach the network.

use serde_json::json;

use crate::kit::{assert_shows, doctor, has_mode};
use crate::support::Bench;

#[test]
fn only_a_command_with_both_is_named_and_no_value_is_shown() {
    if !has_mode("namespaces") {
        return;
    }
    let commands = "[commands]\noffline = { argv = ['true'], pass_env = ['DEPLOY_TOKEN'] }\n\
        online = { argv = ['true'], network = true }\n\
        listed = { argv = ['true'], network = ['example.org'], pass_env = ['DEPLOY_TOKEN', 'KEYBOARD'] }\n";
    let bench = Bench::with(&[(".env", "A=1"), (".env.test", "A=2")]);
    let command = |config: &str, options: &[&str]| {
        let mut command = bench.command(&[&["doctor", "--config", &bench.config(config)], options].concat());
        command.envs([("DEPLOY_TOKEN", "decoy"), ("KEYBOARD", "us")]);
        command
    };
    let report = doctor(command(commands, &["--json"]));
    assert_eq!(report["exposures"], json!([{"command": "listed", "secrets": ["$DEPLOY_TOKEN"]}]));
    assert!(!report.to_string().contains("decoy"));

    let shown = command(&format!("[sandbox]\nshow = ['.env.test']\n{commands}"), &[]).output().unwrap().stdout;
    assert_shows(&String::from_utf8(shown).unwrap(), &["online: .env.test\n", "listed: $DEPLOY_TOKEN, .env.test\n"]);
    let unconfined = doctor(command(commands, &["--json", "--sandbox", "none"]));
    assert_shows(&unconfined["exposures"].to_string(), &["offline", "all of your files", "\".env\""]);
}
