"""The command line: parse the arguments, call one command, print."""
