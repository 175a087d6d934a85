"""Works out what a modpack's scripts have changed."""
