import os
import sys

from .cli.main import main

if __name__ == "__main__":
    # `-m` makes the current folder importable. If that is the workspace, a model could write a module there
    # which an SDK then imports, outside the sandbox.
    if sys.path[0] in ("", os.getcwd()):
        del sys.path[0]
    sys.exit(main())
