use proptest::prelude::*;

use super::analyse::{Analysis, SourceQuestion};
use super::language::Language::{self, *};
use super::recent_trees::RecentTrees;
use super::tree::{parse, walk};
use super::{added_faults, choose_symbol};

fn analyse(language: Language, question: &SourceQuestion, text: &str) -> Analysis {
    super::analyse::analyse(language, question, text, &mut RecentTrees::default())
}

/// Each definition as `name first-last`.
fn outline(language: Language, text: &str) -> String {
    let symbols = analyse(language, &SourceQuestion::Symbols, text).symbols;
    let each = symbols.iter().map(|it| format!("{} {}-{}", it.full_name(), it.first_line, it.last_line));
    each.collect::<Vec<_>>().join(", ")
}

fn added(language: Language, old: &str, new: &str) -> String {
    let faults = |text| analyse(language, &SourceQuestion::SymbolsAndFaults, text).faults;
    let added = added_faults((old, &faults(old)), (new, &faults(new)));
    added.iter().map(|it| format!("{}: {}", it.line, it.message)).collect::<Vec<_>>().join(", ")
}

#[test]
fn definitions_come_with_their_scopes_comments_and_decorators() {
    for (language, text, expected) in [
        (
            Python,
            "# apart\n\nMAX = 1\nclass A:\n    # why\n    @cached\n    def f(self):\n        x = 1\n        def g(): pass\n",
            "MAX 3-3, A 4-9, A.f 5-9, A.f.g 9-9",
        ),
        (
            Rust,
            "//! file\n/// doc\n#[derive(Debug)]\nstruct A;\nimpl<T> Tr for &A<T> {\n    fn f() {}\n}\nconst N: u8 = 1;\n",
            "A 2-4, A 5-7, A.f 6-6, N 8-8",
        ),
        (Go, "package p\n// F does.\nfunc (a *A[T]) F() {}\nconst (\n\tX = 1\n\tY = 2\n)\n", "A.F 2-3, X 5-5, Y 6-6"),
        (
            Java,
            "class A {\n  /** doc */\n  @Override\n  int f() { int x; }\n  int n = 1;\n}\n",
            "A 1-6, A.f 2-4, A.n 5-5",
        ),
        (
            JavaScript,
            "const fs = require('fs');\nA.prototype.f = function f() {};\nexport default () => {};\nconst o = { g() {} };",
            "A.f 2-2, default 3-3, o 4-4, o.g 4-4",
        ),
        (
            TypeScript,
            "/** doc */\nexport interface I { f(): void }\ntype T = 1;\nclass A {\n  @on()\n  g = () => 1;\n}\n",
            "I 1-2, I.f 2-2, T 3-3, A 4-7, A.g 5-6",
        ),
        (
            Rust,
            "/// doc\n#[a]\n\n#[b]\nstruct S;\n/// doc\n#[test] fn f() {}\n#[a] #[b] /* c */\nfn g() {}\nfn h() {}\n",
            "S 1-5, f 6-7, g 8-9, h 10-10",
        ),
        (
            TypeScript,
            "class A {\n  /** doc */\n  @a() @b()\n  f(@c() x) {}\n  /** doc */\n  @d() g() {}\n}\n",
            "A 1-7, A.f 2-4, A.g 5-6",
        ),
        (TypeScript, "namespace N {\n  const k = 1;\n}\n", "N 1-3, N.k 2-2"),
        (Python, "def f():\n    pass\n    # of f\n# of g\ndef g(): pass\n", "f 1-3, g 4-5"),
        (Tsx, "export const App = () => <p>it's</p>;\n", "App 1-1"),
        (
            C,
            "#define N 1\n/* doc */\nAPI(int) f(void) NOTHROW\n{\n}\ntypedef struct { int x; } pair;\nint g(a) int a; {\n}\n",
            "N 1-1, f 2-5, pair 6-6, g 7-8",
        ),
        (C, "#ifdef A\nint f(int a) {\n#else\nint f(void) {\n#endif\n}\nvoid (*hook)(int) = 0;\n", "f 2-6, hook 7-7"),
        (
            Cpp,
            "namespace n {\nclass API A : B<int> {\n public:\n  A() : x{1} {}\n  bool operator<(A);\n};\nA::~A() {}\n}\n",
            "n 1-8, n.A 2-6, n.A.A 4-4, n.A.operator< 5-5, n.A.~A 7-7",
        ),
        (Markdown, "---\na: 1\n---\n# A\n```\n# no\n```\nB `c`\n---\ntext\n\n# D\n", "A 4-10, A.B c 8-10, D 12-12"),
    ] {
        assert_eq!(outline(language, text), expected, "{text}");
        assert_eq!(outline(language, &text.replace('\n', "\r\n")), expected, "with CRLF: {text}");
    }
}

