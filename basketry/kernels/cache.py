"""Where compiled kernels are kept on disk.

Numba's own cache looks only at a kernel's file, so it goes stale when a step or a constant in
another file changes. Here each module has a folder that is named after all that it is built from.
"""

import fcntl
import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from platformdirs import user_cache_path

ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("basketry"))

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from basketry([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_HAS_COMPILED_CODE = re.compile(r"^from (?:basketry\.kernels|numba|llvmlite)", re.MULTILINE)


class _Locator:
    """What Numba asks of a place for a cache. The folder's name does the work of a stamp."""

    def __init__(self, source: Path) -> None:
        self._folder = ROOT / f"{source.stem}-{_digest(_built_from(source))}"

    @classmethod
    def from_function(cls, _: Callable[..., Any], source: str) -> Self:
        return cls(Path(source))

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return ""

    get_disambiguator = get_source_stamp


class _CacheFiles(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes: ClassVar = [_Locator]


class KernelCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which takes half a second.
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Two processes that save different signatures would pick the same file name.
        with locked(Path(self.cache_path)):
            super().save_overload(signature, compiled)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def all_compiled_marker() -> Path:
    """A file that exists once every kernel of this version has been compiled."""
    sources = filter(_has_compiled_code, _PACKAGE.rglob("*.py"))
    return (
        ROOT / f"compiled-{_digest({each for source in sources for each in _built_from(source)})}"
    )


def _digest(sources: Iterable[Path]) -> str:
    """Also covers whatever else makes Numba compile again."""
    config = numba.config
    processor = config.CPU_NAME or get_host_cpu_name(), config.CPU_FEATURES
    setup = sys.version, numba.__version__, processor, config.BOUNDSCHECK
    texts = [repr(setup), *map(_text, sorted(sources))]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


@cache
def _built_from(source: Path) -> set[Path]:
    """The module, its imports, and in turn the imports of those that have compiled code."""
    found, pending = {source}, [source]
    while pending:
        new = _imports(pending.pop()) - found
        found |= new
        pending += filter(_has_compiled_code, new)
    return found


@cache
def _imports(source: Path) -> set[Path]:
    paths = set()
    for module, names in _IMPORT.findall(_text(source)):
        folder = _PACKAGE.joinpath(*module.split("."))
        paths |= {folder.with_suffix(".py"), folder / "__init__.py"}
        paths |= {folder / f"{name}.py" for name in re.findall(r"\w+", names)}
    return set(filter(Path.is_file, paths))


def _has_compiled_code(source: Path) -> bool:
    return bool(_HAS_COMPILED_CODE.search(_text(source)))


@cache
def _text(source: Path) -> str:
    return source.read_text("utf-8")
