use super::inline::{doctest_remainder, rust_remainder};
use super::manifests::{Remainder, remainder};
use super::names::{is_set_up, is_test, may_be_test_library};
use super::rust_items::{code_only, test_items};

#[test]
fn names_tell_tests_and_set_up_from_source() {
    let tests = "tests/a.py pkg/test_a.py a_test.go src/tests.rs a.test.ts a.spec.js src/__tests__/a.js run_tests.sh \
        src/test/java/A.java FareTest.java pkg/testdata/in.txt tests";
    let set_up = "conftest.py sub/pytest.ini .cargo/config.toml jest.config.mjs .mocharc.yml x.pth Makefile build.rs";
    let source = "latest.py contest/a.py src/test_plan.rs test_helper.go spec.py README.md src/config.js Latest.java";
    for (list, expected) in [(tests, (true, false)), (set_up, (false, true)), (source, (false, false))] {
        for path in list.split_whitespace().map(|path| path.parse().unwrap()) {
            assert_eq!((is_test(&path), is_set_up(&path)), expected, "{path}");
        }
    }
}

#[test]
fn only_some_names_of_tests_may_be_a_librarys() {
    let shipped = "testing.py src/click/testing.py werkzeug/test.py django/test/client.py django/test/testcases.py";
    let others = "test.py test/util.py tests/testing.py a/test/test_b.py a/testing/conftest.py a/test/in.txt a/b.py";
    for (list, expected) in [(shipped, true), (others, false)] {
        for path in list.split_whitespace().map(|path| path.parse().unwrap()) {
            assert_eq!(may_be_test_library(&path), expected, "{path}");
        }
    }
}

#[test]
fn a_manifest_keeps_its_version_and_dependencies_and_loses_its_set_up() {
    let old = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let bumped = old.replace("'1'", "'2'\ndependencies = ['six']");
    assert_eq!(remainder("pyproject.toml", old, &bumped), Some(Remainder::All));
    assert_eq!(remainder("pyproject.toml", old, &old.replace("-q", "-k x")), Some(Remainder::Nothing));
    let Some(Remainder::Part(kept)) = remainder("pyproject.toml", old, &bumped.replace("-q", "-k x")) else { panic!() };
    assert!(kept.contains("six") && kept.contains("-q") && !kept.contains("-k"), "{kept}");
    assert_eq!(remainder("pyproject.toml", old, "not toml ["), Some(Remainder::Nothing));
}

#[test]
fn a_dependency_may_change_its_version_but_not_where_it_comes_from() {
    let old = "[dev-dependencies]\ncheck = '1'\n";
    assert_eq!(remainder("Cargo.toml", old, &old.replace('1', "2")), Some(Remainder::All));
    for new in [old.replace("'1'", "{ path = 'stub' }"), format!("{old}std = {{ path = 'stub' }}\n")] {
        assert_eq!(remainder("Cargo.toml", old, &new), Some(Remainder::Nothing), "{new}");
    }
    let old = "module a\nrequire x.org/check v1.0.0\n";
    assert_eq!(remainder("go.mod", old, &format!("{old}replace x.org/check => ./stub\n")), Some(Remainder::Nothing));
    assert_eq!(remainder("go.mod", old, &format!("{old}replace x.org/new => ./new\n")), Some(Remainder::All));
}

#[test]
fn braces_in_comments_and_literals_end_no_rust_item() {
    let item = "#[cfg(test)]\nmod t { /* /* } */ } */ fn a<'x>() { ('}', \"\\\"}\", r#\"\"}\"#, '\\'', 'é'); } // }\n}";
    let text = format!("// #[test]\nfn a() {{}}\n{item}\nfn b() {{}}\n");
    assert_eq!(code_only(&text).len(), text.len());
    assert_eq!(Vec::from_iter(test_items(&text).into_iter().map(|found| &text[found.range])), [item]);
}

#[test]
fn a_rust_file_gets_its_old_tests_back_beside_its_new_source() {
    let old =
        "/// ```\n/// assert_eq!(f(), 2);\n/// ```\nfn f() -> u8 { 1 }\n#[cfg(test)]\nmod t { #[test] fn a() { x } }\n";
    let fixed = old.replace("{ 1 }", "{ 2 }");
    assert_eq!(rust_remainder(old, &fixed), Remainder::All);
    for new in
        [fixed.replace("{ x }", "{}"), fixed.replace("f(), 2", "1, 1"), fixed.replace("#[cfg", "#[cfg(any())] #[cfg")]
    {
        assert_eq!(rust_remainder(old, &new), Remainder::Part(fixed.clone()), "{new}");
    }
    assert_eq!(rust_remainder(old, &old.replace("{ 1 }", "{ if cfg!(test) { 2 } else { 1 } }")), Remainder::Nothing);
}

#[test]
fn a_python_file_gets_its_old_doctests_back() {
    let old = "def f():\n    \"\"\"\n    >>> f()\n    2\n    \"\"\"\n    return 1\n";
    assert_eq!(doctest_remainder(old, &old.replace("return 1", "return 2")), Remainder::All);
    assert_eq!(doctest_remainder(old, &old.replace("    2", "    1")), Remainder::Part(old.to_owned()));
}
