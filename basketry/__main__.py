"""The `basketry` command. `mine` is the library's, and the other commands are the service's."""

import sys

from basketry.command import service


def main() -> None:
    if sys.argv[1:2] == ["mine"]:
        # Imported here, so that the service's launcher stays small.
        from basketry.command import mine

        mine.main(sys.argv[2:])
    else:
        service.run_module("app.cli")


if __name__ == "__main__":
    main()
