execute on target unless score @s talking_villager.wait matches 1.. run function talking_villager:recall
data remove entity @s interaction
