// It only logs what a player types. The bridge reads that line, checks it, and answers.
// Players only. In the console, dbwapi stays an unknown command, which the server logs itself.
__config() -> {
  'scope' -> 'global',
  'command_permission' -> $permission,
  'arguments' -> {$arguments},
  'commands' -> {
    $commands
  }
};

send(line, is_withheld) -> (
  p = system_info('source_entity');
  if(p, logger('DBWAPI ' + encode_json([p~'command_name', line, is_withheld])));
  1
);
