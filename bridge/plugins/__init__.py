"""The API that plugins get, and the code that loads and guards them.

`Bridge` in `api.py` is what a plugin sees. It builds on `Handlers`, which has the decorators, and
on `Services`, which has the parts that need no server.
"""
