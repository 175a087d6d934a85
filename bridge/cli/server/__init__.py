"""What `init`, `doctor` and `uninstall` share: inspecting a server and editing its settings."""
