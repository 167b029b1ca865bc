"""Models, loaded once."""

import functools
import os

from . import _native

Place = str | os.PathLike[str]


class Model:
    """An embedded model by its name, or a bundle from `patchsift train`."""

    def __init__(self, name: Place = _native.DEFAULT_MODEL) -> None:
        self.name = os.fspath(name)
        self._native = _native.Model(self.name)

    def __repr__(self) -> str:
        return f"patchsift.Model({self.name!r})"

    def __reduce__(self) -> tuple[type["Model"], tuple[str]]:
        return Model, (self.name,)


def loaded(model: Model | Place | None) -> _native.Model:
    if isinstance(model, Model):
        return model._native
    name = _native.DEFAULT_MODEL if model is None else os.fspath(model)
    # A file may be trained anew between two calls.
    return _native.Model(name) if os.path.exists(name) else _embedded(name)


@functools.cache
def _embedded(name: str) -> _native.Model:
    return _native.Model(name)
