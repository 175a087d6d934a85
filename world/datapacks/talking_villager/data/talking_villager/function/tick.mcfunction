scoreboard players remove @a[scores={talking_villager.wait=1..}] talking_villager.wait 1
execute as @e[type=minecraft:interaction,tag=talking_villager] if data entity @s interaction run function talking_villager:clicked
