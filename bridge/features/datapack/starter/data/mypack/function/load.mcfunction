# The server runs this function when it starts, and after each reload.
# It registers a category of the store, in which this pack can keep values.
data modify storage aidbwapi:io request set value {category:"mypack"}
function aidbwapi:register
