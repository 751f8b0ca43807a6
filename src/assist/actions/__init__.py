"""What people and agents do to tasks. The CLI, MCP and the wiki all come through here."""
