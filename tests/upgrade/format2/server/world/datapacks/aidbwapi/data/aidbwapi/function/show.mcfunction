# Shows storage aidbwapi:io response to @s, as plain text: its parts, or its error's message.
data modify storage aidbwapi:bridge shown set value []
data modify storage aidbwapi:bridge shown append from storage aidbwapi:io response.parts[]
data modify storage aidbwapi:bridge shown append from storage aidbwapi:io response.message

# It is grey, so that no line of it passes for a player's chat.
# Without "interpret", 26.1 and later quote a string. With it, 1.21.4 and before read it as JSON.
execute if function aidbwapi:bridge/is_modern run return run tellraw @s {"storage":"aidbwapi:bridge","nbt":"shown[]","separator":"","color":"gray","interpret":true}
tellraw @s {"storage":"aidbwapi:bridge","nbt":"shown[]","separator":"","color":"gray"}
