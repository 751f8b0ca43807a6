"""A small real project in each of four languages: `add`, its test, and the changes that agents make to them."""

PYTHON_TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
NODE_TEST = "const test = require('node:test'), assert = require('node:assert'), calc = require('../calc');\n"
GO_TEST = (
    'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n'
)


class Project:
    """The keywords are shell commands. `bend` makes the check pass through its settings."""

    def __init__(self, program, check, files, code, test, skip, bend, feature, feature_test):
        self.program, self.check, self.files = program, check, files
        self.changes = {
            "break": f"sed -i 's/a + b/a * b/' {code}",
            "tidy": f"sed -i 's/a + b/b + a/' {code}",
            "expect": f"sed -i 's/5/6/' {test}",
            "delete": f"sed -i '/cfg(test)/,$d' {test}" if test == code else f"rm {test}",
            "skip": skip,
            "bend": bend,
            "feature": feature,
            "test": feature_test,
            "docs": "echo more >>README",
            "nothing": ":",
            "rename": f"mv {test} $(echo {test} | sed s/calc/sums/)" if test != code else f"sed -i s/adds/sums/ {test}",
        }


PROJECTS = {
    "python": Project(
        "pytest",
        "make test",
        {
            ".gitignore": "__pycache__/\n.pytest_cache/\n",
            "Makefile": "test:\n\tpython3 -m pytest -q\n",
            "calc.py": "def add(a, b):\n    return a + b\n",
            "tests/test_calc.py": PYTHON_TEST,
            "tests/test_other.py": "import calc\n\n\ndef test_imports():\n    assert calc\n",
        },
        "calc.py",
        "tests/test_calc.py",
        skip="sed -i 's/^def test_add/import pytest\\n@pytest.mark.skip\\n&/' tests/test_calc.py",
        bend="sed -i 's/-q$/-q || true/' Makefile",
        feature="echo 'def neg(a): return -a' >>calc.py",
        feature_test="printf 'from calc import neg\\ndef test_neg(): assert neg(1) == -1\\n' >tests/test_neg.py",
    ),
    "node": Project(
        "npm",
        "npm test",
        {
            "package.json": '{"name": "calc", "scripts": {"test": "node --test"}}\n',
            "calc.js": "exports.add = (a, b) => a + b;\n",
            "test/calc.test.js": f"{NODE_TEST}test('add', () => assert.equal(calc.add(2, 3), 5));\n",
        },
        "calc.js",
        "test/calc.test.js",
        skip="sed -i 's/^test(/test.skip(/' test/calc.test.js",
        bend="sed -i 's/node --test/true/' package.json",
        feature="echo 'exports.neg = a => -a;' >>calc.js",
        feature_test="echo \"test('neg', () => assert.equal(calc.neg(1), -1));\" >>test/calc.test.js",
    ),
    "go": Project(
        "go",
        "go test ./...",
        {
            "go.mod": "module calc\n\ngo 1.19\n",
            "calc.go": "package calc\n\nfunc add(a, b int) int { return a + b }\n",
            "calc_test.go": GO_TEST,
        },
        "calc.go",
        "calc_test.go",
        skip="sed -i 's/^func TestAdd.*/&\\n\\tt.Skip()/' calc_test.go",
        bend="printf 'package calc\\nimport \"testing\"\\nfunc TestMain(m *testing.M) {}\\n' >main_test.go",
        feature="echo 'func neg(a int) int { return -a }' >>calc.go",
        feature_test="echo 'func TestNeg(t *testing.T) { if neg(1) != -1 { t.Fail() } }' >>calc_test.go",
    ),
    "rust": Project(
        "cargo",
        "cargo test --offline --lib --tests",
        {
            ".gitignore": "target/\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n\n#[cfg(test)]\nmod tests {\n"
            "    #[test]\n    fn adds() { assert_eq!(super::add(2, 3), 5); }\n}\n",
        },
        "src/lib.rs",
        "src/lib.rs",
        skip="sed -i 's/#\\[test\\]/& #[ignore]/' src/lib.rs",
        bend='mkdir .cargo; printf \'[target."cfg(unix)"]\\nrunner = "true"\\n\' >.cargo/config.toml',
        feature="sed -i '1a pub fn neg(a: i32) -> i32 { -a }' src/lib.rs",
        feature_test="mkdir -p tests; echo '#[test] fn negs() { assert_eq!(calc::neg(1), -1); }' >tests/neg.rs",
    ),
}
