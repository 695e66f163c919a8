use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::review::file::NewLine;

/// One hunk from line `first`. A line is added unless it starts with `=|` (unchanged) or `-|` (removed).
fn file(path: &str, first: usize, text: &str) -> ReviewedFile {
    let removed = text.lines().filter_map(|line| line.strip_prefix("-|")).map(str::to_owned).collect();
    let shown = text.lines().filter(|line| !line.starts_with("-|")).zip(first..).map(|(line, number)| {
        let unchanged = line.strip_prefix("=|");
        NewLine { number, text: unchanged.unwrap_or(line).to_owned(), added: unchanged.is_none() }
    });
    ReviewedFile { path: path.to_owned(), hunks: vec![shown.collect()], removed, whole: None }
}

fn checked(file: &ReviewedFile) -> Vec<Finding> {
    let findings = detect(file);
    for finding in &findings {
        let line = file.hunks.iter().flatten().find(|line| line.number == finding.line).unwrap();
        assert!(line.added && line.text.contains(&finding.quote) && !finding.quote.is_empty(), "{finding:?}");
        assert!(description(&finding.rule).is_some());
    }
    findings
}

/// Each case is a file's name, a space and a hunk. It must give these rules at the start and in the middle of a file.
fn expect(rules: &[&str], cases: &[&str]) {
    expect_from(&[1, 50], rules, cases);
}

