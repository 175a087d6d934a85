"""The settings file and the key names file: typed, checked and saved."""
