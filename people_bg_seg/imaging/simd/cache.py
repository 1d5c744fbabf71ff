"""numba's cache of compiled kernels, made to work from a read-only installation and to watch this package."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config
from numba.core import caching

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_BUILD = hashlib.sha256(_SOURCES).hexdigest(), bool(config.BOUNDSCHECK)


class _Cache(caching.FunctionCache):
    def _index_key(self, *arguments: Any, **options: Any) -> Any:
        return super()._index_key(*arguments, **options), _BUILD


class _FirstChoice(caching.UserProvidedCacheLocator if config.CACHE_DIR else caching.InTreeCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """numba passes over a folder that it cannot write, and so over what `warm-up` left there."""


class _AtFirstChoice(caching.CompileResultCacheImpl):
    _locator_classes = (_FirstChoice,)


class _KernelCache(_Cache):
    """Reads numba's first choice of folder, and the first that can be written. There may be none of those."""

    _impl_class = _AtFirstChoice

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._writable = caching.NullCache()
        with contextlib.suppress(RuntimeError):
            self._writable = _Cache(function)

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        with contextlib.suppress(OSError):
            found = self._writable.load_overload(*arguments, **options)
            return found or super().load_overload(*arguments, **options)
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with contextlib.suppress(OSError):
            self._writable.save_overload(*arguments, **options)


def install_cache(compiled: Any, function: Callable[..., Any]) -> None:
    """Raises if this numba lacks anything that we override, since the override would then silently do nothing."""
    overridden = "_index_key", "_impl_class", "load_overload", "save_overload"
    if not (hasattr(compiled, "_cache") and all(hasattr(caching.FunctionCache, name) for name in overridden)):
        raise AttributeError("numba's cache has changed")
    compiled._cache = _KernelCache(function)  # what `cache=True` sets
