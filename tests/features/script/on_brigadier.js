// Runs a KubeJS script on a port of Brigadier, and prints what comes of each line.
//
//   node on_brigadier.js SCRIPT [[op level or null for the console, line], ...]
//
// With NO_HAS_PERMISSION set, a sender lacks that method, as in 1.21.11 and later.
// LATER_COMMAND names a command for ops that a mod registers after KubeJS has had its turn.
const { CommandDispatcher, argument, greedyString, literal } = require('@jsprismarine/brigadier')

const [file, lines] = process.argv.slice(2)
const dispatcher = new CommandDispatcher()
let logged = null
const listeners = { normal: [], lowest: [] }

function suggesting (builder) {
  const suggests = builder.suggests.bind(builder)
  builder.suggests = getSuggestions => suggests({ getSuggestions })
  return builder
}

const event = {
  dispatcher,
  register: command => dispatcher.register(command),
  commands: { literal, argument: (name, type) => suggesting(argument(name, type)) },
  arguments: { GREEDY_STRING: { create: () => greedyString(), getResult: (ctx, name) => ctx.getArgument(name) } },
  builtinSuggestions: {
    suggest (names, tab) {
      names.filter(name => name.startsWith(tab.getRemaining())).forEach(name => tab.suggest(name))
      return tab.buildPromise()
    }
  }
}

async function tryLine ([level, line]) {
  const source = {
    player: level === null ? null : { username: 'Steve' },
    hasPermission: process.env.NO_HAS_PERMISSION ? undefined : needed => level === null || level >= needed
  }
  const parse = dispatcher.parse(line, source)
  const tab = (await dispatcher.getCompletionSuggestions(parse)).getList().map(one => one.getText())
  logged = null
  try {
    await dispatcher.execute(parse)
  } catch (error) {
    if (!error.getRawMessage) throw error
  }
  return { tab, logged }
}

async function main () {
  dispatcher.register(literal('give').requires(source => source.hasPermission?.(2)).executes(() => 1))
  require('vm').runInNewContext(require('fs').readFileSync(file, 'utf8'), {
    ServerEvents: {
      commandRegistry: listener => listeners.normal.push(() => listener(event)),
      afterRecipes: () => {},
      tick: () => {}
    },
    NativeEvents: { onEvent: (priority, name, listener) => listeners[priority].push(listener) },
    console: { info: line => { logged = line }, error: error => { throw error } }
  })
  if (process.env.LATER_COMMAND) {
    const wipe = literal('wipe').executes(() => { logged = 'The mod ran'; return 1 })
    const command = literal(process.env.LATER_COMMAND).requires(source => source.hasPermission(4))
    listeners.normal.push(() => dispatcher.register(command.then(wipe)))
  }
  for (const listener of [...listeners.normal, ...listeners.lowest]) listener()
  const results = []
  for (const line of JSON.parse(lines)) results.push(await tryLine(line))
  console.log(JSON.stringify(results))
}

main()
