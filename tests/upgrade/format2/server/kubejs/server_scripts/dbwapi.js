// Written by dbwapi, which writes it again when it must. To keep edits, delete this line.
// It only logs what a player types. The bridge reads that line, checks it, and answers.
ServerEvents.commandRegistry(event => {
  let outline = {"roots":[{"word":"dbwapi","below":[{"word":"status"},{"word":"reload"},{"word":"version"},{"word":"help","takesText":true},{"word":"config","below":[{"word":"show"},{"word":"debug","takesText":true,"names":"namesA"},{"word":"timeout","takesText":true},{"word":"language","takesText":true,"names":"namesB"}]},{"word":"keyname","below":[{"word":"list"},{"word":"info","takesText":true,"names":"namesC"},{"word":"add","takesText":true,"isWithheld":true},{"word":"seturl","takesText":true,"names":"namesC","isWithheld":true},{"word":"setkey","takesText":true,"names":"namesC","isWithheld":true},{"word":"budget","takesText":true,"names":"namesC"},{"word":"remove","takesText":true,"names":"namesC"}]},{"word":"model","below":[{"word":"list"},{"word":"info","takesText":true,"names":"namesD"},{"word":"add","takesText":true},{"word":"move","takesText":true,"names":"namesD"},{"word":"priority","takesText":true,"names":"namesD"},{"word":"limit","takesText":true,"names":"namesD"},{"word":"price","takesText":true,"names":"namesD"},{"word":"enable","takesText":true,"names":"namesD"},{"word":"disable","takesText":true,"names":"namesD"},{"word":"reset","takesText":true,"names":"namesD"},{"word":"resetall"},{"word":"remove","takesText":true,"names":"namesD"}]},{"word":"ai","below":[{"word":"status"},{"word":"test","takesText":true,"names":"namesD"},{"word":"usage"},{"word":"errors","below":[{"word":"clear"}],"takesText":true},{"word":"log","takesText":true},{"word":"unanswered"},{"word":"mute","takesText":true},{"word":"unmute","takesText":true},{"word":"pause"},{"word":"resume"},{"word":"diagnose","below":[{"word":"send"}]},{"word":"ask","takesText":true},{"word":"forget","takesText":true}]},{"word":"db","below":[{"word":"list"},{"word":"info","takesText":true},{"word":"get","takesText":true},{"word":"set","takesText":true},{"word":"delete","takesText":true},{"word":"save"},{"word":"errors","below":[{"word":"clear"}],"takesText":true}]},{"word":"webhook","below":[{"word":"set","takesText":true,"isWithheld":true},{"word":"test"},{"word":"remove"}]},{"word":"knowledge","below":[{"word":"list"}]},{"word":"plugin","below":[{"word":"list"},{"word":"new","takesText":true}]},{"word":"script","below":[{"word":"list"},{"word":"install"}]},{"word":"datapack","below":[{"word":"install"}]},{"word":"gateway","below":[{"word":"list"},{"word":"add","takesText":true},{"word":"remove","takesText":true},{"word":"grant","takesText":true},{"word":"revoke","takesText":true}]},{"word":"confirm","takesText":true}],"level":3},{"word":"ai","takesText":true},{"word":"oracle","takesText":true},{"word":"sage","takesText":true},{"word":"thrifty","takesText":true},{"word":"\u0438\u0438","takesText":true}],"lists":{"namesA":["false","true"],"namesB":["en","ja","ru"],"namesC":["broke","busy","dear","down","good","picky","proxied","revoked","thinker"],"namesD":["broke.m","busy.m","dear.m","down.m","good.m","good.spare","picky.m","proxied.m","revoked.m","thinker.m"]}}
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
  outline.roots.filter(root => !event.dispatcher.getRoot().getChild(root.word)).forEach(root =>
    event.register(build(root, root.word).requires(source =>
      source.player != null && source.hasPermission(root.level || 0))))
})
