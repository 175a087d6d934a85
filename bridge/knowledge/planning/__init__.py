"""Works out the usual way to get each thing, and from that all that goes into an item."""
