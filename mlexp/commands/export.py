"""`mlexp export`: a saved model as a folder that predicts without mlexp."""

from pathlib import Path

from mlexp.runs.handover.export import export
from mlexp.runs.options import Options
from mlexp.runs.paths import command_line
from mlexp.runs.run import load_run


def export_command(name: str, folder: Path, options: Options) -> dict[str, str]:
    """Write the folder, and return the object for `--json`."""
    run = load_run(name, options.runs_dir, with_model=True)
    export(run, folder)
    candidate = run.saved_model[1]["candidate"]
    sentences = [
        f"Exported {candidate} to {folder}. MODEL_CARD.md there describes it.",
        f"To use it: {command_line('pip', 'install', '-r', folder / 'requirements.txt')}",
        f"and then: {command_line('python', folder / 'predict.py', 'IN.csv', 'OUT.csv')}",
    ]
    options.screen.conclusion([], sentences)
    return {"run": str(run.path), "command": "export", "model": candidate, "output": str(folder)}
