# Asks the AI a question. To try it, type this in the game: /function mypack:ask
# The bridge replaces {player} with the name of the player who runs this function.
data modify storage aidbwapi:io request set value {prompt:"Greet {player} in one short sentence.",callback:"mypack:answer"}
function aidbwapi:ask