#[test]
fn a_symbol_is_named_as_people_write_it() {
    let text = "struct A;\nimpl A {\n    fn f() {}\n    fn g() {}\n}\nfn f() {}\nimpl B for A {\n    fn g() {}\n}\n";
    let symbols = analyse(Rust, &SourceQuestion::Symbols, text).symbols;
    let known: Vec<_> = symbols.iter().map(|it| ("", it)).collect();
    let line = |name| choose_symbol(name, &known).map(|at| symbols[at].line).map_err(|it| it.to_string());
    for (name, expected) in
        [("A", 1), ("f", 6), ("A.f", 3), ("A::f()", 3), ("pub fn f", 6), ("A.g:8", 8), ("impl A:2", 2)]
    {
        assert_eq!(line(name), Ok(expected), "{name}");
    }
    let twins = line("g").unwrap_err();
    assert!(twins.contains("A.g:4") && twins.contains("A.g:8"), "{twins}");
    assert!(line("B.f").unwrap_err().contains("Did you mean"));
}

#[test]
fn a_heading_may_end_like_a_line_number() {
    let symbols = analyse(Markdown, &SourceQuestion::Symbols, "# host\n# host:1\n# host:80\n").symbols;
    let known: Vec<_> = symbols.iter().map(|it| ("", it)).collect();
    assert_eq!(["host", "host:1", "host:80"].map(|name| choose_symbol(name, &known).ok()), [0, 1, 2].map(Some));
}

#[test]
fn slips_are_named_where_they_are() {
    for (language, text, expected) in [
        (Python, "if x:\npass\n", "2: expected an indented block"),
        (Python, "x = 1\n  y = 2\n", "2: unexpected indent"),
        (Python, "if x:\n    a\n  b\n", "3: the indentation matches no outer level"),
        (Python, "if x:\n        a\n\tb\n", "3: the indentation mixes tabs and spaces"),
        (Python, "def f():\n    a = 1\nreturn a\n", "3: `return` is outside a function"),
        (Python, "a = 1\nb = f(1,\nc = 3\n", "2: `(` is never closed"),
        (Rust, "mod m {\n    fn f() {\n        if x {\n            g();\n    }\n}\n", "3: `{` is never closed"),
        (Rust, "fn f() {\n    let a = 1\n    let b = 2;\n}\n", "2: missing `;`"),
        (Go, "package p\nfunc f() {\n\tg 1)\n}\n", "3: `)` closes nothing"),
        (TypeScript, "const a = [1, 2;\n", "1: `[` is never closed"),
        (C, "int f(void) {\n  int a = 1\n  return a;\n}\n", "2: missing `;`"),
        (C, "#if A\nint f(void) { }\n#else\nint f(void) { g(; }\n#endif\n", "4: `(` is never closed"),
        (Cpp, "int a;\n/* open\n", "2: a comment is never closed"),
        (Json, "{\n\"a\": 1,\n}\n", "3: trailing comma"),
        (JsonWithComments, "{ // note\n\"a\": 1\n\"b\": 2 }\n", "3: expected `,` or `}`"),
        (Toml, "a = 1\na = 2\n", "2: duplicate key"),
    ] {
        assert_eq!(added(language, "", text), expected, "{text}");
    }
    assert!(added(Yaml, "", "a: 1\n---\nb: 1\n  c: 2\n").starts_with("4: "));
}

