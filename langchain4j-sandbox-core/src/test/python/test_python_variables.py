import json

import pytest


def get(worker, expression, **fields):
    assert worker.run(f"v = {expression}").error is None
    return worker.ask("get", name="v", **fields)


def test_a_variable_makes_the_round_trip(python):
    value = {"a": [1, 2.5, None, True], "é": "'\"\n😀"}
    assert python.ask("set", json.dumps(value).encode(), name="v").done["names"] == ["v"]
    assert python.ask("get", name="v").json() == value


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(float('nan'), {1}, range(2))", [None, [1], [0, 1]]),
        ("{date(2031, 3, 4): timedelta(minutes=1)}", {"2031-03-04": "PT60S"}),
        ("[Decimal('1.10'), Decimal('0.12345678901234567890')]", [1.1, "0.12345678901234567890"]),
        ("make_dataclass('P', ['x'])(1)", {"x": 1}),
    ],
)
def test_standard_types_become_json(python, expression, expected):
    python.run("from dataclasses import *; from datetime import *; from decimal import *")
    assert get(python, expression).json() == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[np.int8(1), np.float32(0.5), np.True_, pd.NA, pd.NaT]", [1, 0.5, True, None, None]),
        ("np.array([[1, np.nan]])", [[1, None]]),
        ("np.array(['2031-03-04'], 'M8[D]')", ["2031-03-04"]),
        ("pd.Series([1, 2])", [1, 2]),
        ("pd.Series({'a': 1})", {"a": 1}),
        ("pd.DataFrame({'k': ['a'], 'n': [1]}).set_index('k')", [{"k": "a", "n": 1}]),
        ("__import__('polars').DataFrame({'n': [1, None]})", [{"n": 1}, {"n": None}]),
        ("__import__('polars').Series([1, 2])", [1, 2]),
    ],
)
def test_data_types_become_json(data, expression, expected):
    assert get(data, expression).json() == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("[object()]", "of type object"),
        ("iter([1])", "of type list_iterator"),
        ("[]; v.append(v)", "contains itself"),
        ("range(10 ** 12)", "over 100000 bytes"),
        ("'é' * 60_000", "over 100000 bytes"),
    ],
)
def test_a_value_without_json_says_why(python, expression, message):
    assert message in get(python, expression, outputBytes=100_000).error["message"]


def test_a_bad_name_says_why(python):
    assert "no variable named 'v'" in python.ask("get", name="v").error["message"]
    for name in ("a b", "class", ""):
        assert "not a valid name" in python.ask("set", b"1", name=name).error["message"]


def test_only_the_users_variables_are_listed(python):
    result = python.run("import os\nfrom math import sin\n_hidden = 1\nrows = [1, 2]\ndef f(): 1")
    assert result.done["names"] == ["rows", "f"]
    assert "names" not in python.run("rows = [1, 2, 3]").done
    assert python.ask("variables").json() == [
        {"name": "rows", "type": "list", "shape": [3]},
        {"name": "f", "type": "function", "shape": []},
    ]
    assert python.run("del rows, f").done["names"] == []
