# Five seconds between greetings, so that one player's clicking does not spend the whole budget.
scoreboard players set @s talking_villager.wait 100
data modify storage aidbwapi:io request set value {category:"talking_villager",key:"visits",player:true,callback:"talking_villager:greet"}
function aidbwapi:add