#[test]
fn valid_text_that_a_grammar_may_doubt_passes() {
    for (language, text) in [
        (Python, "x = 1 + \\\n    2\nif x: y = 1\ns = '''\n  a\n'''\nwhile (a and\nb):\n  # note\n    break\n"),
        (Python, "def f[T = int](x: T): ...\n"),
        (Rust, "macro_rules! m { ($) => { ~ } }\nunsafe extern \"C\" { pub safe fn f(); }\n"),
        (Go, "package p\n\nvar a = new(1 + 2)"),
        (TypeScript, "export type * from 'a';\ninterface I<in out T> {}\n"),
        (TypeScript, "const f: {\n  (a: A): B<C>\n  /** doc */\n  <T>(a: T): B<T>\n} = g\n"),
        (JavaScript, "// @flow\nfunction f(a: number) {}\n"),
        (C, "int f(void) {\n  each(a, b) { x = '}'; }\n#if 0\n  it's (\n#endif\n  return va_arg(p, int);\n}\n"),
        (Cpp, "auto s = R\"x(\")\n)x\"; int n = 1'000;\n"),
        (Json, "{\"a\": 1}\n{\"a\": 2}\n"),
        (JsonWithComments, "{ /* é */ \"a\": \"//\\\"\", // note\n}"),
        (Yaml, "a: !Ref b\n---\nc: ${{ d }}\n"),
        (Yaml, "{{- if .Values.a }}\na: {{ .Values.a }}\n{{- end }}\n"),
    ] {
        assert_eq!(added(language, "", text), "", "{text}");
    }
}

#[test]
fn old_errors_are_not_reported_again_and_do_not_hide_new_ones() {
    let old = "def f(:\n    pass\n\nx = [1]\n";
    assert_eq!(added(Python, old, &format!("import os\n{old}")), "");
    assert_eq!(added(Python, old, &old.replace("def f", "def g")), "");
    assert_eq!(added(Python, old, &old.replace("[1]", "[1")), "4: `[` is never closed");
    assert_eq!(added(Json, "{\"a\" 1,\n\"b\" 2}", "{\"a\": 1,\n\"b\" 2}"), "");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: prop::test_runner::RngSeed::Fixed(15), ..Default::default() })]

    #[test]
    fn any_text_gives_places_inside_it(text in r#"([(){}\[\]<>;:=,*#"'\\é \n]|class |def |fn |f|operator|typedef |/\*|\*/|//|\n#if |\n#else|\n#endif|\n#define ){0,40}"#) {
        for language in [Python, Rust, Tsx, Go, Java, Cpp, Markdown, JsonWithComments, Toml, Yaml] {
            let analysis = analyse(language, &SourceQuestion::SymbolsAndFaults, &text);
            for symbol in analysis.symbols {
                prop_assert!(text.get(symbol.bytes.clone()).is_some(), "{language:?} {symbol:?}");
                prop_assert!(symbol.first_line <= symbol.last_line, "{language:?} {symbol:?}");
            }
            prop_assert!(analysis.faults.iter().all(|fault| fault.line >= 1));
        }
    }

    #[test]
    fn an_updated_tree_is_the_same_as_a_new_one(edits in prop::collection::vec((0..99usize, 0..99usize, 0..3usize), 1..6)) {
        let python = "class A:\n    # é\n    def f(self):\n        if x:\n            y = \"\"\"\n  a\n\"\"\"\n        else:\n            return (1,\n  2)\n\n    @g\n    def h(): pass\nz = 1\n# end\n";
        let braces = "class A {\n  // é\n  f() {\n    let a = 1\n    /* b\n    c */\n    g(`\n${a}`)\n  }\n}\nlet z = 1\n";
        let rust = "/// é\nfn f() {\n    let a = r#\"\n\"#;\n    /* b\n    c */\n    g(1);\n}\n#[a]\nstruct A;\n";
        for (language, text) in [(Python, python), (TypeScript, braces), (JavaScript, braces), (Rust, rust)] {
            let (mut recent, whole) = (RecentTrees::default(), Vec::from_iter(text.split_inclusive('\n')));
            for &(from, to, removed) in &edits {
                let (mut lines, to) = (whole.clone(), to % whole.len());
                lines.splice(to..whole.len().min(to + removed), [whole[from % whole.len()]]);
                for text in [text, &lines.concat()] {
                    prop_assert_eq!(nodes(recent.parse(language, text)), nodes(parse(language, text)), "{}", text);
                }
            }
        }
    }
}

fn nodes(tree: Option<tree_sitter::Tree>) -> Vec<(&'static str, usize, tree_sitter::Range)> {
    let (tree, mut nodes) = (tree.unwrap(), Vec::new());
    walk(tree.root_node(), |node, ancestors| {
        nodes.push((node.kind(), ancestors.len(), node.range()));
        true
    });
    nodes
}
