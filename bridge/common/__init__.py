"""Small pieces that every other part uses."""
