"""Follows a script's constants, loops and helper functions, to list its calls into the game.

Nothing is run: a script can reach no file, class or network from here. What only the game could
tell is an `Outside` value, and where a condition depends on one, both branches are followed.
"""
