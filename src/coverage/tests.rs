use super::line_coverage;

fn percent(report: &str) -> f64 {
    line_coverage(report.as_bytes()).unwrap().points()
}

#[test]
fn lcov_records_of_one_file_are_merged() {
    let first = "TN:\nSF:a.js\nDA:1,0\nDA:2,0,checksum\nDA:3,0\nBRDA:1,0,0,1\nLF:3\nLH:0\nend_of_record\n";
    assert_eq!(percent(&format!("{first}SF:a.js\nDA:2,1e3\nend_of_record\n")), 33.33);
    assert_eq!(percent("SF:a.rs\nLF:8\nLH:2\nend_of_record\n"), 25.0);
}

#[test]
fn a_cobertura_line_counts_once() {
    let class = r#"<class filename="A.java"><methods><method><lines><line number="1" hits="2"/></lines></method>
        </methods><lines><line number="1" hits="2"/><line number="2" hits="0"/></lines></class>"#;
    assert_eq!(percent(&format!("<?xml version='1.0'?><!DOCTYPE coverage><coverage>{class}</coverage>")), 50.0);
    assert_eq!(percent(&format!("<coverage lines-valid='4' lines-covered='3'>{class}</coverage>")), 75.0);
}

#[test]
fn coverage_py_is_counted_without_its_branches() {
    assert_eq!(percent(r#"{"totals": {"covered_lines": 9, "num_statements": 10, "percent_covered": 71.4}}"#), 90.0);
}

#[test]
fn go_blocks_share_lines_and_may_repeat() {
    let blocks = "m/a.go:1.9,2.5 1 1\nm/a.go:2.5,4.2 1 0\nm/a.go:9.1,9.2 0 0\n";
    assert_eq!(percent(&format!("mode: set\n{blocks}mode: set\nm/a.go:1.9,2.5 1 0\n")), 50.0);
    assert_eq!(percent("mode: count\nm/a.go:0.1,4294967295.1 1 7\n"), 100.0);
}

#[test]
fn a_mark_crlf_and_utf_16_make_no_difference() {
    let report = "\u{feff}SF:a\r\nDA:1,1\r\nDA:2,0\r\nend_of_record\r\n";
    let wide: Vec<u8> = report.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!((percent(report), line_coverage(&wide).unwrap().points()), (50.0, 50.0));
}

#[test]
fn only_all_is_100_and_only_none_is_0() {
    let of = |covered| percent(&format!("SF:a\nLF:1000000\nLH:{covered}\nend_of_record"));
    assert_eq!([0, 1, 999_999, 1_000_000].map(of), [0.0, 0.01, 99.99, 100.0]);
}

#[test]
fn a_report_that_cannot_be_trusted_gives_no_figure() {
    for (report, why) in [
        ("\n", "empty"),
        ("TOTAL 80%", "not an lcov"),
        ("SQLite format 3", "coverage json"),
        ("SF:a\nDA:1,1\n", "middle"),
        ("SF:a\nDA:x\nend_of_record", "line 2"),
        ("SF:a\nLF:1\nLH:2\nend_of_record", "more lines"),
        ("mode: set\n", "no line"),
        ("mode: set\na.go:1.1,2", "line 2"),
        ("{\"total\": {}}", "not coverage.py's"),
        ("{\"totals\"", "not valid JSON"),
        ("<report><line nr='1'/></report>", "not Cobertura's"),
        ("<coverage><project><file><line num='1' count='1'/></file></project></coverage>", "not Cobertura's"),
        ("<coverage lines-valid='1' lines-covered='1'><packages>", "middle"),
    ] {
        let error = line_coverage(report.as_bytes()).unwrap_err();
        assert!(error.contains(why), "{report}: {error}");
    }
}
