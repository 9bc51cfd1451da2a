"""MODULE FUNCTION JSON: call it with those arguments, and print what it returns as JSON."""

import json
import sys
from importlib import import_module

module, function, arguments = sys.argv[1:]
work = getattr(import_module(f"benchmarks.speed.loops.{module}"), function)
print(json.dumps(work(**json.loads(arguments))))
