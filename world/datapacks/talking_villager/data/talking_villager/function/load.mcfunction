scoreboard objectives add talking_villager.wait dummy
scoreboard objectives add talking_villager.visits dummy

data modify storage aidbwapi:io request set value {category:"talking_villager"}
function aidbwapi:register
