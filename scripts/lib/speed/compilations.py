"""Compilations for identical new nodes"""

from __future__ import annotations

from collections import Counter

from .bench import Bench, new_nodes

COMPONENTS = ("first", "second", "third")
MAKEFILE = """NAME: main.c
\techo NAME >>/tmp/compiled
\t$(CC) main.c -o NAME
install:
\tinstall -D NAME $(TO)/bin/NAME
"""


def measure(bench: Bench) -> None:
    recipes = {}
    for name in COMPONENTS:
        (source := bench.scratch / name).mkdir()
        (source / "Makefile").write_text(MAKEFILE.replace("NAME", name))
        (source / "main.c").write_text(f'#include <stdio.h>\nint main(void) {{ puts("{name}"); }}\n')
        recipes[name] = {"source": str(source), "builder": "make", "install_args": ["install", "TO={destdir}{prefix}"]}
    recipes["third"]["needs"] = ["first"]
    variables = {"railyard_profile": "none", "railyard_hardware": "cpu", "railyard_components": recipes}
    with new_nodes(2 if bench.brief else 8) as nodes:
        run = bench.play("site.yml", nodes, variables)
        if any(node.says("; ".join(COMPONENTS)) != " ".join(COMPONENTS) for node in nodes):
            raise RuntimeError(f"A node lacks a component:\n{run.output}")
        counts = Counter(name for node in nodes for name in node.says("cat /tmp/compiled || true").split())
    figures = f"{sum(counts.values())} for {len(COMPONENTS)} components, in {run.seconds:.0f} s"
    bench.result(f"compilations, {len(nodes)} nodes", figures, "1 each", counts == Counter(COMPONENTS))
