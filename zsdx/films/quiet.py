"""Keeping header values, which may be a patient's, out of warnings and logs."""

import warnings
from contextlib import ExitStack
from threading import Lock

import pydicom


class _Quiet:
    """Both switches are the whole process's, so the first reader in sets them and the last out resets."""

    def __init__(self) -> None:
        self._lock, self._readers, self._set = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._readers:
                self._set.enter_context(warnings.catch_warnings(action="ignore"))
                self._set.enter_context(pydicom.config.disable_value_validation())
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers:
                self._set.close()


QUIET = _Quiet()
