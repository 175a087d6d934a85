execute if data storage aidbwapi:io response.error run return run function aidbwapi:show
data modify storage aidbwapi:io response.parts prepend value "<Bramble> "
function aidbwapi:show
playsound minecraft:entity.villager.ambient neutral @s
data modify storage aidbwapi:io request set value {name:"Bramble",callback:"talking_villager:heard"}
function aidbwapi:listen
