"""`python -m bagwise` runs the command that pip installed, even where it is not on the PATH."""

import os
import sys
from importlib.metadata import files

for file in files("bagwise") or []:
    if file.name == "bagwise":
        os.execv(str(file.locate()), ["bagwise", *sys.argv[1:]])
sys.exit("bagwise: this package was built without the command; docs/install.md says what it needs")
