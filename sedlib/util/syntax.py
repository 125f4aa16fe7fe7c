"""Python code as it runs: syntax trees without comments, docstrings or layout."""

import ast
import hashlib
import re
from collections.abc import Iterator

# With these, code can reach a definition without naming it.
INDIRECT = re.compile(r"(?<![\w.])(globals|locals|vars|eval|exec)\(|__name__\]|subclass(es)?__|metaclass=")
DEFINITIONS = ast.FunctionDef, ast.ClassDef


def running_code(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    tree = ast.parse(source, filename)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = filter(is_run, body)
    return tree


def is_run(statement: ast.stmt) -> bool:
    """Docstrings, imports for the type checker and a script's main part are not, on import."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return False
        case ast.If(test, orelse=[]):
            return ast.unparse(test) != "__name__ == '__main__'"
    return True


def imported_names(tree: ast.AST) -> list[str]:
    """The full names of the modules that it imports, and of what it takes from them."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return names


def fingerprint(tree: ast.AST) -> str:
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:16]


def needed_for(name: str, tree: ast.Module) -> ast.Module:
    """The module without the definitions, constants and imports that cannot affect `name`."""
    if INDIRECT.search(ast.unparse(tree)):
        return tree
    statements = list(single_statements(tree))
    imports = [one for one in statements if isinstance(one, ast.Import | ast.ImportFrom)]
    own_names = {bound for one in statements if one not in imports for bound in bound_by(one)}
    kept: set[ast.stmt] = set()
    further = {one for one in statements if name in bound_by(one) or has_effects(one, own_names)}
    while further:
        kept |= further
        wanted = {used for one in further for used in names_in(one)}
        further = {one for one in statements if bound_by(one) & wanted} - kept
    return ast.Module([one for one in statements if one in kept], [])


def single_statements(tree: ast.Module) -> Iterator[ast.stmt]:
    """The module's statements, with one name to an import."""
    for statement in tree.body:
        match statement:
            case ast.Import(names):
                yield from (ast.Import([alias]) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from (ast.ImportFrom(module, [alias], level) for alias in names)
            case _:
                yield statement


def bound_by(statement: ast.stmt) -> set[str]:
    """The names that a plain definition, assignment or import gives a value."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
            return {name}
        case ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Import([alias]) | ast.ImportFrom(_, [alias]) if alias.name != "*":
            return {alias.asname or alias.name.partition(".")[0]}
    return set()


def has_effects(statement: ast.stmt, own_names: set[str]) -> bool:
    """Might it do more than name a value? It might if it calls something of the module's own."""
    if isinstance(statement, DEFINITIONS):
        called = statement.decorator_list
    else:
        called = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return not bound_by(statement) or any(names_in(one) & own_names for one in called)


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
