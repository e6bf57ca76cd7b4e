"""Makes a dataclass of a class as it is defined, in a way that leaves `@dataclass` nothing to change."""

import copy
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import MISSING, Field
from typing import Any

# From Python 3.14 on, annotations are worked out when they are read, and may name what does not exist.
if sys.version_info >= (3, 14):
    import annotationlib

    annotations_of = functools.partial(annotationlib.get_annotations, format=annotationlib.Format.FORWARDREF)
else:
    annotations_of = inspect.get_annotations


def own_fields(cls: type) -> dict[str, Any]:
    """The annotations that declare fields, and those of inherited fields that only get a new default."""
    own = vars(cls)

    def is_a_field(name: str) -> bool:
        """A descriptor, such as a policy's memory, is not."""
        return not hasattr(own[name], "__set__") if name in own else "__init__" not in own

    given_a_default = {field.name: field.type for field in fields_of(cls) if field.name in own}
    declared = given_a_default | annotations_of(cls)
    return {name: annotation for name, annotation in declared.items() if is_a_field(name)}


def make_dataclass(cls: Any, annotations: dict[str, Any], keyword_only: bool) -> None:
    """With `annotations` as its own fields. A class that adds none keeps the `__init__` that it inherits."""
    if annotations or annotations_of(cls):
        cls.__annotations__ = annotations
    if not annotations and sum(map(dataclasses.is_dataclass, cls.__bases__)) == 1:
        return
    names = [name for name, annotation in annotations.items() if not _is_a_marker(annotation)]
    _allow_any_defaults(cls, names)
    specified = {name: vars(cls)[name] for name in names if isinstance(vars(cls).get(name), Field)}
    has_own_init = "__init__" in vars(cls)
    dataclasses.dataclass(cls, eq=False, repr=False, kw_only=keyword_only)
    if not has_own_init:
        cls.__init__ = _naming_the_settings(cls.__init__)
    as_in_init = sorted(cls.__dataclass_fields__.items(), key=lambda item: item[1].kw_only is True)
    cls.__dataclass_fields__ = dict(as_in_init)
    for name, field in specified.items():
        if field.default is MISSING:  # `dataclass` took it off the class, where a decorator will look for it
            setattr(cls, name, field)


def _naming_the_settings(init: Callable[..., None]) -> Callable[..., None]:
    """`init`, whose error for an unknown keyword lists those that there are."""
    known = init.__code__.co_varnames[1 : init.__code__.co_argcount + init.__code__.co_kwonlyargcount]

    @functools.wraps(init)
    def checked_init(self: object, /, *arguments: object, **keywords: object) -> None:
        for name in keywords:
            if name not in known:
                raise TypeError(no_such_setting(type(self), name, known))
        init(self, *arguments, **keywords)

    return checked_init


def no_such_setting(kind: type, name: str, settings: Iterable[str]) -> str:
    return f"{kind.__name__} has no setting {name!r}; its settings are: {', '.join(settings) or 'none'}"


def drop_slots(cls: type) -> None:
    """Of the copy of a class that `@dataclass(slots=True)` makes, so that its fields stay in `vars`."""
    for field in fields_of(cls):
        if field.name in vars(cls).get("__slots__", ()):
            delattr(cls, field.name)
            if field.default is not MISSING:
                setattr(cls, field.name, field.default)


def _allow_any_defaults(cls: type, names: list[str]) -> None:
    """A required field after one with a default becomes a keyword, and each object gets its own list."""
    own = vars(cls)
    after_a_default = any(field.default is not MISSING for field in fields_of(cls))
    for name in names:
        if name in own:
            after_a_default = True
            if type(own[name]).__hash__ is None:
                fresh_copy = functools.partial(copy.deepcopy, own[name])
                setattr(cls, name, dataclasses.field(default_factory=fresh_copy))
        elif after_a_default and not hasattr(cls, name):
            setattr(cls, name, dataclasses.field(kw_only=True))


def fields_of(cls: type) -> tuple[Field[Any], ...]:
    return dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()


def _is_a_marker(annotation: object) -> bool:
    return "ClassVar" in str(annotation) or "KW_ONLY" in str(annotation)
