# Hands this player's next chat line to the callback. Takes storage aidbwapi:io request:
#   {callback, name?, seconds?, context?}
# It may wait long, so it takes its place among the questions.
data modify storage aidbwapi:bridge ticket set value {kind:"ask",listens:true}
return run function aidbwapi:bridge/enqueue
