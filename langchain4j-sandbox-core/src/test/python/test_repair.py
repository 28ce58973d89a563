import ast
import json
import random
import textwrap

import pytest

from sandbox_guest.kernel.magic_syntax import translate
from sandbox_guest.kernel.repair import repair

# Valid statements that look like something a repair would go for.
STATEMENTS = [
    r"text = 'a\nb'",
    r'path = "c:\\new"',
    "rest = (1000\n% 993)",
    "rest = 7 \\\n%size",
    "same = (a\n!= b)",
    'doc = """\n!ls\n%time x\n>>> 1\nwhy?\n"""',
    "tick = '`x`'  # it's `so`?",
    "if a:\n    b = {'k': [1,\n        2]}\nelse:\n    pass",
    "def f(x):\n\treturn f'{x!r}'",
    "await pip",
    "...",
    "名前 = '値'",
]


def program(rng):
    return "\n".join(rng.choices(STATEMENTS, k=rng.randint(2, 6)))


def same_program(code, expected):
    return ast.dump(ast.parse(code)) == ast.dump(ast.parse(expected))


def parses(code):
    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        return False
    return True


@pytest.mark.parametrize("seed", range(10))
def test_valid_code_is_never_changed(seed):
    rng = random.Random(seed)
    for _ in range(100):
        code = program(rng)
        assert translate(code) == code
        code = code.replace("\n", rng.choice(("\n", "\r\n")))
        assert repair(code) == (code, code)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(10))
def test_any_text_is_handled_and_changed_only_if_invalid(seed):
    rng = random.Random(seed)
    pieces = [*"x1 \t\n\r\\'\"`!%?()#=:\ufeff\0", "\\n", ">>> ", '"""', "%%", "if "]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randrange(10)))
        assert repair(text) == (text, text) or not parses(text)


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: textwrap.indent(code, "    "),
        lambda code: "\ufeff" + code.replace("\n", "\r\n"),
        lambda code: json.dumps("a = 1\n" + code, ensure_ascii=False)[1:-1],
    ],
    ids=["indented", "windows", "escaped"],
)
def test_damaged_code_means_the_same_once_repaired(damage):
    rng = random.Random(0)
    for _ in range(200):
        code = program(rng)
        damaged = damage(code)
        if not parses(damaged):
            expected = "a = 1\n" + code if damaged.startswith("a = 1") else code
            assert same_program(repair(damaged)[1], expected), damaged


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("`1 + 2`", "1 + 2"),
        ("```python print(1)```", "print(1)"),
        (" x = 1\ny = 2", "x = 1\ny = 2"),
        ("x = 1\n    y = 2\n    z = 3", "x = 1\ny = 2\nz = 3"),
        ("if x:\n\ta = 1\n    b = 2", "if x:\n    a = 1\n    b = 2"),
        ("if x:\n\xa0\xa0a = 1", "if x:\n  a = 1"),
        (r"x = 1\nprint('a\nb')", "x = 1\nprint('a\\nb')"),
        (">>> for i in x:\n...     i\n1\n>>> y", "for i in x:\n    i\ny"),
    ],
)
def test_repairs(sent, meant):
    assert repair(sent) == (meant, meant)


def test_magics_keep_their_lines_and_the_source():
    source = "if x:\n    !ls \\\n  -l\ny = %pwd\nz = (1\n%size)"
    mended, code = repair(source)
    assert mended == source
    assert [node.lineno for node in ast.parse(code).body] == [1, 4, 5]


def test_code_beyond_repair_keeps_its_own_error():
    assert repair("x = (1,\ny = ") == ("x = (1,\ny = ",) * 2


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("ls *.csv\n", "!ls *.csv"),
        ("cat 'a b.txt'", "!cat 'a b.txt'"),
        ("cd ../data", "%cd ../data"),
        ("timeit sum(range(9))", "%timeit sum(range(9))"),
        ("ls -l", "ls -l"),
        ("cat = [1,", "cat = [1,"),
        ("x = 1\nrm data.csv", "x = 1\nrm data.csv"),
    ],
)
def test_a_lone_command_needs_no_mark(code, expected):
    assert repair(code)[0] == expected
