# Reads a stored value. Takes storage aidbwapi:io request:
#   {category, key, player?, callback, context?}
data modify storage aidbwapi:bridge ticket set value {kind:"get"}
return run function aidbwapi:bridge/enqueue
