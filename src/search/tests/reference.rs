//! The scan, held equal to a search that decodes whole files and tries each line.

use ::regex::RegexBuilder;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::text;

/// Few enough that patterns often match, and with the letters whose case folds oddly.
const WORDS: [&str; 26] = [
    "foo",
    "Foo_bar",
    "BAR",
    "ask",
    "a\u{17f}\u{212a}",
    "straße",
    "STRA\u{1e9e}E",
    "café",
    "CAFÉ",
    "οδος",
    "ΟΔΟΣ",
    "İı",
    "ǅa",
    "привет",
    "ПРИВЕТ",
    "日本語の",
    "ソース。",
    "12",
    "\u{fffd}",
    " ",
    " \t ",
    "\u{a0}",
    "(",
    "\n",
    "\n",
    "\r\n",
];

fn words(count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    prop::collection::vec(select(&WORDS[..]), count).prop_map(|words| words.concat())
}

pub fn content() -> impl Strategy<Value = Vec<u8>> {
    (words(0..25), 0..10).prop_map(|(text, form)| match form {
        0 => utf16(&text),
        1 => format!("\u{feff}{text}").into_bytes(),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        3 => encoding_rs::SHIFT_JIS.encode(&text).0.into_owned(),
        4 => encoding_rs::GB18030.encode(&text).0.into_owned(),
        5 => [text.as_bytes(), b"\xff", text.as_bytes()].concat(),
        6 => [b"\0\x01\0\0\x02\xff\0", text.as_bytes()].concat(),
        _ => text.into_bytes(),
    })
}

fn literal() -> impl Strategy<Value = String> {
    (words(1..3), 0..2usize).prop_map(|(text, cut)| {
        let text: String = text.chars().filter(|c| !"\r\n".contains(*c)).skip(cut).collect();
        if text.is_empty() { "foo".to_owned() } else { text }
    })
}

fn expression() -> impl Strategy<Value = String> {
    let parts = select(
        &[
            ".",
            r"\w",
            r"\b",
            r"(?-u:\b)",
            "^",
            "$",
            r"\A",
            "[a-f]",
            "[éÉe]",
            "[^o]",
            r"\d",
            "o",
            "s",
            r"\s",
            r"\s+",
            r"\s*",
            "[ (]",
        ][..],
    );
    let leaf = prop_oneof![3 => literal().prop_map(|text| ::regex::escape(&text)), 1 => parts.prop_map(String::from)];
    leaf.prop_recursive(3, 8, 3, |inner| {
        let repeats = select(&["?", "*", "+", "{2}", "{1,2}", "{2,}"][..]);
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            2 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
            2 => (inner.clone(), repeats).prop_map(|(part, repeat)| format!("(?:{part}){repeat}")),
            1 => inner.prop_map(|part| format!("(?i:{part})")),
        ]
    })
}

pub fn query() -> impl Strategy<Value = SearchQuery> {
    let runs = select(&[r"\w{8}", "^.{9,}$", r"\p{Greek}", "[a-z_]{8}", r"\b\w{3}\W+\w{4}", "[^o]{20}"][..]);
    let pattern = prop_oneof![
        4 => literal().prop_map(|text| search(&text)),
        4 => expression().prop_map(|text| regex(&text)),
        1 => runs.prop_map(regex),
    ];
    (pattern, any::<bool>(), 0..3usize, prop::bool::weighted(0.2), 1..20usize, 600..2000usize).prop_map(
        |(query, ignore_case, context, files_only, max, max_bytes)| SearchQuery {
            ignore_case,
            context,
            files_only,
            max,
            max_bytes,
            ..query
        },
    )
}

/// Some of its patterns hold line breaks.
pub fn multiline_query() -> impl Strategy<Value = SearchQuery> {
    let joints = select(&[r"\n", r"\s+", r"(?s:.*?)", r"[\n ]", r"\n?"][..]);
    let pattern = prop_oneof![
        (words(1..4)).prop_map(|text| search(&text)),
        (expression(), joints, expression()).prop_map(|(one, joint, other)| regex(&format!("{one}{joint}{other}"))),
    ];
    (query(), pattern).prop_map(|(query, SearchQuery { pattern, regex, .. })| SearchQuery {
        pattern,
        regex,
        multiline: true,
        ..query
    })
}

/// For each line, whether a match touches it.
fn touched_lines(text: &str, source: &str, ignore_case: bool) -> Vec<bool> {
    let (text, source) = (text.replace("\r\n", "\n"), source.replace("\r\n", "\n"));
    let regex = RegexBuilder::new(&source).multi_line(true).case_insensitive(ignore_case).build().unwrap();
    let mut hits = vec![false; text.lines().count()];
    let mut from = 0;
    while let Some(found) = text.get(from..).and_then(|_| regex.find_at(&text, from)) {
        from = found.end()
            + if found.is_empty() { text[found.end()..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        let line_of = |at: usize| text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        hits.iter_mut().take(line_of(from - 1) + 1).skip(line_of(found.start())).for_each(|hit| *hit = true);
    }
    hits
}

fn naive(name: &str, bytes: &[u8], query: &SearchQuery) -> String {
    let source = if query.regex { query.pattern.clone() } else { ::regex::escape(&query.pattern) };
    let regex = RegexBuilder::new(&source).case_insensitive(query.ignore_case).build().unwrap();
    let text = text::detect(bytes).map(|charset| charset.decode(bytes)).unwrap_or_default();
    let hits: Vec<bool> = if query.multiline {
        touched_lines(&text, &source, query.ignore_case)
    } else {
        text.lines().map(|line| regex.is_match(line)).collect()
    };
    if query.files_only {
        return if hits.contains(&true) { format!("{name}\n") } else { String::new() };
    }
    let is_near =
        |n: usize| hits[n.saturating_sub(query.context)..hits.len().min(n + query.context + 1)].contains(&true);
    let shown = text.lines().enumerate().filter(|(n, _)| is_near(*n));
    shown.map(|(n, line)| format!("{name}{0}{1}{0}{line}\n", if hits[n] { ':' } else { '-' }, n + 1)).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn pages_join_to_what_a_naive_search_finds(
        files in prop::collection::vec(content(), 1..6),
        query in prop_oneof![query(), multiline_query()],
    ) {
        let workspace = Workspace::new(&[]);
        let mut expected = String::new();
        for (n, bytes) in files.iter().enumerate() {
            workspace.put(&format!("f{n}"), bytes);
            expected += &naive(&format!("f{n}"), bytes, &query);
        }
        let pages = workspace.plain().search_pages(&query);
        prop_assert!(pages.iter().all(|page| page.output.len() <= query.max_bytes));
        prop_assert_eq!(joined(&pages), expected);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn context_and_pages_cross_the_pieces_of_a_large_file(
        hits in prop::collection::btree_set(2040..2056usize, 1..5),
        context in 0..6usize,
        max in 1..3usize,
        multiline in any::<bool>(),
        pattern in select(&["hit", "[a-z]{8}"][..]),
    ) {
        // The first chunk ends after line 2048.
        let line = |n| format!("{:127}\n", if hits.contains(&n) { "longhitword" } else { "miss" });
        let text: String = (0..4200).map(line).collect();
        let query = SearchQuery { context, max, multiline, max_bytes: 1024, ..regex(pattern) };
        let workspace = Workspace::new(&[("f", &text)]);
        prop_assert_eq!(joined(&workspace.plain().search_pages(&query)), naive("f", text.as_bytes(), &query));
    }
}
