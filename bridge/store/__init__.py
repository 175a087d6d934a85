"""Categories of JSON values, global and for each player, kept in plain files."""
