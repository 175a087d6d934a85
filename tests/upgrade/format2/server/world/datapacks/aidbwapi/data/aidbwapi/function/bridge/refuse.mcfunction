# Answers at once that the queue is full.
data modify storage aidbwapi:io response set value {ok:false,error:"QUEUE_FULL",message:"Too many requests are waiting. Try again in a moment."}
# The bridge leaves a translation there, if the server's language is not English.
data modify storage aidbwapi:io response.message set from storage aidbwapi:bridge queue_full
data modify storage aidbwapi:io response.context set from storage aidbwapi:io request.context

# The bridge tells the admin, since a request with no callback has nobody else to tell.
execute unless data storage aidbwapi:bridge ticket{kind:"ask"} run data modify storage aidbwapi:bridge refused set value true
# A callback that tries again on an error would otherwise never end.
execute if data storage aidbwapi:bridge refusing run return fail
data modify storage aidbwapi:bridge refusing set value true
execute if data storage aidbwapi:bridge ticket{kind:"ask"} unless data storage aidbwapi:io request.callback run function aidbwapi:show
execute if data storage aidbwapi:io request.callback run function aidbwapi:bridge/call with storage aidbwapi:io request
data remove storage aidbwapi:bridge refusing
return fail
