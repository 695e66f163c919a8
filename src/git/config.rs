//! The few keys of a repository's config that git needs to read it rightly. None of them names a program or a file.

const KEYS: &[&str] = &[
    "core.repositoryformatversion",
    "extensions.objectformat",
    "extensions.refstorage",
    "core.filemode",
    "core.symlinks",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.autocrlf",
    "core.eol",
    "core.sparsecheckout",
];
/// Keys such as `branch.main.remote`, which say what a branch's upstream is.
const KEYS_WITH_NAME: &[(&str, &str)] = &[("branch", "remote"), ("branch", "merge"), ("remote", "fetch")];
/// Without the last, `git diff` would write the index.
const OURS: &str = "[core]\nquotepath = false\nsafecrlf = false\n[diff]\nautorefreshindex = false\n";

/// A config file with only those keys, from what `git config --list --null` printed.
pub fn harmless_part(listed: &str) -> String {
    listed.split('\0').filter_map(harmless_entry).collect::<String>() + OURS
}

fn harmless_entry(entry: &str) -> Option<String> {
    let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
    let (section, rest) = key.split_once('.')?;
    match rest.rsplit_once('.') {
        None => KEYS.contains(&key).then(|| format!("[{section}]\n{rest} = {}\n", quoted(value))),
        Some((name, last)) => KEYS_WITH_NAME
            .contains(&(section, last))
            .then(|| format!("[{section} {}]\n{last} = {}\n", quoted(name), quoted(value))),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_keys_are_kept_and_no_value_can_add_one() {
        let listed = "core.fsmonitor\nrun\0core.filemode\0include.path\nx\0filter.a.clean\nrun\0\
                      branch.v1.2.merge\nx\"\n[core]\npager = run\0";
        let kept = "[core]\nfilemode = \"true\"\n[branch \"v1.2\"]\nmerge = \"x\\\"\\n[core]\\npager = run\"\n";
        assert_eq!(harmless_part(listed), format!("{kept}{OURS}"));
    }
}
