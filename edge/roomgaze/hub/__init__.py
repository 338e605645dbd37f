"""The daemon: its one loop, sensing, privacy, health, checks and systemd."""
