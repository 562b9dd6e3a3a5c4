"""Where results go: tables, OSC, MIDI, MQTT, keys and saved clips."""
