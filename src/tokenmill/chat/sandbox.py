"""Jinja's sandbox, with the dialect of chat templates, and with every operation sent to the `Rendering`."""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any, NoReturn

from jinja2 import Template, TemplateRuntimeError, Undefined, nodes, pass_context
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Cycler, Joiner, Namespace
from jinja2.visitor import NodeTransformer

from tokenmill.chat.costs import COSTS
from tokenmill.chat.marks import own
from tokenmill.chat.rendering import current
from tokenmill.errors import LimitError, UnsupportedError
from tokenmill.limits import CHAT_TEMPLATE_NODES

# Filters that the rewriter puts in.
MADE, PRINTED, JOINED = "tokenmill.made", "tokenmill.printed", "tokenmill.joined"
# On a string, these tests are formatting.
REMAINDER_TESTS = ("odd", "even", "divisibleby")
# Jinja adds these to the options of a call.
JINJA_OPTIONS = ("_loop_vars", "_block_vars")


class Sandbox(ImmutableSandboxedEnvironment):
    """Holds one template. `literals` are the strings that it spells, in order."""

    intercepted_binops = frozenset(ImmutableSandboxedEnvironment.default_binop_table)

    def __init__(self, source: str) -> None:
        super().__init__(
            trim_blocks=True, lstrip_blocks=True, optimized=False, extensions=[_Generation, loopcontrols]
        )
        self.globals = dict(FUNCTIONS)
        self.filters = {name: _paid_filter(name, each) for name, each in (self.filters | FILTERS).items()}
        self.filters |= {name: pass_context(hook) for name, hook in HOOKS.items()}
        self.tests = {name: _paid_test(name, test) for name, test in self.tests.items()}
        self.literals: list[str] = []
        tree = self.parse(source)
        if sum(1 for _ in tree.find_all(nodes.Node)) > CHAT_TEMPLATE_NODES:
            raise LimitError(f"the chat template has over {CHAT_TEMPLATE_NODES:,} statements and expressions")
        tree = _Rewriter(self).visit(tree)
        self.template: Template = self.from_string(tree.set_environment(self))

    def literal(self, text: str) -> nodes.Expr:
        """An expression for a string, marked as the template's own."""
        name = f"literal_{len(self.literals)}"
        self.literals.append(text)
        setattr(self, name, own(text))
        return nodes.EnvironmentAttribute(name)

    def concat(self, parts: Iterable[str]) -> str:
        return current.get().joined(parts)

    def getitem(self, obj: Any, argument: Any) -> Any:
        current.get().tick()
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return current.get().apply(operator, self.binop_table[operator], (left, right), {})

    def call(self, context: Context, callee: Any, /, *operands: Any, **options: Any) -> Any:
        rendering = current.get()
        call = partial(super().call, context)
        options = {name: value for name, value in options.items() if name not in JINJA_OPTIONS}
        if isinstance(callee, Macro | LoopContext | Joiner | Undefined) or not callable(callee):
            rendering.made([*operands, *options.values()])
            return call(callee, *operands, **options)
        if callee in FUNCTION_NAMES:
            return rendering.apply(FUNCTION_NAMES[callee], callee, operands, options)
        name = getattr(callee, "__name__", type(callee).__name__)
        receiver = getattr(callee, "__self__", None)
        if receiver is None:  # The sandbox wraps `str.format`.
            receiver = getattr(getattr(callee, "__wrapped__", None), "__self__", None)

        def method(receiver: Any, /, *operands: Any, **options: Any) -> Any:
            return call(self.getattr(receiver, name), *operands, **options)

        return rendering.apply(name, method, (receiver, *operands), options)


class _Rewriter(NodeTransformer):
    """Marks the literals, and puts a hook on each step that the sandbox does not see."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        self.generic_visit(node)
        match node:
            case nodes.Const(value=str(text)) | nodes.TemplateData(data=text):
                return self.sandbox.literal(text)
            case nodes.Output():
                node.nodes = [*map(_printed, node.nodes)]
            case nodes.Concat():
                return _hook(JOINED, nodes.List([*map(_printed, node.nodes)]))
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Compare():
                return _hook(MADE, node)
            case nodes.Getitem(arg=nodes.Slice()):
                return _hook(MADE, node)
            case nodes.For():
                node.body.insert(0, nodes.ExprStmt(_hook(MADE, nodes.Const(None))))
                node.test = _hook(MADE, nodes.Not(nodes.Not(node.test))) if node.test else None
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args:
                node.dyn_args = _hook("list", node.dyn_args)
            case nodes.EvalContextModifier():
                raise UnsupportedError("the chat template uses 'autoescape', which templates may not")
        return node


def _hook(name: str, node: nodes.Node) -> nodes.Expr:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _printed(node: nodes.Expr) -> nodes.Expr:
    return node if isinstance(node, nodes.EnvironmentAttribute) else _hook(PRINTED, node)


class _Generation(Extension):
    """Templates put this tag around the assistant's words, for training. It prints its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        next(parser.stream)
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))


class _Namespace(Namespace):
    """It changes, so its contents cannot be weighed, and it does not print them."""

    def __init__(self, /, *operands: Any, **options: Any) -> None:
        super().__init__()
        for name, value in dict(*operands, **options).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        """Filters call attributes such as `items` and `__html__` themselves, which would go unpaid."""
        if callable(value) and not isinstance(value, Macro | Undefined | Joiner):
            raise UnsupportedError(f"the chat template keeps a method in a namespace, as {name!r}")
        super().__setitem__(name, value)

    def __repr__(self) -> str:
        return "<Namespace>"


def _paid_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja never runs a filter that takes the context while it compiles."""
    wanted = getattr(getattr(function, "jinja_pass_arg", None), "name", None)
    operation = "%" if name == "format" else name

    @pass_context
    def paid(context: Context, /, *operands: Any, **options: Any) -> Any:
        offered = {"context": context, "eval_context": context.eval_ctx, "environment": context.environment}
        bound = partial(function, offered[wanted]) if wanted else function
        return current.get().apply(operation, bound, operands, options)

    return paid


def _paid_test(name: str, test: Any) -> Callable[..., Any]:
    wants_environment = hasattr(test, "jinja_pass_arg")

    @pass_context
    def paid(context: Context, /, *operands: Any, **options: Any) -> Any:
        rendering = current.get()
        rendering.tick()
        if name in REMAINDER_TESTS:
            rendering.require(COSTS["%"](rendering.scales, operands, options))
        return test(*[context.environment] * wants_environment, *operands, **options)

    return paid


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _raise_exception(message: object) -> NoReturn:
    raise TemplateRuntimeError(str(message))


FILTERS: dict[str, Callable[..., Any]] = {"tojson": _to_json}
HOOKS: dict[str, Callable[..., Any]] = {
    MADE: lambda context, value: current.get().made(value),
    PRINTED: lambda context, value: current.get().printed(value),
    JOINED: lambda context, parts: current.get().joined(parts),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "cycler": Cycler,
    "dict": dict,
    "joiner": Joiner,
    "namespace": _Namespace,
    "raise_exception": _raise_exception,
    "range": range,
    "strftime_now": lambda format: datetime.now().strftime(format),
}
FUNCTION_NAMES = {function: name for name, function in FUNCTIONS.items()}
