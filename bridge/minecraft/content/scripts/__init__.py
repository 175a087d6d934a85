"""Works out what a pack's KubeJS and CraftTweaker scripts do to the recipes in its jars.

`export.py` reads the final recipes, where KubeJS has written them out. Without those, `tracing/`
lists the calls that the scripts would make, `kubejs.py` and `crafttweaker.py` turn the calls into
`edits.py`, and `effects.py` applies the edits.
"""
