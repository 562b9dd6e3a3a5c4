"""Where samples come from: files, standard input, the microphone and labelled folders."""
