# Moves the oldest of the backlog up to the tickets, which are kept short enough to be printed whole.
execute if data storage aidbwapi:bridge tickets[126] run return 0
execute unless data storage aidbwapi:bridge backlog[0] run return 0
data modify storage aidbwapi:bridge tickets append from storage aidbwapi:bridge backlog[0]
data remove storage aidbwapi:bridge backlog[0]
function aidbwapi:bridge/advance
