scoreboard players operation #door riddle_door.number = @s riddle_door.number
execute on target unless score @s riddle_door.wait matches 1.. run function riddle_door:listen
data remove entity @s interaction
