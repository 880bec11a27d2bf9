"""The one call of sqlglot's parser. Its failures become reasons that quote no literal."""

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token

from lineal.sql.limits import SPARE_NODES, Unresolvable
from lineal.sql.source import Source

_NODES_PER_TOKEN = 8
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, SqlglotError)
"""What walking a tree can raise: sqlglot accepts much that is not SQL, and then leaves parts out."""


def parse(tokens: list[Token], source: Source, into: type[exp.Expr] | None = None) -> exp.Expr:
    """A statement or, as sqlglot's `parse_into` does, a part of one."""
    parser, nodes = source.rules.readers.parser, _NODES_PER_TOKEN * len(tokens)
    if nodes > SPARE_NODES // 2:
        parser = source.rules.dialect.parser(max_nodes=SPARE_NODES + nodes, error_message_context=0)
    try:
        trees = parser.parse_into(into, tokens, source.text) if into else parser.parse(tokens, source.text)
    except ParseError as error:
        where = error.errors[0] if error.errors else {}
        if "Maximum number" in str(where.get("description")):
            raise Unresolvable("unparsed: too deeply nested for the parser") from None
        raise Unresolvable(f"unparsed at line {where['line']}" if where.get("line") else "unparsed") from None
    except Exception:
        raise Unresolvable("unparsed") from None
    finally:
        parser.reset()
    if len(trees) != 1 or trees[0] is None or isinstance(trees[0], exp.Command):
        raise Unresolvable("unparsed: unsupported syntax")
    return trees[0]
