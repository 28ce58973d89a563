import itertools

import pytest

from sandbox_guest.node.launch import command

IDIOMS = {
    "print and value": ("console.log('a'); 6 * 7", "a\n42\n"),
    "declaration": ("const a = 1", ""),
    "promise": ("Promise.resolve({a: [1]})", "{ a: [ 1 ] }\n"),
    "object": ("{a: 1, b: 2}", "{ a: 1, b: 2 }\n"),
    "no semicolons": ("let a = 1\nlet [b] = [2]\nclass C {}\n[a, b]", "[ 1, 2 ]\n"),
    "hoisting": ("console.log(f()); function f() { return g }; var g = 1", "undefined\n"),
    "loop variables": (
        "for (var i = 0, n; i < 2; i++) if (i) var j = i; else n = 5\ni + j + n",
        "8\n",
    ),
    "import": (
        "import p, {sep as s} from 'path'; import * as o from 'os'; p.sep + s + o.EOL",
        "'//\\n'\n",
    ),
    "dynamic import": ("(await import('node:path')).sep + 'import(x)'", "'/import(x)'\n"),
    "export": ("export const a = 1; export default function f() {}; export {a as b}; a", "1\n"),
    "main guard": ("#!/usr/bin/env node\nif (require.main === module) console.log(1)", "1\n"),
    "Node's own names": ("const crypto = 1, process = 2, Map = 3; crypto + process + Map", "6\n"),
    "callback": ("setTimeout(() => console.log('late'), 20)", "late\n"),
    "unawaited work": ("require('fs').promises.readdir('.').then(console.log); 1", "[]\n1\n"),
    "exit": ("console.log(1); process.exit(); console.log(2)", "1\n"),
    "escaped": ("\ufeffconst a = 'x\\ny';\\nconsole.log(a)", "x\ny\n"),
    "much output": ("process.stdout.write('é'.repeat(1e6)); undefined", "é" * 1_000_000),
}


@pytest.mark.parametrize(("code", "text"), IDIOMS.values(), ids=IDIOMS)
def test_idiom(node, code, text):
    result = node.run(code)
    assert (result.error, result.text) == (None, text)
    assert node.run("1").value == "1"


def test_any_declaration_can_replace_any_other(node):
    node.run("function kind() { return typeof x }")
    kinds = {
        "const x = 1": "number",
        "let x": "undefined",
        "var x = ''": "string",
        "function x() {}": "function",
        "class x {}": "function",
        "import x from 'os'": "object",
    }
    for pair in itertools.product(kinds, repeat=2):
        for declaration in pair:
            assert node.run(declaration).error is None
            assert node.run("kind()").value == repr(kinds[declaration])


def test_names_are_sent_when_they_change(node):
    assert node.run("const {a, b: [c], ...d} = {b: []}").done["names"] == ["a", "c", "d"]
    assert "names" not in node.run("a = 2").done


def test_workspace_files_can_be_imported(node):
    (node.folder / "a.mjs").write_text("export const a = 1")
    (node.folder / "b.js").write_text("module.exports = Object.fromEntries([['b', 2]])")
    (node.folder / "c.json").write_text("3")
    code = "import {a} from './a.mjs'; import {b} from './b'; import c from './c.json'; a + b + c"
    assert node.run(code).value == "6"


def test_a_stack_trace_quotes_the_cells(node):
    node.run("import {\n  EOL\n} from 'os'\nconst\n  a = 1\nfunction f(x) {\n  return x.y\n}")
    assert node.run("\nf(null)").error["traceback"] == (
        "Stack (most recent call last):\n"
        "  at <cell 2>, line 2\n    f(null)\n"
        "  at <cell 1>, line 7, in f\n    return x.y\n"
        "TypeError: Cannot read properties of null (reading 'y')"
    )


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("1\nlet = = 2", "line 2\n    let = = 2\nSyntaxError: Unexpected token"),
        ("throw {code: 1}", "Uncaught: { code: 1 }"),
        ("process.exit(3)", "Exit: 3"),
        ("(async () => { await 0; throw new Error('late') })(); 1", "Error: late"),
        ("setTimeout(() => { throw new RangeError('late') })", "RangeError: late"),
        ("function f() { f() }; f()", "Maximum call stack size exceeded"),
        ("import {nope} from 'os'", "has no export named 'nope'"),
    ],
)
def test_an_error_ends_only_the_cell(node, code, ending):
    assert node.run(code).error["traceback"].endswith(ending)
    assert node.run("1").value == "1"


def test_an_earlier_cells_error_does_not_fail_this_one(node):
    node.run("let go; void new Promise(r => go = r).then(() => { throw new Error('old') })")
    result = node.run("go(); 1")
    assert result.value == "1"
    assert "Error: old" in result.stderr


@pytest.mark.parametrize("code", ["require('@no/such/file')", "import '@no/such'"])
def test_a_missing_module_names_its_package(node, code):
    assert node.run(code).error["package"] == "@no/such"


@pytest.mark.parametrize(
    "wait",
    [
        "for (;;) n++",
        "for (;;) { await null; n++ }",
        "await new Promise(() => {})",
        "await new Promise(() => setTimeout(() => { for (;;) n++ }))",
        "await new Promise(() => setInterval(() => n++, 1))",
        "for (;;) { await require('timers/promises').setTimeout(1); n++ }",
        "for (;;) console.log(n++)",
    ],
)
def test_an_interrupt_stops_the_code_and_keeps_the_state(node, wait):
    node.start(f"let n = 1; console.log('ready'); {wait}")
    result = node.until_printed("ready").interrupt().wait()
    assert (result.done["interrupted"], result.error) == (True, None)
    after = node.run("const m = n; await new Promise(r => setTimeout(r, 30)); console.log(m === n)")
    assert after.stdout == "true\n"


def test_an_interrupt_right_behind_its_cell_is_never_lost_or_carried_over(node):
    node.run("1")
    for _ in range(50):
        assert node.start("await new Promise(() => {})").interrupt().wait().done["interrupted"]
        node.start("1").interrupt().wait()
        assert node.run("2").value == "2"


def test_typescript_shares_the_state_and_keeps_its_lines(node):
    code = (
        "import os from 'os'\ninterface Item {\n  qty: number\n}\nenum Unit { One = 1 }\n"
        "function twice(item: Item): number {\n  return item.qty * 2 * Unit.One\n}"
    )
    assert node.run(code, language="typescript").value is None
    assert node.run("twice({qty: 4}) + os.EOL").value == "'8\\n'"
    assert "line 7, in twice\n    return item.qty" in node.run("twice()").error["traceback"]
    assert "line 2" in node.run("1\nlet a: = 1", language="typescript").error["traceback"]


def test_without_a_compiler_only_typescript_fails(node):
    (node.folder / "node_modules").mkdir()
    (node.folder / "node_modules/typescript.js").touch()
    assert "not installed" in node.run("1", language="typescript").error["message"]
    assert node.run("1").value == "1"


def test_a_value_is_cut_to_the_allowance(node):
    result = node.run("'é'.repeat(1000)", outputBytes=100)
    assert result.value == "'" + "é" * 49
    assert result.of("omitted")[0]["bytes"] == 2002 - 99


def test_a_busy_worker_ends_with_its_requests(node):
    node.start("console.log('ready'); for (;;);").until_printed("ready").end_requests()
    assert node.process.wait(60) is not None


def test_the_sources_fit_in_one_argument():
    assert max(len(argument.encode()) for argument in command()) < 128 << 10
