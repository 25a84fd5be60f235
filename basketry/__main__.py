"""The `basketry` command. `mine` is the library's, and the other commands are the service's."""

from basketry.command import service


def main() -> None:
    service.run_module("app.cli")


if __name__ == "__main__":
    main()
