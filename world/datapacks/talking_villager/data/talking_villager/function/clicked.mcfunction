execute on target unless score @s talking_villager.wait matches 1.. run function talking_villager:visit
data remove entity @s interaction
