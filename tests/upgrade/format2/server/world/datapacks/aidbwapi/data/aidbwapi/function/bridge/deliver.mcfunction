# Run by the bridge, once it has written the response into the draft. The macro gets two ids and
# a checked function name, and never the answer.
$execute unless data storage aidbwapi:bridge draft{stamp:$(stamp)} run return fail
$execute unless data storage aidbwapi:bridge tickets[{id:$(id)}] run return fail

data modify storage aidbwapi:io response set from storage aidbwapi:bridge draft.response
$data modify storage aidbwapi:io response.context set from storage aidbwapi:bridge letters[{id:$(id)}].context

# Striking the id off is the record that it was handled. It happens in the same command as the
# callback, so the bridge can send this again and again, and the callback still runs once.
$data remove storage aidbwapi:bridge tickets[{id:$(id)}]
$data remove storage aidbwapi:bridge letters[{id:$(id)}]
function aidbwapi:bridge/advance
data remove storage aidbwapi:bridge draft
data remove storage aidbwapi:bridge refusing
$function $(callback)
