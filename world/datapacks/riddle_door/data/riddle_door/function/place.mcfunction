# Run this in the middle of a doorway: /function riddle_door:place
fill ~ ~ ~ ~ ~1 ~ minecraft:iron_bars keep
execute summon minecraft:interaction run function riddle_door:set_up
