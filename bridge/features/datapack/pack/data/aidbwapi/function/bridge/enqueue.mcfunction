# Queues the request for the bridge. Returns 1, or fails if the queue is full.
execute if data storage aidbwapi:bridge tickets[99] run return run function aidbwapi:bridge/refuse

# The bridge polls the tickets, so they hold nothing of the caller's making. The id is random:
# a counter would repeat itself after a crash, or in a restored world.
data modify storage aidbwapi:bridge ticket.id set value [I;0,0]
execute store result storage aidbwapi:bridge ticket.id[0] int 1 run random value 0..2000000000
execute store result storage aidbwapi:bridge ticket.id[1] int 1 run random value 0..2000000000
execute if entity @s[type=minecraft:player] run data modify storage aidbwapi:bridge ticket.player set from entity @s UUID
execute if function aidbwapi:bridge/is_modern run data modify storage aidbwapi:bridge ticket.modern set value true

# The context never leaves the server, so it keeps its exact types at any size.
data modify storage aidbwapi:bridge letters append value {wrapped:{request:{}}}
data modify storage aidbwapi:bridge letters[-1].id set from storage aidbwapi:bridge ticket.id
data modify storage aidbwapi:bridge letters[-1].wrapped.request set from storage aidbwapi:io request
data modify storage aidbwapi:bridge letters[-1].context set from storage aidbwapi:io request.context
data remove storage aidbwapi:bridge letters[-1].wrapped.request.context

data modify storage aidbwapi:bridge tickets append from storage aidbwapi:bridge ticket
return 1
