"""The commands other than the daemon: record, replay, bench and demo."""
