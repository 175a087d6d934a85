# Silence ends the talk, and so does walking away.
execute if data storage aidbwapi:io response.error run return fail
execute unless entity @e[type=minecraft:interaction,tag=talking_villager,distance=..8] run return fail
data modify storage aidbwapi:io request set value {}
data modify storage aidbwapi:io request.prompt set from storage aidbwapi:io response.parts
function talking_villager:ask