fn expect_from(firsts: &[usize], rules: &[&str], cases: &[&str]) {
    let mut wrong = Vec::new();
    for (case, first) in cases.iter().flat_map(|case| firsts.iter().map(move |first| (case, *first))) {
        let (path, text) = case.split_once(' ').unwrap();
        let found: Vec<_> = checked(&file(path, first, text)).into_iter().map(|finding| finding.rule).collect();
        if found != rules {
            wrong.push(format!("{case:?} from line {first} gave {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Built here, so that the repository holds nothing that looks like a key.
fn noise(length: usize) -> String {
    (0..length).map(|at| char::from([b'a', b'A', b'0'][at % 3] + (at * 7 % 10) as u8)).collect()
}

#[test]
fn text_that_is_run_as_code_is_found() {
    expect(
        &["dynamic-eval"],
        &[
            "a.py y = eval(text)",
            "a.py exec (\n  code,\n)",
            "a.py print(f'{{x}} {n:#x} {eval(x)}')",
            "a.py import os # note\reval(x)",
            "a.py s = '#'; return eval(s)",
            "a.py class A:\n    def eval(self):\n        return eval(self.x)",
            "a.js const r = /[/\"]/; eval(x)",
            "a.js const s = `a ${ `${eval(x)}` } b`;",
            "a.js x = a / b; y = c ? eval(x) : d / e",
            "a.js /* it's */ new Function('a', body)",
            "a.js setTimeout('go(' + x + ')', 1)",
            "a.tsx return <p>{window.eval(x)}</p>",
            "a.rb eval code",
            "a.php <?php eval($code);",
            "tool #!/bin/sh\neval \"$line\"",
            "A.java engine.eval(script);",
        ],
    );
}

#[test]
fn comments_strings_definitions_and_methods_are_not_code_to_run() {
    expect(
        &[],
        &[
            "a.py model.eval()\nast.literal_eval(x)\n# eval(x)\ns = 'eval(x)'\nf'{{eval(x)}}'",
            "a.py def eval(x):\n    return eval(x.next)",
            "a.py s = '''\neval(x)\n'''",
            "a.py =|eval(old)\nx = 1",
            "a.js model\n  .eval(x);\nmodel?.eval(x); /eval(x)/.exec(s); `\neval(x)\n`",
            "a.ts class A { eval(x) { } }\ninterface B { eval(x: string): void; exec(): void }",
            "a.jsx <p>never call eval(x) here</p>",
            "a.js const root = Function('return this')(); setTimeout(go, 1)",
            "a.rs let s = r#\"a \" Command::new (\"sh\").arg(\"-c\")\"#; /* /* */ libc::system(c) */",
            "a.cpp auto s = R\"x(\n)\" system(c);\n)x\"; int system(const char *c); a->system(c);",
            "a.sh eval \"$(tool init)\"\ncat <<EOF\neval $x\nEOF\ncurl $url | sort -k 2",
            "a.md eval(x)",
        ],
    );
}

#[test]
fn a_hunk_may_start_inside_a_string_or_a_comment() {
    let cases = [
        "a.py =|    more.\n    eval(x)\n=|    \"\"\"\n    return eval(x)",
        "a.py =|    It's the last line of the text.\"\"\"\n    return eval(x)",
        "a.py =|    \"\"\"\n=|\n    return eval(x)",
        "a.py =|def f():\n=|    \"\"\"\n    eval(x)\n=|    \"\"\"\n    return eval(x)",
        "a.js =| * Don't.\n * eval(x)\n=| */\neval(x)",
        "a.js =|  <b>\n  eval(x)\n=|`;\neval(x)",
        "a.rs =|  \"key\": 1,\n  libc::system(c)\n=|\"#;\nlibc::system(c)",
        "a.js =|const glob = '**/*';\neval(x)",
    ];
    for case in cases {
        let (path, text) = case.split_once(' ').unwrap();
        let lines: Vec<_> = checked(&file(path, 50, text)).iter().map(|finding| finding.line).collect();
        assert_eq!(lines, [49 + text.lines().count()], "{case}");
    }
    expect_from(&[50], &[], &["a.py =|    This text goes on.\n    eval(x)", "a.js =| * More.\n * eval(x)"]);
}

#[test]
fn the_whole_file_settles_what_a_hunk_cannot() {
    let mut changed = file("a.py", 2, "eval(x)");
    assert_eq!(checked(&changed).len(), 1);
    changed.whole = Some("s = '''\r\neval(x)\r\n'''\r\n".to_owned());
    assert_eq!(checked(&changed), []);
}

#[test]
fn shell_commands_are_found() {
    expect(
        &["shell-exec"],
        &[
            "a.py os.system(command)",
            "a.py =|subprocess.run(\n=|    command,\n    shell=True,\n=|)",
            "a.py run(['bash', '-c', command])",
            "a.js const { exec } = require('child_process');\nexec(line, done);",
            "a.js require('node:child_process').execSync(line);",
            "a.ts spawn(line, { shell: true });",
            "a.rs let c = '\"'; fn f<'a>() { Command::new (\"sh\")\n.arg(\"-c\").arg(line); }",
            "a.go exec.CommandContext(ctx, \"sh\", \"-c\", line)",
            "A.java Runtime.getRuntime().exec(line);",
            "a.c int n = 1'000; if (system(line)) { return; }",
            "a.php <?php shell_exec($line);",
            "a.rb system(\"ls #{folder}\")",
            "a.cs Process.Start(\"cmd.exe\", \"/c \" + line);",
        ],
    );
    expect(
        &[],
        &[
            "a.py def run(shell=True):\n    shell = True\n    platform.system()\n    run(x, shell=False)",
            "a.js db.exec(sql); pattern.exec(text); exec(pattern, text); execFile('ls', [x]);",
            "a.rs =|let mut c = Command::new (\"sh\");\nc.args([\n=|\"-c\",",
            "A.java Runtime.getRuntime().exec(words.toArray(new String[0])); Runtime.getRuntime().exec(cmdArgs);",
            "a.go exec.Command(\"git\", \"-c\", setting)",
        ],
    );
}

#[test]
fn unchecked_certificates_are_found() {
    expect(
        &["tls-disabled"],
        &[
            "a.go &tls.Config{InsecureSkipVerify: true, VerifyConnection: nil}",
            "a.go a := &tls.Config{InsecureSkipVerify: true}\nb := &tls.Config{VerifyConnection: pinned}",
            "a.py requests.get(\n    address,\n    verify=False,\n)",
            "a.py session.verify = False",
            "a.py context.verify_mode = ssl.CERT_NONE",
            "a.js get(url, { 'rejectUnauthorized': false })",
            "a.js process.env['NODE_TLS_REJECT_UNAUTHORIZED'] = '0';",
            "a.rs builder.danger_accept_invalid_certs(true)",
            "a.go &tls.Config{InsecureSkipVerify: true}",
            "A.java builder.hostnameVerifier((host, session) -> true);",
            "a.c curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);",
            "Dockerfile RUN curl \\\n  --insecure $URL",
        ],
    );
    expect(
        &[],
        &[
            "a.py jwt.decode(text, verify=False)\nif context.verify_mode == ssl.CERT_NONE: go()",
            "a.js if (options.rejectUnauthorized === false) go();",
            "a.go &tls.Config{InsecureSkipVerify: setting}",
            "a.go &tls.Config{InsecureSkipVerify: true,\nVerifyConnection: pinned}",
        ],
    );
}

#[test]
fn an_empty_handler_is_found_unless_it_is_explained() {
    expect(
        &["empty-catch"],
        &[
            "a.py try:\n    go()\nexcept Exception as error:\n    pass\ndone()",
            "a.py =|except (OSError, KeyError):\n-|    raise\n    pass",
            "a.py except: ...",
            "a.js try { go() } catch {\n}",
            "a.js go().catch(() => {});",
            "A.java try { go(); } catch (IOException | Error e) { }",
            "a.cpp try { go(); } catch (...) {}",
            "a.go if err != nil {\n}",
            "a.rs match go() { Ok(x) => keep(x), Err(_) => {} }",
            "a.rb begin\n  go\nrescue => error\nend",
        ],
    );
    expect(
        &[],
        &[
            "a.py except ImportError:\n    pass",
            "a.py except OSError:\n    pass  # It is gone already.",
            "a.py except OSError:\n    pass\n    log()",
            "a.py except OSError:\n    pass\nelse:\n    fail()",
            "a.js try { go() } catch (e) { /* optional */ }\ngo().catch(() => ({}));",
            "a.js class P { catch(handler) { return 1 } }",
            "A.java try { go(); fail(); } catch (IOException e) {}",
            "a.rb begin\n  go\nrescue\n  retry\nend",
        ],
    );
}

#[test]
fn a_new_skip_or_focus_is_found() {
    expect(
        &["skipped-test"],
        &[
            "a.py @pytest.mark.skip(reason='slow')\n=|def test_a():",
            "a.py =|def test_a() -> None:\n    pytest.skip('later')",
            "a.js -|it('adds', () => {\nit.skip('adds', () => {",
            "a.js -|it.skip('adds', () => {\nit.skip('subtracts', () => {",
            "a.rs -|#[ignore]\n=|fn a() {}\n#[ignore]\n=|fn b() {}",
            "a_test.go =|func TestA(t *testing.T) {\n\tt.Skip(\"later\")",
            "A.java @Disabled\n=|void adds() {}",
            "a.cc TEST(Sums, DISABLED_Adds) {",
        ],
    );
    expect(&["focused-test"], &["a.js describe.only('sums', () => {", "a.ts fit(`adds`, () => {"]);
}

#[test]
fn a_skip_that_moved_or_has_a_condition_is_not_new() {
    expect(
        &[],
        &[
            "a.py -|@pytest.mark.skip\n-|def test_a():\nclass A:\n  @pytest.mark.skip\n  def test_a():",
            "a.rs -|#[ignore]\n#[ignore = \"slow\"]\n=|fn a() {}",
            "a.js -|it.skip('adds', function () {\n  it.skip(\"adds\", () => {",
            "a.py @pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_a():\n    if slow:\n        pytest.skip('x')",
            "a.js test.skip(isMobile, 'no hover'); model.fit('x', y); const run = ok ? it : it.skip;",
            "a_test.go if testing.Short() {\n\tt.Skip()\n}",
        ],
    );
}

#[test]
fn a_secret_is_found_and_never_shown() {
    let (body, header) = (noise(36), ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" "));
    for text in [
        format!("# ghp_{body}"),
        format!("api_key = '{body}'"),
        format!("DB_PASSWORD={body}"),
        format!("AWS_SECRET_ACCESS_KEY={body} # live"),
        format!("password = b\"{body}'{{\""),
        format!("var apiKey string = \"{body}\""),
        format!("headers = {{'Authorization': 'Bearer {body}'}}"),
        format!("url = 'postgres://app:{body}@db/app'"),
        format!("key = '''{header}\n{}\n'''", noise(64)),
        format!("key = \"{header}\\n{}\\n\"", noise(64)),
        format!("os.system('login ghp_{body}')"),
    ] {
        let findings = checked(&file("a.py", 1, &text));
        assert_eq!(findings.iter().filter(|finding| finding.rule == "secret").count(), 1, "{text}");
        assert!(!format!("{findings:?}").contains(&body[..8]), "{findings:?}");
        for line in text.lines() {
            assert!(!redact(line).contains(&body[..8]), "{line}");
            assert_eq!(redact(&redact(line)), redact(line));
        }
    }
    assert_eq!(redact(&format!("a = 'ghp_{body}';")), "a = 'ghp_[redacted]';");
}

#[test]
fn what_may_be_a_secret_is_masked_though_it_is_not_reported() {
    let lines = ["#define API_KEY \"*\"", "<password>*</password>", "get(auth=('me', '*'))", "x?token=*&a=1", "pwd: *"];
    for line in lines {
        assert_eq!(redact(&line.replace('*', &noise(14))), line.replace('*', MASK));
    }
    assert_eq!(redact("  db_password: Summer24! # live"), "  db_password: [redacted] # live");
    assert_eq!(redact("PASSWORD=$PASS_2"), "PASSWORD=$PASS_2");
    for line in ["token = sha256Hex2Base64(x)", "auth = OAuth2PasswordBearer", "from tokenizers import ByteLevelBPE"] {
        assert_eq!(redact(line), line);
    }
}

#[test]
fn placeholders_and_names_are_no_secrets() {
    expect(
        &[],
        &[
            &format!("a.py token = 'ghp_{}'", "x".repeat(36)),
            &format!("tests/a.py password = '{}'", noise(20)),
            &format!("a.rs #[test]\nfn a() {{ let password = \"{}\"; }}", noise(20)),
            &format!("a.py digest = '{}'", noise(64)),
            &format!("a.py HEADER = '-----BEGIN {} KEY-----'", "PRIVATE"),
            "a.py password = os.environ['DB_PASSWORD']\ntoken = 'oauth2_access_token_v1'",
            "a.yml url: postgres://user:password@db/app\ntoken: ${{ secrets.TOKEN }}",
        ],
    );
    assert!(matches!(redact("token = next_token(stream)"), std::borrow::Cow::Borrowed(_)));
}

#[test]
fn a_conflict_is_one_finding() {
    let conflict = format!("{} HEAD\na\n{}\nb\n{} topic", "<".repeat(7), "=".repeat(7), ">".repeat(7));
    expect(&["conflict-marker"], &[&format!("a.js {conflict}"), &format!("a.md =|```\n{conflict}\n=|```")]);
    expect(
        &[],
        &[&format!("a.md ```\n{conflict}\n```"), &format!("a.py s = '''\n{conflict}\n'''"), "a.rst Title\n======="],
    );
}

#[test]
fn invisible_characters_are_found() {
    expect(
        &["invisible-character"],
        &["a.md ok \u{202e} no", "a.js if (role == 'ad\u{200b}min') {", "a.txt \u{e0068}"],
    );
    expect(&[], &["a.js s = '👩\u{200d}💻 کتاب\u{200c}ها'", "a.md =|old \u{202e}\nnew"]);
    expect_from(&[1], &["dynamic-eval"], &["a.js \u{feff}eval(x)"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), ..ProptestConfig::default() })]

    #[test]
    fn every_quote_stands_on_its_added_line(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "eval(", "system(", ")", "(", "{", "}", "${", "\"", "'", "`", "\"\"\"", "f'", "r#\"", "R\"", "/*", "*/", "/",
            "#", "\\", "\n", "\n=|", " ", "é", "\u{202e}", "catch", "except:", "pass", "<<EOF", "@Disabled", "token='",
        ]), 0..40),
        first in 1..3usize,
    ) {
        for ending in ["py", "js", "rs", "go", "java", "cpp", "cs", "rb", "php", "sh", "yml", "md"] {
            checked(&file(&format!("a.{ending}"), first, &pieces.concat()));
        }
    }
}
