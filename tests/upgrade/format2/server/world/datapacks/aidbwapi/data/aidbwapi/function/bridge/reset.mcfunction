# Drops every request that is waiting. Their callbacks never run.
data remove storage aidbwapi:bridge tickets
data remove storage aidbwapi:bridge backlog
data remove storage aidbwapi:bridge letters
