# The bridge runs this function when the answer is ready, as the player who asked.
# The answer is in: storage aidbwapi:io response
# Never put the answer in a macro, because the model's text could then run as a command.

# If the request failed, show the reason and stop.
execute if data storage aidbwapi:io response.error run return run function aidbwapi:show

# Put a name in front of the answer, and show it to the player.
data modify storage aidbwapi:io response.parts prepend value "<mypack> "
function aidbwapi:show
