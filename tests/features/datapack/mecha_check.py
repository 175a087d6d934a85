"""Run by mecha's own Python. Reads a JSON list of functions' texts, and prints those it refuses."""

import json
import sys

from mecha import DiagnosticError, Mecha

parser = Mecha(version=sys.argv[1])
refused = {}
for text in json.load(sys.stdin):
    try:
        parser.parse(text + "\n", using="root")
    except DiagnosticError as error:
        refused[text] = str(error)
print(json.dumps(refused))
