"""The members that one method reaches, and a key that changes whenever its machine code would."""

import functools
from collections.abc import Hashable, Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

from gym_bandits.compiler.cache import digest_of
from gym_bandits.compiler.fingerprint import Fingerprint, fingerprint
from gym_bandits.compiler.members import Constant, Field, Members, Method
from gym_bandits.compiler.origin import home_of, origin_of
from gym_bandits.compiler.reads import read_code
from gym_bandits.compiler.rewrite import Rewriter, defining_class, inherited_name

MACHINERY = "gym_bandits.methods", "bandit_agents.machinery"
_once = functools.cache(fingerprint)


class Layout:
    """All that the members `names` lead to. A part is taken whole.

    Two classes with the same method thus share its code, whatever else they hold.
    """

    def __init__(self, members: Members, names: Iterable[str]) -> None:
        self.kind, self.name = members.kind, members.kind.__name__
        self.fields: dict[str, Field] = {}
        self.constants: dict[str, Any] = {}
        self.methods: dict[str, Method] = {}
        self.parts: dict[str, Layout] = {}
        self.attributes: set[str] = set()  # that the methods and their helpers name, of any object
        self.globals: set[str] = set()
        self.writes = False  # whether any of them may change an object
        self.portable = True  # whether the key means the same in another process
        self._keys: dict[str, Hashable] = {}
        self.members, self._tried = members, {"n_arms"}  # every `self` has that
        self.include(names)

    def include(self, names: Iterable[str]) -> None:
        names = set(names)
        while new := sorted({*names, *self.attributes} - self._tried):
            self._tried.update(new)
            for name in new:
                self._add(name, self.members.get(name))

    def _add(self, name: str, member: Any) -> None:
        if member is None:
            return
        if isinstance(member, Field):
            self.fields[name] = member
            self._keys[name] = member.kind, member.array.dtype, member.fixed_shape
        elif isinstance(member, Constant):
            self.constants[name] = self._keys[name] = member.value
        elif isinstance(member, Members):
            part = self.parts[name] = Layout(member, member.names())
            self._keys[name] = part.key
            self.portable &= part.portable
        elif isinstance(member, Method):
            self.methods[name] = member
            after, (digest, found) = defining_class(member.function), _fingerprint(member.function)
            self.portable &= found.portable
            places = tuple(_place(each.__code__) for each in found.functions if origin_of(each) != "ours")
            self._keys[name] = digest, *member[1:], after and inherited_name("", after), digest_of(places)
            for caller in found.functions:
                code = read_code(caller.__code__)
                self.attributes.update(code.attributes)
                self.globals.update(code.globals)
                self.writes |= code.writes
                self._add_inherited(caller)

    def _add_inherited(self, caller: FunctionType) -> None:
        """The methods that `super()` may lead to from `caller`."""
        after = defining_class(caller)
        for attribute in read_code(caller.__code__).attributes if after else ():
            if (name := inherited_name(attribute, after)) not in self.methods:
                self._add(name, self.members.inherited(attribute, after))

    @property
    def key(self) -> Hashable:
        return tuple(self._keys.items())

    def with_parts(self) -> Iterator["Layout"]:
        """This layout, and those of its parts and of theirs."""
        yield self
        for part in self.parts.values():
            yield from part.with_parts()

    def addresses(self) -> Iterator[int]:
        """Of the fields, and then of each part's."""
        return (field.address for layout in self.with_parts() for field in layout.fields.values())

    def rewritten(self) -> dict[str, FunctionType]:
        """Each method, ready to compile, with `self` as its first argument."""
        suffix = digest_of(self.key)
        rewriter = Rewriter(suffix, self.attributes)
        return {
            name: rewriter.method(method.function, self.constants, method.is_static)
            for name, method in self.methods.items()
        }

    def functions(self) -> Iterator[FunctionType]:
        """The methods as they were written."""
        return (method.function for layout in self.with_parts() for method in layout.methods.values())


def _fingerprint(method: FunctionType) -> tuple[str, Fingerprint]:
    """Our own machinery, such as `self.random`, is never edited while it runs, so it is followed once."""
    return (_once if home_of(method).startswith(MACHINERY) else fingerprint)(method)


def _place(code: CodeType) -> Hashable:
    """The names and lines that its errors give."""
    inner = (_place(each) for each in code.co_consts if isinstance(each, CodeType))
    return code.co_qualname, tuple(code.co_lines()), *inner
