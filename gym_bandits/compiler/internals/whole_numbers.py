"""Tests, in machine code, of whether an operation on 64-bit numbers will give Python's result.

Each is a few plain instructions, so that it vectorises. LLVM's own tests of overflow do not.
"""

import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir

I64, DOUBLE = ir.IntType(64), ir.DoubleType()

LIMIT = 2.0**63 - 2048  # of a float that surely fits in 64 bits
EXACT = 2**53  # floats hold every whole number up to here
WHOLE_POWERS = range(4)  # the literal exponents that leave a whole number whole

Fault = tuple[type[Exception], str]
TOO_LARGE = OverflowError, "a whole number does not fit in 64 bits; make it a float"
INEXACT = OverflowError, "a whole number is too large to be used as a float exactly; write float(...)"
BY_ZERO = ZeroDivisionError, "integer division or modulo by zero"
NEGATIVE_SHIFT = ValueError, "negative shift count"
LONG_SHIFT = OverflowError, "a whole number is shifted by more than 63 bits"
NOT_A_NUMBER = ValueError, "cannot convert float NaN to integer"
FRACTION = ValueError, "only a whole number can be stored as an int or a bool; use floats, or write int(...)"


def faults_of(builder: Any, operation: Any, a: Any, b: Any) -> Iterator[tuple[Any, Fault]]:
    """Each way that `operation(a, b)` of two whole numbers can go wrong, after the test that it has."""
    compare, xor = builder.icmp_signed, builder.xor
    if operation is operator.add:
        result = builder.add(a, b)
        yield compare("<", builder.and_(xor(a, result), xor(b, result)), I64(0)), TOO_LARGE
    elif operation is operator.sub:
        yield compare("<", builder.and_(xor(a, b), xor(a, builder.sub(a, b))), I64(0)), TOO_LARGE
    elif operation is operator.mul:
        product = builder.fmul(builder.sitofp(a, DOUBLE), builder.sitofp(b, DOUBLE))
        yield is_too_large(builder, product), TOO_LARGE
    elif operation in (operator.floordiv, operator.mod, divmod):
        yield compare("==", b, I64(0)), BY_ZERO
        yield builder.and_(compare("==", a, I64(-(2**63))), compare("==", b, I64(-1))), TOO_LARGE
    elif operation is operator.truediv:
        yield builder.or_(is_inexact(builder, a), is_inexact(builder, b)), INEXACT
    elif operation in (operator.lshift, operator.rshift):
        yield compare("<", b, I64(0)), NEGATIVE_SHIFT
        yield compare(">", b, I64(63)), LONG_SHIFT
        if operation is operator.lshift:
            yield compare("!=", builder.ashr(builder.shl(a, b), b), a), TOO_LARGE
    elif operation is operator.pow:  # the exponent is a small literal
        yield (
            is_too_large(
                builder, _call(builder, "llvm.pow.f64", *(builder.sitofp(x, DOUBLE) for x in (a, b)))
            ),
            TOO_LARGE,
        )


def is_inexact(builder: Any, whole: Any) -> Any:
    return builder.icmp_unsigned(">", builder.add(whole, I64(EXACT)), I64(2 * EXACT))


def is_too_large(builder: Any, x: Any, limit: float = LIMIT) -> Any:
    """NaN is, too."""
    return builder.fcmp_unordered(">=", _call(builder, "llvm.fabs.f64", x), DOUBLE(limit))


def has_fraction(builder: Any, x: Any) -> Any:
    return builder.fcmp_unordered("!=", _call(builder, "llvm.floor.f64", x), x)


def power(builder: Any, x: Any, y: Any) -> Any:
    """By the C library, as in Python. LLVM would make products of some, whose last bit can differ."""
    return _call(builder, "pow", x, y, attributes=("nobuiltin", "readnone", "nounwind"))


def _call(builder: Any, name: str, *args: Any, attributes: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(DOUBLE, [DOUBLE] * len(args))
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    for attribute in attributes:
        function.attributes.add(attribute)
    return builder.call(function, args)
