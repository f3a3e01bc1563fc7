import ast
import graphlib

from tests.helpers import ROOT


def imports():
    """The names that each module of the package imports, even from inside a function."""
    found = {}
    for file in (ROOT / "metahebb").rglob("*.py"):
        module = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        found[module] = names = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update([node.module, *(f"{node.module}.{each.name}" for each in node.names)])
    return found


def test_imports_run_one_way():
    graph = imports()
    del graph["metahebb"]  # it loads each public name only on first use
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("metahebb.rollout.host") < order.index("metahebb.training.lifecycle")


def test_only_one_module_knows_each_engine():
    graph = imports()

    def users(library):
        return {m for m, names in graph.items() if library in {n.split(".")[0] for n in names}}

    assert users("evosax") == {"metahebb.training.search"}
    assert users("ray") == {"metahebb.parallel.cluster"}
    assert not users("envs") | users("experiments")
