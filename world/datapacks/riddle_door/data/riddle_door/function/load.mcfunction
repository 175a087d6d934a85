scoreboard objectives add riddle_door.number dummy
scoreboard objectives add riddle_door.wait dummy
