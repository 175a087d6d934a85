execute if data storage aidbwapi:io response.error run return run function aidbwapi:show
# The bridge joins a prompt that is a list, so it needs no macro.
data modify storage aidbwapi:io request set value {prompt:["The traveller walks up, on visit number "]}
data modify storage aidbwapi:io request.prompt append string storage aidbwapi:io response.value
function talking_villager:ask
