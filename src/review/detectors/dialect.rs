//! How each language writes comments and strings.

use crate::syntax::Language;
use crate::text::is_among;
use crate::types::path::RelPath;

/// A set of dialects, one bit for each.
pub type Dialects = u16;
pub const PYTHON: Dialects = 1;
pub const JS: Dialects = 1 << 1;
pub const RUST: Dialects = 1 << 2;
pub const GO: Dialects = 1 << 3;
/// With Kotlin, Scala and Groovy.
pub const JAVA: Dialects = 1 << 4;
pub const C: Dialects = 1 << 5;
pub const CSHARP: Dialects = 1 << 6;
pub const RUBY: Dialects = 1 << 7;
pub const PHP: Dialects = 1 << 8;
pub const SHELL: Dialects = 1 << 9;
/// YAML, TOML, Dockerfiles, Makefiles and the like, which hold settings and shell commands.
pub const CONFIG: Dialects = 1 << 10;
pub const PROGRAMS: Dialects = !(SHELL | CONFIG);

#[derive(Clone, Copy)]
pub struct Quote {
    pub open: &'static str,
    pub close: &'static str,
    pub escapes: bool,
    pub spans_lines: bool,
    /// What starts code inside the string, up to the matching `}`.
    pub hole: Option<&'static str>,
}

const fn short(mark: &'static str) -> Quote {
    Quote { open: mark, close: mark, escapes: true, spans_lines: false, hole: None }
}

const fn long(mark: &'static str) -> Quote {
    Quote { spans_lines: true, ..short(mark) }
}

pub const fn raw(mark: &'static str) -> Quote {
    Quote { escapes: false, ..long(mark) }
}

pub struct Dialect {
    pub id: Dialects,
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    /// The longer of two marks that start alike comes first.
    pub quotes: &'static [Quote],
    /// Words that are part of a string when they touch its quote.
    pub prefixes: &'static [&'static str],
    /// Besides letters, digits and `_`.
    pub word_bytes: &'static [u8],
}

const SLASHES: Dialect = Dialect {
    id: C,
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    quotes: &[short("\"")],
    prefixes: &[],
    word_bytes: b"",
};
const HASH: Dialect =
    Dialect { line_comments: &["#"], block_comment: None, quotes: &[short("\""), short("'")], ..SLASHES };

const DIALECTS: [Dialect; 11] = [
    Dialect {
        id: PYTHON,
        quotes: &[long("\"\"\""), long("'''"), short("\""), short("'")],
        prefixes: &["r", "b", "u", "f", "t", "rb", "br", "rf", "fr"],
        ..HASH
    },
    Dialect {
        id: JS,
        quotes: &[Quote { hole: Some("${"), ..long("`") }, short("\""), short("'")],
        word_bytes: b"$",
        ..SLASHES
    },
    Dialect { id: RUST, quotes: &[long("\"")], prefixes: &["r", "b", "c", "br", "cr"], ..SLASHES },
    Dialect { id: GO, quotes: &[raw("`"), short("\"")], ..SLASHES },
    Dialect { id: JAVA, quotes: &[long("\"\"\""), short("\""), short("'")], ..SLASHES },
    Dialect { id: C, prefixes: &["r", "l", "u8", "lr", "ur", "u8r"], ..SLASHES },
    Dialect { id: CSHARP, quotes: &[raw("\"\"\""), Quote { open: "@\"", ..raw("\"") }, short("\"")], ..SLASHES },
    Dialect { id: RUBY, block_comment: Some(("=begin", "\n=end")), quotes: &[short("\""), short("'")], ..HASH },
    Dialect { id: PHP, line_comments: &["//", "#"], quotes: &[long("\""), long("'")], word_bytes: b"$", ..SLASHES },
    Dialect { id: SHELL, quotes: &[long("\""), raw("'")], word_bytes: b"-$", ..HASH },
    Dialect { id: CONFIG, word_bytes: b"-$", ..HASH },
];

/// The languages that `Language` does not know, by a file's extension or whole name.
const OTHERS: [(Dialects, &str); 7] = [
    (JS, "vue svelte"),
    (JAVA, "kt kts scala groovy gradle"),
    (CSHARP, "cs"),
    (RUBY, "rb rake gemspec rakefile"),
    (PHP, "php"),
    (SHELL, "sh bash zsh"),
    (CONFIG, "env ini cfg conf npmrc mk makefile dockerfile containerfile"),
];
const INTERPRETERS: [(Dialects, &str); 5] =
    [(PYTHON, "python"), (JS, "node"), (RUBY, "ruby"), (SHELL, "bash"), (SHELL, "/sh")];

impl Dialect {
    pub fn of(path: &RelPath, first_line: &str) -> Option<&'static Self> {
        let id = match Language::of(path).map(Language::family) {
            Some(Language::Python) => PYTHON,
            Some(Language::JavaScript) => JS,
            Some(Language::Rust) => RUST,
            Some(Language::Go) => GO,
            Some(Language::Java) => JAVA,
            Some(Language::C) => C,
            Some(Language::Toml | Language::Yaml) => CONFIG,
            Some(_) => return None,
            None => {
                let ending = path.name().rsplit('.').next()?;
                let by_name = OTHERS.iter().find(|(_, all)| all.split(' ').any(|it| it.eq_ignore_ascii_case(ending)));
                let runs = |program| first_line.starts_with("#!") && first_line.contains(program);
                by_name.or_else(|| INTERPRETERS.iter().find(|(_, program)| runs(*program)))?.0
            }
        };
        DIALECTS.iter().find(|dialect| dialect.id == id)
    }

    pub fn is(&self, dialects: Dialects) -> bool {
        self.id & dialects != 0
    }
}

/// Whether an expression may follow this word. After any other, a name is being defined, or is part of a sentence.
pub fn leads_expression(word: &str) -> bool {
    let words = "return await yield else do in of not and or if elif unless while until for is assert raise throw case \
        when then with as lambda typeof new default echo print puts try from async co_return php";
    is_among(words, word)
}
