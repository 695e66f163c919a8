//! The source files that a verdict may quote.

use std::io::Read;

use crate::jail::{FileKind, FinalLink, Jail};
use crate::policy::{FileRules, check_visible};
use crate::search::{SearchQuery, Tree};
use crate::text::Document;
use crate::types::cancel::Cancel;
use crate::types::limits::MIB;
use crate::verdict::SourceFiles;

/// A larger file is generated, and is not quoted.
const SOURCE_BYTES: u64 = 2 * MIB as u64;
/// With more definitions than this, the names are too common to say which function is meant.
const DEFINITIONS: usize = 200;
const SOURCE_GLOB: &str = "*.{py,rs,go,js,mjs,cjs,jsx,ts,mts,tsx,java,kt}\n!node_modules/\n!site-packages/\n!vendor/";

pub struct VisibleSources<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub cancel: &'a dyn Cancel,
    /// Whether policy lets a model `read` without asking. If not, nothing is quoted.
    pub may_read: bool,
}

impl SourceFiles for VisibleSources<'_> {
    /// The path comes from a log, which a test can write, so it is judged as a model's would be.
    fn text(&self, path: &str) -> Option<String> {
        let found = self.jail.resolve(path, FinalLink::Follow).ok().filter(|_| self.may_read)?;
        found.aliases.iter().chain([&found.path]).try_for_each(|path| check_visible(self.rules, path, false)).ok()?;
        found.stat.filter(|stat| stat.kind == FileKind::File && stat.size <= SOURCE_BYTES)?;
        let mut bytes = Vec::new();
        self.jail.file(&found.path).ok()?.0.take(SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(Document::new(bytes)?.text().to_owned())
    }

    fn functions(&self, names: &[String]) -> Vec<(String, u32)> {
        if names.is_empty() || !self.may_read {
            return Vec::new();
        }
        let query = SearchQuery {
            pattern: definition(&names.join("|")),
            regex: true,
            glob: Some(SOURCE_GLOB.to_owned()),
            max: DEFINITIONS,
            max_bytes: MIB,
            ..SearchQuery::default()
        };
        let page = self.tree.search(&query, self.cancel).ok().filter(|page| page.next.is_none()).unwrap_or_default();
        let hits = Vec::from_iter(page.output.lines().filter_map(hit));
        let only_definition = |name: &String| {
            let defines = regex::Regex::new(&definition(name)).ok()?;
            let mut found = hits.iter().filter(|(.., text)| defines.is_match(text));
            let (path, line, _) = found.next().filter(|_| found.next().is_none())?;
            Some((path.to_string(), *line))
        };
        names.iter().filter_map(only_definition).collect()
    }
}

/// A regex for the first line of a function with one of these `names`.
fn definition(names: &str) -> String {
    let by_word = format!(r"(?:def|fn|fun|function|func(?: \([^)]*\))?) (?:{names}) ?[(<\[]");
    let by_value = format!(r"(?:const|let|var) (?:{names}) = (?:async )?(?:function|\(.*=>)");
    let by_modifier = format!(r"(?:public|protected|private|static) [^=(]*(?-u:\b)(?:{names})\([^;]*$");
    let method = format!(r"(?:{names})\([^;()]*\) \{{$");
    format!(r"^\s*(?:[a-z()]+ )*(?:{by_word}|{by_value}|{by_modifier})|^\s+(?:async )?{method}")
}

/// Reads `path:line:text`.
fn hit(line: &str) -> Option<(&str, u32, &str)> {
    let (path, rest) = line.split_once(':')?;
    let (number, text) = rest.split_once(':')?;
    Some((path, number.parse().ok()?, text))
}
