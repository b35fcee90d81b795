"""Parse the arguments, call one command, print."""


def main() -> None:
    from mlexp.cli.app import app
    from mlexp.cli.streams import harden_streams

    harden_streams()
    app(prog_name="mlexp")
