"""One module for each feature, with its rules and invariants. Each is found by being here.

A rule picks what to act on with `walk.choose` or `require`, which put it off if there is nothing.
It then sends the write with `walk.api`, and makes the same change to the reference.
"""

import importlib
import pkgutil

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
