# Queues the request for the bridge. Returns 1, or fails if the queue is full.
# Questions have a share of their own, so that slow answers keep nothing from being stored.
execute if data storage aidbwapi:bridge backlog[3999] run return run function aidbwapi:bridge/refuse
execute if data storage aidbwapi:bridge ticket{kind:"ask"} store result storage aidbwapi:bridge ticket.asks int 1 if data storage aidbwapi:bridge letters[{kind:"ask"}]
execute if data storage aidbwapi:bridge ticket{asks:100} run return run function aidbwapi:bridge/refuse
data remove storage aidbwapi:bridge ticket.asks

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
data modify storage aidbwapi:bridge letters[-1].kind set from storage aidbwapi:bridge ticket.kind
data modify storage aidbwapi:bridge letters[-1].wrapped.request set from storage aidbwapi:io request
data modify storage aidbwapi:bridge letters[-1].context set from storage aidbwapi:io request.context
data remove storage aidbwapi:bridge letters[-1].wrapped.request.context

data modify storage aidbwapi:bridge backlog append from storage aidbwapi:bridge ticket
function aidbwapi:bridge/advance
return 1
