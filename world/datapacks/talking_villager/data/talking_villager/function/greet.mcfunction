# Runs as the player, with their stored count of visits. With none stored, the score becomes 0.
execute if data storage aidbwapi:io response.error run return run function aidbwapi:show
execute store result score @s talking_villager.visits run data get storage aidbwapi:io response.value
scoreboard players add @s talking_villager.visits 1

data modify storage aidbwapi:io request set value {category:"talking_villager",key:"visits",player:true}
execute store result storage aidbwapi:io request.value int 1 run scoreboard players get @s talking_villager.visits
data modify storage talking_villager:scratch visits set string storage aidbwapi:io request.value
function aidbwapi:set

# The bridge joins a prompt that is a list, so it needs no macro.
data modify storage aidbwapi:io request set value {\
    system:"You are Bramble, a gossipy Minecraft villager. Answer in two short sentences of plain text.",\
    prompt:["Greet the traveller. This is their visit number "],\
    callback:"talking_villager:speak"\
}
data modify storage aidbwapi:io request.prompt append from storage talking_villager:scratch visits
function aidbwapi:ask
