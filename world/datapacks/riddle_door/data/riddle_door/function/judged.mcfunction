execute if data storage aidbwapi:io response.error run return run function aidbwapi:show

data modify storage aidbwapi:io response.parts set value ["<Door> "]
data modify storage aidbwapi:io response.parts append from storage aidbwapi:io response.field_parts.remark[]
function aidbwapi:show

execute unless data storage aidbwapi:io response.fields{correct:true} run return fail
execute store result score #door riddle_door.number run data get storage aidbwapi:io response.context.door
execute as @e[type=minecraft:interaction,tag=riddle_door] if score @s riddle_door.number = #door riddle_door.number at @s run function riddle_door:open
