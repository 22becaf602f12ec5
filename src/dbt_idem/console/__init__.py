"""What every subcommand shares at the terminal: options, output and exit codes."""
