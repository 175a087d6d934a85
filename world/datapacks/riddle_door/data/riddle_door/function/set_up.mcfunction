# An invisible box round the bars notes who clicks them. Its number tells it from other doors.
data merge entity @s {Tags:["riddle_door"],width:1.2f,height:2.0f}
execute store result score @s riddle_door.number run scoreboard players add #newest riddle_door.number 1
