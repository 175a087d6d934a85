// Runs a KubeJS script on Rhino, with Java's own strings, and has Steve use each command once.
//
//   rhino -version 200 on_rhino.js SCRIPT
function Node (name) {
  this.name = name
  this.children = []
}
Node.prototype.then = function (child) { this.children.push(child); return this }
Node.prototype.executes = function (run) { this.run = run; return this }
Node.prototype.requires = function (allows) { this.allows = allows; return this }
Node.prototype.suggests = function (suggest) { suggest(null, null); return this }

var source = { player: { username: new java.lang.String('Steve') }, hasPermission: () => true }
var use = node => { node.run({ source: source }); node.children.forEach(use) }
var console = { info: line => print(line), error: error => { throw error } }
var lastListeners = []
var NativeEvents = { onEvent: (priority, name, listener) => lastListeners.push(listener) }
var ServerEvents = {
  afterRecipes: () => {},
  tick: () => {},
  commandRegistry: listener => listener({
    dispatcher: { getRoot: () => ({ getChild: () => null }) },
    register: node => node.allows(source) && use(node),
    commands: { literal: name => new Node(name), argument: name => new Node(name) },
    arguments: { GREEDY_STRING: { create: () => null, getResult: () => new java.lang.String('"a"\nb') } },
    builtinSuggestions: { suggest: names => names.length }
  })
}

load(arguments[0])
lastListeners.forEach(listener => listener())
