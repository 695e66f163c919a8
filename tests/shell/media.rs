//! Notebooks, images and executable files.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::assert_has;
use crate::support::{Bench, jsonl, shown};

const GIF: &[u8] = b"GIF89a\x02\0\x03\0\0\0\0;";
const GIF_BASE64: &str = "R0lGODlhAgADAAAAADs=";

#[test]
fn a_cell_is_patched_in_the_notebooks_own_style() {
    let book =
        |source: &str| format!("{{\"cells\": [{{\"cell_type\":\"code\", \"source\": {source}, \"n\": 1.50}}]}}\r\n");
    let cases = [
        (r#""a\nb""#, r#""a\né\nc""#),
        (r#"["a\/\n", "b"]"#, r#"["a\/\n", "é\n", "c"]"#),
        (r#"["\u00e0\n","b"]"#, r#"["\u00e0\n","\u00e9\n","c"]"#),
        ("[\r\n\t\"b\"\r\n ]", "[\r\n\t\"é\\n\",\r\n\t\"c\"\r\n ]"),
    ];
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    for ((before, after), regex) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        bench.put("n.ipynb", book(before));
        shell.ok("patch", json!({"path": "n.ipynb", "symbol": "cell 1", "old": "b", "new": "é\nc", "regex": regex}));
        assert_eq!(bench.text("n.ipynb"), book(after));
    }
}

#[test]
fn a_cell_is_read_with_what_it_printed() {
    let error = json!({"output_type": "error", "ename": "KeyError", "evalue": "'k'"});
    let cells = json!([{"cell_type": "markdown", "source": "# Sales"}, {"cell_type": "code", "source": ["d = {}\n", "d['k']"], "outputs": [error]}]);
    let bench = Bench::with(&[("n.ipynb", &json!({"cells": cells}).to_string()), ("cut.ipynb", "{\"cells\": [")]);
    let mut shell = bench.shell(&[]);
    let outline = "cell 1 (markdown, 1 line): # Sales\ncell 2 (code, 2 lines, 1 output, KeyError): d = {}\n";
    assert_eq!(shell.output("read", json!({"path": "n.ipynb", "view": "outline"})), outline);
    let event = shell.ok("read", json!({"path": "n.ipynb", "symbol": "cell 2"}));
    assert_eq!(event["output"], "d = {}\nd['k']");
    assert_has(&shown(&event), "KeyError: 'k'");
    assert_has(&shell.fails("not_found", "read", json!({"path": "n.ipynb", "symbol": "cell 0"})), "2 cells");
    assert_has(
        &shell.fails("invalid_arguments", "read", json!({"path": "cut.ipynb", "view": "outline"})),
        "plain text",
    );
}

#[test]
fn an_image_is_given_once_and_not_kept() {
    let bench = Bench::new();
    bench.put("named.png", GIF);
    let request = json!({"id": 1, "tool": "read", "arguments": {"path": "named.png", "view": "image"}});
    let events = bench.pipe(&[], jsonl(&[request.clone(), request]));
    assert_eq!(events[0]["data"]["image"], json!({"media_type": "image/gif", "base64": GIF_BASE64}));
    assert_has(&shown(&events[0]), "2x3 pixels");
    assert!(events[1]["data"]["image"].is_null());
    assert_has(&shown(&events[1]), "new id");
}

#[test]
fn mcp_gets_an_image_as_content() {
    let bench = Bench::new();
    bench.put("a.gif", GIF);
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let call = json!({"name": "read", "arguments": {"path": "a.gif", "view": "image"}});
    let mut server = crate::support::Shell::spawn(bench.command(&["mcp"]));
    server.ask(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
    let answer = server.ask(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
    assert_eq!(answer["result"]["content"][1], json!({"type": "image", "data": GIF_BASE64, "mimeType": "image/gif"}));
}

#[test]
fn an_image_that_a_provider_would_refuse_is_refused() {
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    let cases: [(&[u8], &str, &str); 7] = [
        (&[GIF, &[0; 3 << 20]].concat(), "too_large", "3 MiB"),
        (b"GIF89a\xff\x7f\x01\0;", "too_large", "32767x1"),
        (&GIF[..GIF.len() - 1], "binary", "cut-off"),
        (b"\xff\xd8\xff\xc0\0\x11\x08\0\x10\0\x10\x03", "binary", "cut-off"),
        (b"RIFF\xff\0\0\0WEBPVP8X\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "binary", "cut-off"),
        (b"\xff\xd8\xff\xe0\0", "binary", "damaged"),
        (b"<svg/>", "invalid_arguments", "leave out `view`"),
    ];
    for (bytes, code, cause) in cases {
        bench.put("f", bytes);
        assert_has(&shell.fails(code, "read", json!({"path": "f", "view": "image"})), cause);
    }
}

#[test]
fn executable_adds_to_the_mode_and_undo_takes_it_back() {
    let bench = Bench::with(&[("s", "ls\n")]);
    bench.chmod("s", 0o640);
    let mode = || bench.path("s").metadata().unwrap().mode() & 0o777;
    let mut shell = bench.shell(&[]);
    shell.ok("write", json!({"path": "s", "content": "ls\n", "overwrite": true, "executable": true}));
    shell.ok("write", json!({"path": "s", "content": "pwd\n", "executable": false}));
    assert_eq!(mode(), 0o750);
    shell.ok("undo", json!({"to": 0}));
    assert_eq!(mode(), 0o640);
}
