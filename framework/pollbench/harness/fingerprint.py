"""A hash of an object's content and code, which is the same in every process.

A pickle is not: it varies with which objects are shared, with the order of sets and with caches.
"""

import dataclasses
import dis
import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from pollbench.harness.code import Code
from pollbench.plugin import Plugin

_PLAIN = frozenset({str, int, float, bool, bytes, tuple, list, dict, type(None)})
_BOOKKEEPING = ("__pydantic", "_abc_", "__abstractmethods", "__signature", "__dataclass")
_NOT_BEHAVIOUR = {
    *("__dict__", "__weakref__", "__annotations__", "__class_vars__", "__private_attributes__"),
    *("__slotnames__", "__firstlineno__", "__annotate_func__", "__annotations_cache__"),
    *("model_fields", "model_computed_fields", "__hash__"),
}


def fingerprint(value: object, code: Code | None = None) -> str | None:
    """The hash, or None if some of the object cannot be read. `code` collects the code it uses."""
    digest = hashlib.sha256()
    try:
        _Hasher(digest, code or Code()).dump(value)
    except Exception:
        return None
    return digest.hexdigest()


class _Hasher(pickle.Pickler):
    def __init__(self, digest: Any, code: Code) -> None:
        super().__init__(SimpleNamespace(write=digest.update), protocol=4)
        # With no memo, equal values hash alike whether or not they are one object.
        self.fast = True
        self._code = code
        self._seen: dict[int, tuple[Any, object]] = {}

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value, or None if it can stand for itself."""
        if type(value) in _PLAIN:
            return None
        if type(value) is np.ndarray:
            content = value.tolist() if value.dtype.hasobject else value.tobytes()
            return str(value.dtype), value.shape, content
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, Plugin):
            return self._plugin(value)
        if dataclasses.is_dataclass(value):
            return type(value), _state(value)
        if isinstance(value, set | frozenset):
            return "set", sorted(self._whole(item) for item in value)
        if isinstance(value, Path):
            return str(value), self._code.content(value)
        if isinstance(value, ModuleType):
            return value.__name__, self._code.of(value.__name__, whole=False)
        if isinstance(value, CodeType):
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
            return shape, value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        if isinstance(value, property):
            return "property", value.fget
        if isinstance(value, cached_property):
            return "property", value.func
        if isinstance(value, MappingProxyType):
            return dict(value)
        if callable(value) or isinstance(value, classmethod):
            return self._wrapper(value)
        return None

    def _wrapper(self, value: Any) -> Any:
        """A static method, or a function that is cached or compiled."""
        inner = getattr(value, "__wrapped__", None)
        return None if inner is None else (type(value).__name__, inner)

    def _whole(self, value: object) -> str:
        if (found := fingerprint(value, self._code)) is None:
            raise ValueError("part of the object cannot be read")
        return found

    def _plugin(self, plugin: Plugin) -> Any:
        parameters = dict(plugin)
        # A parameter or a class attribute may name a script, or a table that the plugin reads.
        kinds = (kind for kind in type(plugin).__mro__ if issubclass(kind, Plugin))
        attributes = [v for kind in kinds for k, v in vars(kind).items() if not k.startswith("__")]
        named = [parameters, attributes, getattr(plugin, "program_files", ())]
        files = [self._code.content(Path(w)) for w in _words(named) if os.path.isfile(w)]  # noqa: PTH113
        # An external estimator is skipped until its program is installed.
        program = getattr(plugin, "command", ())[:1] if hasattr(plugin, "program_files") else ()
        found = [bool(shutil.which(name)) for name in program]
        return type(plugin), parameters, plugin.__pydantic_private__, files, found

    def _definition(self, value: type | FunctionType) -> Any:
        """Code in a file is hashed as that file. Code from a script or a notebook is read whole."""
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        module, name = value.__module__ or "", value.__qualname__
        if _importable(value):
            whole = isinstance(value, type) and issubclass(value, Plugin)
            found = f"{module} {name} {self._code.of(module, whole)}"
            self._seen[id(value)] = found, value
            return found
        self._seen[id(value)] = len(self._seen), value
        if isinstance(value, type):
            own = {
                key: member
                for key, member in vars(value).items()
                if key not in _NOT_BEHAVIOUR and not key.startswith(_BOOKKEEPING)
            }
            return name, value.__bases__, sorted(own.items())
        names = sorted(set(_names(value.__code__)))
        used = {key: value.__globals__[key] for key in names if key in value.__globals__}
        imported = [self._code.of(key, whole=False) for key in _imported(value.__code__)]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, defaults, cells, used, imported, vars(value)


def _state(value: Any) -> dict[str, Any]:
    kind = type(value)
    if not hasattr(value, "__dict__"):
        return {own.name: getattr(value, own.name) for own in dataclasses.fields(value)}
    held = vars(value).items()
    return {k: v for k, v in held if not isinstance(getattr(kind, k, None), cached_property)}


def _importable(value: type | FunctionType) -> bool:
    if value.__module__ == "__main__":
        return False
    if value.__module__.partition(".")[0] in sys.stdlib_module_names:
        return "<" not in value.__qualname__
    found: Any = sys.modules.get(value.__module__)
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is value or getattr(found, "__wrapped__", None) is value


def _parts(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _parts(inner)


def _names(code: CodeType) -> Iterator[str]:
    return (name for part in _parts(code) for name in part.co_names)


def _imported(code: CodeType) -> list[str]:
    steps = (step for part in _parts(code) for step in dis.get_instructions(part))
    return [step.argval for step in steps if step.opname == "IMPORT_NAME"]


def _words(values: Any) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield from dict.fromkeys([value, *value.split()])
        elif isinstance(value, Path):
            yield str(value)
        elif isinstance(value, dict):
            yield from _words(value.values())
        elif isinstance(value, list | tuple):
            yield from _words(value)
