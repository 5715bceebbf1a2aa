"""Runs componentize-py, from the folder that the first argument names, on the author's own Python."""

import importlib
import re
import sys
from pathlib import Path

from wakehost_mend import mended

sys.path.insert(0, sys.argv.pop(1))
try:
    importlib.import_module("componentize_py").script()
except AssertionError as failure:
    # Of a failed import, the author needs the app's own frames, once, under the names that their files have.
    text = re.split(r"\n+Stack backtrace:", str(failure))[0]
    if "Traceback" in text:
        text = re.split(r"\n+Caused by:", text)[0]
    ours = r'  File "(/1/wakehost(_main|/_snapshot)|/python/importlib|<frozen).*\n(    .*\n)*'
    sys.exit(re.sub(ours, "", text).replace('File "/0/', 'File "'))

if sys.argv[-2] == "--output":
    component = Path(sys.argv[-1])
    component.write_bytes(mended(component.read_bytes()))
