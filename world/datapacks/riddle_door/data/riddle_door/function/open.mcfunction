execute if block ~ ~ ~ minecraft:iron_bars run setblock ~ ~ ~ minecraft:air
execute if block ~ ~1 ~ minecraft:iron_bars run setblock ~ ~1 ~ minecraft:air
playsound minecraft:block.iron_door.open block @a
kill @s
