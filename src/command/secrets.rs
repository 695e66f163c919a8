//! Finds the files that look like secrets and that no rule hides.

use std::io::Read;

use crate::jail::{FileKind, Jail};
use crate::policy::{FileRules, is_git};
use crate::search::Tree;
use crate::types::path::RelPath;

const HEAD_BYTES: u64 = 16 * 1024;
/// What lies in these is someone else's, such as the test keys of a TLS library.
const DEPENDENCIES: [&str; 7] = ["node_modules", "site-packages", ".venv", "venv", "vendor", "target", ".tox"];
const NAMES: &str = ".envrc .netrc _netrc .pypirc .pgpass .git-credentials .htpasswd .dev.vars .vault-token \
    id_rsa id_dsa id_ecdsa id_ed25519 credentials credentials.json credentials.toml secrets.json secrets.toml \
    secrets.yaml secrets.yml kubeconfig";
const ENDINGS: [&str; 8] = ["p12", "pfx", "jks", "keystore", "ppk", "kdbx", "tfstate", "env"];
/// Settings that tools need, and that hold a credential only sometimes.
const SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml bunfig.toml pip.conf auth.toml auth.json gradle.properties \
    settings.xml .terraformrc terraform.tfvars";
const CREDENTIAL_WORDS: [&str; 6] = ["token", "password", "secret", "_auth", "authident", "apikey"];

pub fn find(jail: &Jail, rules: &FileRules, tree: &Tree) -> Vec<RelPath> {
    let mut found = Vec::new();
    tree.survey(&mut |entry| {
        let (path, is_folder) = (&entry.path, entry.kind == FileKind::Folder);
        if is_git(path.name()) || rules.hides_entry(path, is_folder) {
            return false;
        }
        if entry.kind == FileKind::File && looks_secret(&path.name().to_ascii_lowercase(), || head(jail, path)) {
            found.push(path.clone());
        }
        is_folder && !DEPENDENCIES.contains(&path.name())
    });
    found.sort();
    found
}

fn looks_secret(name: &str, text: impl Fn() -> String) -> bool {
    let is_in = |list: &str| list.split_whitespace().any(|listed| listed == name);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    if ["example", "sample", "template"].iter().any(|word| stem.contains(word)) {
        false
    } else if is_in(NAMES) || ENDINGS.contains(&ending) {
        true
    } else if is_in(SETTINGS) {
        text().lines().any(holds_credential)
    } else if matches!(ending, "pem" | "key") {
        let text = text();
        text.contains("PRIVATE KEY") || !text.contains("-----BEGIN")
    } else {
        let may_be_key = name.starts_with("id_") || name.contains("key") || name.contains("account");
        let is_data = matches!(ending, "" | "json" | "asc" | "txt");
        may_be_key && is_data && text().contains("PRIVATE KEY")
    }
}

/// A reference such as `${NPM_TOKEN}` is no credential.
fn holds_credential(line: &str) -> bool {
    let line = line.trim().to_ascii_lowercase();
    let has_login =
        line.split_once("://").and_then(|(_, rest)| rest.split('/').next()).is_some_and(|it| it.contains('@'));
    let has_word = CREDENTIAL_WORDS.iter().any(|word| line.contains(word));
    (has_login || has_word) && !line.starts_with(['#', ';']) && !line.contains("${") && !line.ends_with('=')
}

fn head(jail: &Jail, path: &RelPath) -> String {
    let mut bytes = Vec::new();
    let _ = jail.file(path).and_then(|(file, _)| file.take(HEAD_BYTES).read_to_end(&mut bytes));
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_judged_by_its_name_or_else_its_text() {
        for (name, text, is_secret) in [
            (".envrc", "", true),
            ("prod.env", "", true),
            ("example.env", "", false),
            (".npmrc", "//example.org/:_authToken=abc\r\n", true),
            (".npmrc", "registry=https://me:abc@example.org/", true),
            (".npmrc", "//example.org/:_authToken=${TOKEN}\n@a:registry=https://example.org/@a", false),
            ("server.pem", "-----BEGIN EC PRIVATE KEY-----", true),
            ("ca.pem", "-----BEGIN CERTIFICATE-----", false),
            ("master.key", "0f3a", true),
            ("deploy_key", "-----BEGIN OPENSSH PRIVATE KEY-----", true),
            ("id_rsa.pub", "ssh-rsa", false),
            ("keys.py", "'PRIVATE KEY'", false),
        ] {
            assert_eq!(looks_secret(name, || text.to_owned()), is_secret, "{name}: {text}");
        }
    }
}
