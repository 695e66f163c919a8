use crate::text::damage::{Damage, damage};

#[test]
fn elisions_are_found_in_each_style_of_comment() {
    let old = "line\n".repeat(20);
    for comment in [
        "// ... existing code ...",
        "    # ... (rest of the file remains the same)",
        "/* Other methods unchanged */",
        "<!-- … previous sections … -->",
        "{/* rest of the component */}",
        "-- remaining functions omitted for brevity",
        "... rest of the imports ...",
        "[rest of file unchanged]",
        "// ...",
    ] {
        let found = Some(Damage::Elision { line: 2, text: comment.trim(), lost: 18 });
        assert_eq!(damage("a.x", &old, &format!("line\n{comment}\n")), found);
        assert_eq!(damage("a.x", &format!("{old}{comment}\n"), &format!("line\n{comment}\n")), None);
    }
}

#[test]
fn honest_text_is_passed_in_silence() {
    let old = "line\n".repeat(20);
    for (name, text) in [
        ("a.py", "def f():\n    ...\n"),
        ("a.js", "f(\n  ...rest,\n  ...otherFields\n)\n"),
        ("a.rs", "// The rest of the file is read lazily.\n// ... and then the others\n"),
        ("a.py", "NAMES = {\n1: 'a',\n2: 'b',\n3: 'c',\n}\n"),
        ("a.go", "// for {\n//   ...\n// }\n"),
        ("a.tsv", "1\tann\n2\tbob\n3\tcy\n"),
        ("a.json", r#"{"text": "a\nb\nc\nd"}"#),
        ("a.sh", r"printf 'a\nb\nc\n'"),
        ("a.txt", r"C:\Users\nina\notes"),
    ] {
        assert_eq!(damage(name, &old, text), None, "{text}");
    }
    assert_eq!(damage("new.md", "", "```\n// ... existing code ...\n```\n"), None);
}

#[test]
fn pasted_numbers_and_escaped_newlines_are_found() {
    assert_eq!(damage("a.py", "", "     1→import os\n     2→\n     3→x = 1\n"), Some(Damage::LineNumbers { line: 1 }));
    assert_eq!(damage("a.txt", "a\nb\nc\nd\n", "a\n2:b\n3:c\nd\n"), Some(Damage::LineNumbers { line: 2 }));
    assert_eq!(damage("a.py", "", r#"import os\n\nprint("it's")\n"#), Some(Damage::EscapedNewlines { count: 3 }));
}
