// Its commands only log what a player types. The bridge reads that line, checks it, and answers.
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

// After each start and reload, write the final recipes to local/kubejs/export/ for the bridge.
// It only reads them, for a few milliseconds of each tick, so a reload takes no longer. It does not
// listen to ServerEvents.recipes, which would make KubeJS process every recipe on any server.
let dbwapiExport = null

function writeDbwapiFile(name, text) {
  JsonIO.write('local/kubejs/export/' + name + '.json', text == null ? null : JsonIO.parseRaw(text))
}

function startDbwapiExport(server) {
  let ArrayList = Java.loadClass('java.util.ArrayList')
  let JsonOps = Java.loadClass('com.mojang.serialization.JsonOps')
  return {
    run: String(Date.now()),
    recipes: new ArrayList(server.getRecipeManager().getRecipes()),
    codec: Java.loadClass('net.minecraft.world.item.crafting.Recipe').CODEC,
    ops: server.registryAccess().createSerializationContext(JsonOps.INSTANCE),
    next: 0,
    parts: 0,
    entries: []
  }
}

function encodeDbwapiRecipe(job, holder) {
  try {
    return String(job.codec.encodeStart(job.ops, holder.getRecipe()).getOrThrow().toString())
  } catch (error) {
    return '{}' // Some mods can read their recipes but not write them.
  }
}

// Return the job, or null once it is done. The index is written last, so it proves the rest whole.
function continueDbwapiExport(job) {
  let deadline = Date.now() + 4, partSize = 500
  while (job.next < job.recipes.size() && job.entries.length < partSize) {
    let holder = job.recipes.get(job.next++)
    job.entries.push(JSON.stringify(String(holder.getOrCreateId())) + ':' + encodeDbwapiRecipe(job, holder))
    if (Date.now() > deadline) return job
  }
  writeDbwapiFile('dbwapi_' + job.parts++, '{"run":"' + job.run + '","recipes":{' + job.entries.join(',') + '}}')
  job.entries = []
  if (job.next < job.recipes.size()) return job
  writeDbwapiFile('dbwapi', '{"run":"' + job.run + '","parts":' + job.parts + '}')
  return null
}

ServerEvents.afterRecipes(() => {
  try {
    writeDbwapiFile('dbwapi', null) // This deletes it.
    dbwapiExport = 'due'
  } catch (error) {
    console.warn('dbwapi cannot write the recipes: ' + error)
  }
})

ServerEvents.tick(event => {
  if (dbwapiExport == null) return
  let job = dbwapiExport
  dbwapiExport = null // After any error, it is not tried again until the next reload.
  try {
    dbwapiExport = job === 'due' ? startDbwapiExport(event.server) : continueDbwapiExport(job)
  } catch (error) {
    console.warn('dbwapi cannot write the recipes: ' + error)
  }
})
