"""`python -m basketry.command.service MODULE ...` runs a module of `app` or `workers`.

Other projects use those two names too. So a wheel carries the packages inside `basketry`, where
no import finds them, and each of the service's processes puts them first on its own path.
"""

import runpy
import sys
from pathlib import Path

_LIBRARY = Path(__file__).parents[1]
_FOLDER_IN_WHEEL = _LIBRARY / "_service"


def run_module(name: str) -> None:
    # In a checkout, they are beside the library.
    folder = _FOLDER_IN_WHEEL if _FOLDER_IN_WHEEL.is_dir() else _LIBRARY.parent
    sys.path.insert(0, str(folder))
    runpy.run_module(name, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    run_module(sys.argv.pop(1))
