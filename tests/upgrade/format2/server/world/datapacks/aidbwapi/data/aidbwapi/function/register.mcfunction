# Registers a category of the store. Takes storage aidbwapi:io request:
#   {category, callback?, context?}
data modify storage aidbwapi:bridge ticket set value {kind:"register"}
return run function aidbwapi:bridge/enqueue
