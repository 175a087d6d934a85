scoreboard players remove @a[scores={riddle_door.wait=1..}] riddle_door.wait 1
execute as @e[type=minecraft:interaction,tag=riddle_door] if data entity @s interaction run function riddle_door:clicked
