"""What would pass on Linux, and fail only on Windows."""

import ast
from pathlib import Path

import resus

# How many arguments each takes by position, up to and with its encoding.
TEXT_CALLS = {"read_text": 1, "write_text": 2, "TextIOWrapper": 2}


def without_an_encoding(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            named = {keyword.arg: keyword.value for keyword in call.keywords}
            mode = named.get("mode") or next(iter(call.args), ast.Constant("r"))
            opens_text = call.func.attr == "open" and ast.unparse(mode) in ("'r'", "'w'", "'a'")
            is_lacking = opens_text or len(call.args) < TEXT_CALLS.get(call.func.attr, 0)
            if is_lacking and "encoding" not in named:
                yield call.lineno


def test_the_check_finds_each_way_to_leave_it_out():
    source = 'p.read_text()\n(p / "a").write_text(t)\np.open("w")\np.open("rb")\np.read_text(codec)'
    assert sorted(without_an_encoding(source)) == [1, 2, 3]


def test_no_text_is_read_or_written_in_the_machines_own_encoding():
    sources = {file: file.read_text("utf-8") for file in Path(resus.__file__).parent.rglob("*.py")}
    assert not [
        f"{file}:{line}"
        for file, source in sources.items()
        if any(f".{name}(" in source for name in (*TEXT_CALLS, "open"))
        for line in without_an_encoding(source)
    ]
