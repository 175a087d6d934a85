# Asks the AI. Takes storage aidbwapi:io request:
#   {prompt, system?, choices?, fields?, conversation?, shared?, fresh?, persona?, knowledge?,
#    callback?, context?}
data modify storage aidbwapi:bridge ticket set value {kind:"ask"}
return run function aidbwapi:bridge/enqueue
