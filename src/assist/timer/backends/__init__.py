"""Has the machine's own timer call `tick`: a systemd user timer, a launchd agent or a crontab line."""
