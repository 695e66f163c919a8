//! A small project for each runner. Its failures have awkward names, and a passing test has a name that holds one.

pub struct Sample {
    /// What must be on PATH.
    pub programs: &'static [&'static str],
    pub files: &'static [(&'static str, &'static str)],
    /// A command that an operator might give in place of the detected one.
    pub given: &'static str,
    pub failures: &'static [&'static str],
    /// Those that a run names when it is asked for every test.
    pub passes: &'static [&'static str],
    pub skips: &'static [&'static str],
}

pub const PYTEST: Sample = Sample {
    programs: &["pytest"],
    files: &[
        ("pytest.ini", "[pytest]\naddopts = -q -s\n"),
        (
            "tests/test_cart.py",
            r#"import pytest
class TestCart:
    def test_total(self): assert 1 == 2
    def test_total_twice(self): print("no line end", end="")
@pytest.mark.parametrize("text", ["a - b", "1+1"])
def test_parse(text): assert text == "1+1"
@pytest.mark.skip
def test_later(): pass
"#,
        ),
    ],
    given: "pytest -q tests",
    failures: &["tests/test_cart.py::TestCart::test_total", "tests/test_cart.py::test_parse[a - b]"],
    passes: &["tests/test_cart.py::TestCart::test_total_twice", "tests/test_cart.py::test_parse[1+1]"],
    skips: &["tests/test_cart.py::test_later"],
};

pub const UNITTEST: Sample = Sample {
    programs: &["python3"],
    files: &[(
        "test_cart.py",
        r#"import unittest
class Cart(unittest.TestCase):
    def test_total(self): self.fail()
    def test_total_twice(self):
        "It has a docstring."
        print("and prints")
    def test_each(self):
        with self.subTest(n=1): self.fail()
    @unittest.skip("why")
    def test_later(self): pass
"#,
    )],
    given: "python3 -m unittest discover",
    failures: &["test_cart.Cart.test_each (n=1)", "test_cart.Cart.test_total"],
    passes: &["test_cart.Cart.test_total_twice"],
    skips: &["test_cart.Cart.test_later"],
};

pub const CARGO: Sample = Sample {
    programs: &["cargo"],
    files: &[
        ("Cargo.toml", "[package]\nname = 'cart'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n"),
        (
            "src/lib.rs",
            "/// ```\n/// panic!()\n/// ```\npub fn sum() {}\n/// ```\n/// cart::fine()\n/// ```\npub fn fine() {}\n\
            #[test] fn total() { panic!() }\n#[test] fn total_twice() {}\n#[test] #[ignore] fn later() {}\n",
        ),
    ],
    given: "cargo test -q --no-fail-fast",
    failures: &["src/lib.rs - sum (line 1)", "total"],
    passes: &["src/lib.rs - fine (line 5)", "total_twice"],
    skips: &["later"],
};

pub const GO: Sample = Sample {
    programs: &["go"],
    files: &[
        ("go.mod", "module cart\n\ngo 1.19\n"),
        (
            "cart_test.go",
            r#"package cart
import ("fmt"; "testing")
func TestAdd(t *testing.T) {
    t.Run("1+1", func(t *testing.T) { fmt.Print("x"); t.Error("wrong") })
    t.Run("11", func(t *testing.T) { fmt.Print("y") })
    t.Run("f(x", func(t *testing.T) { t.Error("wrong") })
}
func TestAddTwice(t *testing.T) { fmt.Print("z") }
func TestLater(t *testing.T) { t.Skip() }
"#,
        ),
    ],
    given: "go test -json ./...",
    failures: &["TestAdd/1+1", "TestAdd/f(x"],
    passes: &["TestAdd/11", "TestAddTwice"],
    skips: &["TestLater"],
};

const SPEC: &str = r#"
const { describe, it } = globalThis.describe ? globalThis : require('node:test');
describe('cart', () => {
  it('adds (1+1)', () => { throw new Error('wrong'); });
  it('adds (1+1) twice', () => {});
  it.skip('later', () => {});
});
it('--flag [works]', () => { throw new Error('wrong'); });
"#;

