from bridge.commands.call import Group

COMMANDS = Group()
