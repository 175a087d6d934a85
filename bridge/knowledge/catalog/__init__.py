"""The catalog: an SQLite file of what the server's own files say.

`builder.py` writes the file, and `file.py` opens it. Each other module is one part of it, with its
tables, the function that fills them, and the class that queries them.
"""
