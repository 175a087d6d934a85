# Stores a value. Takes storage aidbwapi:io request:
#   {category, key, value, expected?, if_missing?, player?, callback?, context?}
data modify storage aidbwapi:bridge ticket set value {kind:"set"}
return run function aidbwapi:bridge/enqueue
