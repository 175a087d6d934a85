# Adds to a stored number, in one step. Takes storage aidbwapi:io request:
#   {category, key, amount?, min?, max?, player?, callback?, context?}
data modify storage aidbwapi:bridge ticket set value {kind:"add"}
return run function aidbwapi:bridge/enqueue
