//! Turns the original's path into the copy's, in the text that tools wrote.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use regex::bytes::Regex;

use crate::text::percent_encoded;

/// Older kernels read no more of a script's first line.
const SHEBANG_BYTES: usize = 127;
/// How many of a file's paths are tried as other ways to the workspace.
const PATHS_RESOLVED: usize = 64;
/// The variables by which an activated environment is found.
const ACTIVATED: [&str; 3] = ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"];
static ABSOLUTE_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|^#!|['"= ])(/[^\s'":;]+)"#).expect("the pattern is valid"));

pub struct Relocation {
    /// Both are real, absolute paths.
    pub source: Utf8PathBuf,
    pub copy: Utf8PathBuf,
    spellings: Vec<Utf8PathBuf>,
}

impl Relocation {
    /// `spellings` are other paths that lead to `source`.
    pub fn new(source: Utf8PathBuf, copy: Utf8PathBuf, spellings: Vec<Utf8PathBuf>) -> Self {
        let tidy = |path: &Utf8PathBuf| path.components().collect();
        let spellings = spellings.iter().chain([&source]).map(tidy).collect();
        Self { source, copy, spellings }
    }

    /// `None` if `text` needs no change, or is no text.
    pub fn rewrite(&self, text: &[u8]) -> Option<Vec<u8>> {
        if text.contains(&0) {
            return None;
        }
        let mut swaps = Vec::new();
        for spelling in self.spellings.iter().cloned().chain(self.spellings_in(text)) {
            swaps.push((file_url(&spelling), file_url(&self.copy)));
            swaps.push((spelling.into_string(), self.copy.to_string()));
        }
        let rewritten = swapped(text, &swaps);
        (rewritten != text).then(|| with_working_shebang(rewritten, &self.copy))
    }

    /// A tool may have reached the workspace through a symlink, and written that path down.
    fn spellings_in(&self, text: &[u8]) -> Vec<Utf8PathBuf> {
        let paths = ABSOLUTE_PATH.captures_iter(text).filter_map(|found| str::from_utf8(found.get(1)?.as_bytes()).ok());
        let paths = paths.map(Utf8Path::new).filter(|path| !path.starts_with(&self.source)).take(PATHS_RESOLVED);
        let is_source = |path: &&Utf8Path| path.canonicalize_utf8().is_ok_and(|real| real == self.source);
        let spellings = paths.filter_map(|path| path.ancestors().filter(is_source).last());
        spellings.filter(|path| !path.starts_with("/proc")).map(|path| path.components().collect()).collect()
    }

    /// Commands get our `PATH`, so in the copy they would still start the original's programs.
    pub fn environment_warning(&self) -> Option<String> {
        let values = ACTIVATED.iter().filter_map(|name| std::env::var(name).ok().map(Utf8PathBuf::from));
        let mut folders = values.filter(|it| it.is_absolute()).filter_map(|it| it.canonicalize_utf8().ok());
        let active = folders.find(|it| it.starts_with(&self.source) && !it.starts_with(&self.copy))?;
        let own = self.copy.join(active.strip_prefix(&self.source).ok()?);
        Some(format!("{active} is activated, and runs the original's code. In the fork, use {own}."))
    }

    pub fn warning(&self, files_rewritten: usize) -> Option<String> {
        let odd = self.copy.as_str().chars().find(|&it| it.is_whitespace() || "'\"\\$`;:".contains(it))?;
        (files_rewritten > 0).then(|| {
            format!("The fork's path has {odd:?} in it, which a rewritten script or build file may not have quoted.")
        })
    }
}

/// One pass, since the copy's path may itself hold the original's.
fn swapped(text: &[u8], swaps: &[(String, String)]) -> Vec<u8> {
    let (mut result, mut done) = (Vec::with_capacity(text.len()), 0);
    for start in memchr::memchr2_iter(b'/', b'f', text) {
        let fits = |old: &String| {
            text[start..].strip_prefix(old.as_bytes()).is_some_and(|after| !after.first().is_some_and(is_name_byte))
        };
        if start >= done
            && let Some((old, new)) = swaps.iter().find(|(old, _)| fits(old))
            && can_start_path(&text[..start])
        {
            result.extend_from_slice(&text[done..start]);
            result.extend_from_slice(new.as_bytes());
            done = start + old.len();
        }
    }
    result.extend_from_slice(&text[done..]);
    result
}

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+~@%".contains(byte)
}

/// False if `/app` after this text would be the end of a longer path, such as `/usr/app` or `${HOME}/app`.
fn can_start_path(before: &[u8]) -> bool {
    let word_bytes = before.iter().rev().take_while(|&byte| is_name_byte(byte) || b"/})".contains(byte)).count();
    let word = &before[before.len() - word_bytes..];
    let is_option = word.starts_with(b"-") && !word.contains(&b'/');
    word.is_empty() || is_option || before.ends_with(b"file://")
}

fn file_url(path: &Utf8Path) -> String {
    format!("file://{}", percent_encoded(path.as_str()))
}

/// A first line can hold neither a space nor a long path. pip gets round that with lines that sh and Python both read.
fn with_working_shebang(script: Vec<u8>, copy: &Utf8Path) -> Vec<u8> {
    let line = script.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let inside = str::from_utf8(line).ok().and_then(|line| line.strip_prefix("#!")?.strip_prefix(copy.as_str()));
    let is_broken = line.len() > SHEBANG_BYTES || copy.as_str().contains(char::is_whitespace);
    let Some(inside) = inside.filter(|inside| is_broken && inside.contains("python")) else { return script };
    let Ok(copy) = shlex::try_quote(copy.as_str()) else { return script };
    let head = format!("#!/bin/sh\n'''exec' {copy}{} \"$0\" \"$@\"\n' '''", inside.trim_end());
    [head.as_bytes(), &script[line.len()..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(text: &str, copy: &str) -> String {
        let rewritten = Relocation::new("/app".into(), copy.into(), Vec::new()).rewrite(text.as_bytes());
        rewritten.map_or(text.to_owned(), |bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn the_whole_path_is_replaced_wherever_a_path_can_start() {
        for text in ["@", "@/src\r\n", "{'a': '@/a'}", "cc -I@/h -o @/x", "A=@:@/b", "file://@", "#!@/bin/python\n"] {
            assert_eq!(moved(&text.replace('@', "/app"), "/app/app"), text.replace('@', "/app/app"));
        }
    }

    #[test]
    fn a_part_of_another_path_is_left() {
        for text in ["/apple", "/app-2/x", "/app.old", "/usr/app", "src/app", "${HOME}/app", "http://app", "\0 /app"] {
            assert_eq!(moved(text, "/new"), text);
        }
    }

    #[test]
    fn a_space_is_encoded_in_a_url_and_kept_out_of_a_shebang() {
        assert_eq!(moved("file:///app/x", "/a b"), "file:///a%20b/x");
        let script = "#!/bin/sh\n'''exec' '/a b'/bin/python -I \"$0\" \"$@\"\n' '''\nmain()\n";
        assert_eq!(moved("#!/app/bin/python -I\nmain()\n", "/a b"), script);
    }
}
