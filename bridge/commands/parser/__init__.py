"""A command tree that parses as Brigadier does. It knows no command of its own."""
