"""The way from a serial port to a program on the board: port, REPL, then framed link."""
