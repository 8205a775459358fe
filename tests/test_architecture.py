"""Imports run one way, as the table in docs/architecture.md has it."""

import ast
import re
from pathlib import Path

import stabrbm

ROOT = Path(__file__).parent.parent


def imports(path):
    """The dotted names that a file imports from stabrbm, without that prefix."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            yield from (name.partition(".")[2] for name in names if name.partition(".")[0] == "stabrbm")


def test_each_part_imports_only_from_the_rows_above():
    table = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
    row_of = {part: row for row, parts in enumerate(table) for part in re.findall(r"\w+", parts)}
    for path in (ROOT / "stabrbm").rglob("*.py"):
        part = path.relative_to(ROOT / "stabrbm").parts[0].removesuffix(".py")
        if part not in ("__init__", "__main__", "cli"):
            for other in {name.partition(".")[0] for name in imports(path)} - {part}:
                assert row_of[other] < max(row_of[part], 1), (path, other)


def test_plugins_use_the_public_api_alone():
    paths = list((ROOT / "plugins").rglob("*.py"))
    assert paths and {name for path in paths for name in imports(path)} <= {"", *stabrbm.__all__}
