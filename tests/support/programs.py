"""Outside programs that tests rely on."""

import os
import shutil

import pytest


def need(program, package):
    """Skip the test if the program is missing. CI installs them all, so there it fails."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}, from {package}")
