// It only logs what a player types. The bridge reads that line, checks it, and answers.
function registerDbwapiCommands(event) {
  let outline = $outline
  let Commands = event.commands, Rest = event.arguments.GREEDY_STRING

  let log = (ctx, line, isWithheld) => {
    let player = ctx.source.player
    if (player) console.info('DBWAPI ' + JSON.stringify([String(player.username), line, isWithheld]))
    return 1
  }

  let build = (branch, words) => {
    let node = Commands.literal(branch.word).executes(ctx => log(ctx, words, 0))
    if (branch.takesText) {
      let text = Commands.argument('text', Rest.create(event)).executes(ctx =>
        branch.isWithheld ? log(ctx, words, 1) : log(ctx, words + ' ' + Rest.getResult(ctx, 'text'), 0))
      let names = outline.lists[branch.names]
      node.then(names ? text.suggests((ctx, tab) => event.builtinSuggestions.suggest(names, tab)) : text)
    }
    return (branch.below || []).reduce((to, next) => to.then(build(next, words + ' ' + next.word)), node)
  }

  // Players only. In the console, dbwapi stays an unknown command, which the server logs itself.
  // If the game is upgraded past hasPermission while this file is here, the commands are hidden.
  outline.roots.filter(root => !event.dispatcher.getRoot().getChild(root.word)).forEach(root =>
    event.register(build(root, root.word).requires(source =>
      source.player != null && source.hasPermission != null && source.hasPermission(root.level || 0))))
}

// Register after every mod. The game would merge a later command of the same name into ours, and
// it would lose its own permission check. An error must not reach the game, which would not start.
let dbwapiRegistry = null
ServerEvents.commandRegistry(event => { dbwapiRegistry = event })
NativeEvents.onEvent('lowest', 'net.neoforged.neoforge.event.RegisterCommandsEvent', () => {
  try {
    registerDbwapiCommands(dbwapiRegistry)
  } catch (error) {
    console.error(error)
  }
})
