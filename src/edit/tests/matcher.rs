use serde_json::json;

use super::*;

#[test]
fn new_lines_end_as_the_text_that_they_replace() {
    for (text, old, new, expected) in [
        ("p\r\nq\r\n", "p\nq", "p\nr\nq", "p\r\nr\r\nq\r\n"),
        ("p\nq\n", "p\r\nq", "x\r\ny", "x\ny\n"),
        ("k\r\nm\nn\r\n", "m", "M\nM", "k\r\nM\nM\nn\r\n"),
        ("k\r\nm\nn\r\n", "k\nm\nn\n", "0\nk\nm\n1\nn\n", "0\r\nk\r\nm\n1\nn\r\n"),
        ("k\r\nm\nn\r\n", "k\nm\nn\n", "m\nn\n", "m\nn\r\n"),
        ("k\r\nm\nn\r\n", "k\nm\nn", "K\nM\nN", "K\r\nM\nN\r\n"),
        ("a\r\nlast", "last", "x\ny", "a\r\nx\r\ny"),
        ("a\r\nb\r\n", "\nb", "", "a\r\n"),
        ("alone", "alone", "x\r\ny", "x\r\ny"),
        ("a\rb\r", "a\rb", "c\rd", "c\rd\r"),
    ] {
        assert_eq!(replaced(text, old, new, 1).unwrap(), expected, "{text:?} {old:?}");
    }
    assert_eq!(replaced("x\r\nx\n", "x", "y\nz", 2).unwrap(), "y\r\nz\r\ny\nz\n");
}

#[test]
fn a_match_never_splits_a_crlf() {
    assert_fails(replace("a\r\nb", "a\r", "x", 1), Code::NoMatch, "carriage return");
}

#[test]
fn splices_cover_only_what_changes() {
    let splices = replace("one\ntwo\nthree\n", "one\ntwo\nthree", "ole\ntwo\nthrée", 1).unwrap();
    assert_eq!(splices, [Splice { range: 1..2, text: "l".into() }, Splice { range: 11..12, text: "é".into() }]);
    assert_eq!(replace("a\r\nb\n", "a\nb\n", "a\r\nb\r\n", 1).unwrap(), []);
}

#[test]
fn the_count_must_be_exact() {
    let many = assert_fails(replace("n\nm\nn\n", "n", "x", 1), Code::Ambiguous, "set `count` to 2");
    assert_eq!(many.reply.data["lines"], json!([1, 3]));
    let few = assert_fails(replace("m\nn\nn\n", "n", "x", 3), Code::NoMatch, "occurs 2 times and `count` is 3");
    assert_eq!(few.reply.data["nearest_line"], 2);
    let listed =
        assert_fails(replace(&"n\n".repeat(99), "n", "x", 1), Code::Ambiguous, "99 times, first at lines 1, 2");
    assert_eq!(listed.reply.data["lines"], json!((1..=20).collect::<Vec<_>>()));
}

#[test]
fn overlaps_are_ambiguous_whatever_the_count() {
    for count in 1..4 {
        assert_fails(replace("-=-=-", "-=-", "x", count), Code::Ambiguous, "overlap");
    }
}

#[test]
fn limits_are_refused_before_the_work() {
    assert_fails(replace("a", "", "x", 1), Code::InvalidArguments, "empty");
    assert_fails(replace("a", "a", "x", usize::MAX), Code::InvalidArguments, "1000000");
    assert_fails(replace(&"a ".repeat(10_000), "a", &"x".repeat(10_000), 10_000), Code::TooLarge, "64 MiB");
}
