"""run_notebook.py FILE [MODULE]: runs a notebook's cells, with MODULE for torch, and prints what each would show."""

import ast
import importlib
import json
import sys
from pathlib import Path

if len(sys.argv) > 2:
    sys.modules["torch"] = importlib.import_module(sys.argv[2])
names = {}
shown = []
for cell in json.loads(Path(sys.argv[1]).read_text())["cells"]:
    if cell["cell_type"] != "code":
        continue
    tree = ast.parse("".join(cell["source"]))
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "cell", "exec"), names)
    if last:
        value = eval(compile(ast.Expression(last.value), "cell", "eval"), names)
        shown.append(value._repr_html_() if hasattr(value, "_repr_html_") else value)
print(json.dumps(shown))
