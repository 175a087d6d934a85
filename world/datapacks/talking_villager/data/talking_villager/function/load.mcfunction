scoreboard objectives add talking_villager.wait dummy

data modify storage aidbwapi:io request set value {category:"talking_villager"}
function aidbwapi:register
