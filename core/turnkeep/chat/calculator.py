"""Arithmetic on decimal numbers. The expression is parsed and walked, and never run as code."""

import ast
import decimal
import math
import operator
import unicodedata
from collections.abc import Callable
from decimal import Decimal

from turnkeep.errors import InputError

_LONGEST = 300
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_ONLY = "The calculator takes numbers without commas, brackets and + - * / % ^."


def calculate(expression: str) -> str:
    if len(expression) > _LONGEST:
        raise InputError(f"The calculator takes up to {_LONGEST} characters.")
    plain = unicodedata.normalize("NFKC", expression.replace("²", "^2").replace("³", "^3")).translate(_SIGNS)
    try:
        with decimal.localcontext(decimal.Context(prec=20, Emax=100, Emin=-100)):
            return f"{_value(ast.parse(plain.strip().rstrip('='), mode='eval').body).normalize():f}"
    except ZeroDivisionError:
        raise InputError("That divides by zero.") from None
    except ArithmeticError:
        raise InputError("That has no result, or one that is too large.") from None
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(_ONLY) from None


def _value(node: ast.AST) -> Decimal:
    match node:
        case ast.Constant(int() | float() as number) if number != math.inf:
            return +Decimal(str(number))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
    raise InputError(_ONLY)
