execute if data storage aidbwapi:io response{ok:true} run data modify storage aidbwapi:io response.parts prepend value "<Bramble> "
function aidbwapi:show
playsound minecraft:entity.villager.ambient neutral @s