pub const NODE: Sample = Sample {
    programs: &["npm"],
    files: &[
        ("package.json", r#"{"scripts": {"test": "node --test test/*.js"}}"#),
        ("test/cart.js", SPEC),
        ("test/helper.js", ""),
    ],
    given: "node --test test/cart.js test/helper.js",
    failures: &["--flag [works]", "cart > adds (1+1)"],
    passes: &["cart > adds (1+1) twice", "test/helper.js"],
    skips: &["cart > later"],
};

pub const JEST: Sample = Sample {
    programs: &["npm", "jest"],
    files: &[("package.json", r#"{"scripts": {"test": "jest"}}"#), ("[id].test.js", SPEC)],
    given: "jest --runInBand",
    failures: &["[id].test.js › --flag [works]", "[id].test.js › cart › adds (1+1)"],
    passes: &["[id].test.js › cart › adds (1+1) twice"],
    skips: &["[id].test.js › cart › later"],
};

pub const VITEST: Sample = Sample {
    programs: &["npm", "vitest"],
    files: &[("package.json", r#"{"scripts": {"test": "vitest run --globals"}}"#), ("cart.test.js", SPEC)],
    given: "vitest run --globals",
    failures: &["cart.test.js > --flag [works]", "cart.test.js > cart > adds (1+1)"],
    passes: &["cart.test.js > cart > adds (1+1) twice"],
    skips: &["cart.test.js > cart > later"],
};

pub const MOCHA: Sample = Sample {
    programs: &["npm", "mocha"],
    files: &[("package.json", r#"{"scripts": {"test": "mocha --reporter spec test"}}"#), ("test/cart.js", SPEC)],
    given: "mocha --reporter dot",
    failures: &["--flag [works]", "cart adds (1+1)"],
    passes: &["cart adds (1+1) twice"],
    skips: &["cart later"],
};

pub const BUN: Sample = Sample {
    programs: &["bun"],
    files: &[
        ("package.json", "{}"),
        ("bun.lock", ""),
        (
            "cart.test.js",
            "describe('cart', () => { it('adds (1+1)', () => expect(1).toBe(2)); it('adds (1+1) twice', () => {}); \
            it.skip('later', () => {}); });",
        ),
    ],
    given: "bun test",
    failures: &["cart.test.js > cart > adds (1+1)"],
    passes: &["cart.test.js > cart > adds (1+1) twice"],
    skips: &["cart.test.js > cart > later"],
};

pub const CTEST: Sample = Sample {
    programs: &["ctest", "make"],
    files: &[(
        "CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.19)
project(cart NONE)
enable_testing()
add_test(NAME "adds (1+1)" COMMAND false)
add_test(NAME "adds (1+1) twice" COMMAND true)
add_test(NAME unbuilt COMMAND no-such-program)
add_test(NAME later COMMAND true)
set_tests_properties(later PROPERTIES DISABLED ON)
"#,
    )],
    given: "ctest --test-dir build",
    failures: &["adds (1+1)", "unbuilt"],
    passes: &["adds (1+1) twice"],
    skips: &["later"],
};

const JAVA: (&str, &str) = (
    "src/test/java/shop/CartTest.java",
    r#"package shop;
import org.junit.*;
public class CartTest {
    @Test public void total() { Assert.assertEquals(1, 2); }
    @Test public void totalTwice() {}
    @Test @Ignore public void later() {}
}
"#,
);

/// These two take their libraries from Debian's packages, and so need no registry.
pub const MAVEN: Sample = Sample {
    programs: &["mvn"],
    files: &[
        (".mvn/maven.config", "--offline -Dmaven.repo.local=/usr/share/maven-repo\n"),
        (
            "pom.xml",
            "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>cart</artifactId>\
            <version>1</version><properties><maven.compiler.source>8</maven.compiler.source>\
            <maven.compiler.target>8</maven.compiler.target></properties><dependencies><dependency>\
            <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>\
            </project>",
        ),
        JAVA,
    ],
    given: "mvn -q test",
    failures: &["shop.CartTest.total"],
    passes: &["shop.CartTest.totalTwice"],
    skips: &["shop.CartTest.later"],
};

pub const GRADLE: Sample = Sample {
    programs: &["gradle"],
    files: &[
        (
            "build.gradle",
            "apply plugin: 'java'\n\
            dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
        ),
        JAVA,
    ],
    given: "gradle --no-daemon --offline test",
    ..MAVEN
};
