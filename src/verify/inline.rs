//! Tests that live inside source files: Rust's test modules, and examples in documentation.

use std::ops::Range;

use regex::Regex;

use super::manifests::Remainder;
use super::rust_items::{code_only, test_items};
use crate::text::pattern;

/// The new source with the old file's tests in place of its own.
pub fn rust_remainder(old: &str, new: &str) -> Remainder {
    let is_all_test = |text| pattern!(r"(?m)^#!\[cfg\(test\)\]").is_match(text);
    if is_all_test(old) || is_all_test(new) {
        return Remainder::Nothing;
    }
    // These make a test build differ from the real one, or change what an assertion does.
    let steering = pattern!(
        r"\bcfg(?:!|_attr)?\s*[(\[{][^;{\]]*\b(?:doc)?test\b|(?:macro_rules\s*!|\bas)\s*(?:r#)?(?:(?:debug_)?assert\w*|panic)\b"
    );
    let outside_tests = |text: &str| code_only(&replaced(text, test_items(text).into_iter().map(|it| (it.range, ""))));
    // These bring in tests that are not seen here: from a file of any name, or by an alias of the attribute.
    let smuggling = pattern!(r"#\s*\[[^\]]*\bpath\s*=\s*[\])]|\binclude\s*!|::\s*test\s+as\b");
    let (old_code, new_code) = (outside_tests(old), outside_tests(new));
    if gains(steering, &old_code, &new_code) || gains(smuggling, &old_code, &new_code) {
        return Remainder::Nothing;
    }
    // A fenced block in line comments, or a whole block comment or attribute that has one.
    let examples = pattern!(
        r#"(?mx) ^[\ \t]* (?:
            //[/!] [\ \t]* (?:```|~~~) .*\n (?:[\ \t]*//[/!].*\n)*? [\ \t]*//[/!] [\ \t]* (?:```|~~~)
            | /\*[*!] (?:[^*]|\*+[^*/])*? (?:```|~~~) (?s:.*?) \*/
            | \#!?\[doc \s*=\s* r?\#*" [^"]*? (?:```|~~~) (?s:.*?) "\#*\]
        )"#
    );
    let blank = |example: &str| {
        let is_inner = example.trim_start().chars().take(3).any(|mark| mark == '!');
        if is_inner { "//! Example." } else { "/// Example." }.to_owned()
    };
    match with_old_examples(examples, blank, old, &with_old_items(old, new)) {
        Some(kept) if kept == new => Remainder::All,
        Some(kept) => Remainder::Part(kept),
        None => Remainder::Nothing,
    }
}

/// For a file in which the runner found doctests.
pub fn doctest_remainder(old: &str, new: &str) -> Remainder {
    // An example ends at an empty line, or with its docstring.
    let examples = pattern!(r#"(?m)(?:^|"""|''')[ \t]*>>>.*(?:\n[ \t]*(?:[^\s"']|["'][^"'\n]|""[^"\n]|''[^'\n]).*)*"#);
    match with_old_examples(examples, |example| example.replace(">>>", "-->"), old, new) {
        Some(kept) if kept == new => Remainder::All,
        Some(kept) => Remainder::Part(kept),
        None => Remainder::Nothing,
    }
}

/// Whether a Rust file may have dropped a module, and so its tests, from the build.
pub fn may_drop_modules(old: &str, new: &str) -> bool {
    let (old, new) = (code_only(old), code_only(new));
    let mut modules = pattern!(r"\bmod\s+\w+\s*[;{]").find_iter(&old);
    modules.any(|module| !new.contains(module.as_str())) || gains(pattern!(r"#\s*!?\s*\[\s*(?:cfg|path)"), &old, &new)
}

pub fn gains(mark: &Regex, old: &str, new: &str) -> bool {
    mark.find_iter(new).count() > mark.find_iter(old).count()
}

fn with_old_items(old: &str, new: &str) -> String {
    let mut waiting = test_items(old);
    let mut swaps = Vec::new();
    for item in test_items(new) {
        let same = waiting.iter().position(|known| known.heading == item.heading).map(|at| waiting.remove(at));
        swaps.push((item.range, same.map_or("", |known| &old[known.range])));
    }
    let removed = waiting.into_iter().map(|item| format!("\n{}\n", &old[item.range]));
    std::iter::once(replaced(new, swaps)).chain(removed).collect()
}

/// `None` if an old example is gone, and there is no telling which took its place. A new example could redefine
/// what an old one calls, or run in its stead, so `disarm` makes prose of it.
fn with_old_examples(example: &Regex, disarm: impl Fn(&str) -> String, old: &str, new: &str) -> Option<String> {
    let (before, after): (Vec<_>, Vec<_>) = (example.find_iter(old).collect(), example.find_iter(new).collect());
    let mut later = after.iter();
    if before.iter().all(|known| later.any(|it| it.as_str() == known.as_str())) {
        let added = after.iter().filter(|it| before.iter().all(|known| known.as_str() != it.as_str()));
        let prose: Vec<_> = added.map(|it| (it.range(), disarm(it.as_str()))).collect();
        return Some(replaced(new, prose.iter().map(|(range, text)| (range.clone(), text.as_str()))));
    }
    let swaps = after.iter().zip(&before).map(|(now, known)| (now.range(), known.as_str()));
    (before.len() == after.len()).then(|| replaced(new, swaps))
}

fn replaced<'a>(text: &str, swaps: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> String {
    let (mut result, mut at) = (String::new(), 0);
    for (range, replacement) in swaps {
        result.extend([&text[at..range.start], replacement]);
        at = range.end;
    }
    result + &text[at..]
}
