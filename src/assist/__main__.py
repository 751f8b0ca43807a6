"""The entry point of the archive, of `python -m assist`, and of a timer or hook that names this file."""

import sys

if __name__ == "__main__":
    if __file__.replace("\\", "/").endswith("/assist/__main__.py"):
        sys.path.append(__file__[: -len("/assist/__main__.py")])
    from assist.cli.main import main

    main()
