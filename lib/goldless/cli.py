"""The `goldless` command."""

import argparse
import sys
from pathlib import Path

from goldless.errors import InputError


def _parser() -> argparse.ArgumentParser:
    about = "Evaluate question answering and search without gold labels."
    parser = argparse.ArgumentParser(prog="goldless", description=about)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run the study's notebooks", allow_abbrev=False)
    run.add_argument(
        "--profile", metavar="NAME|FILE", help="sample (the default), study, paper or a YAML file"
    )
    run.add_argument("--only", metavar="03,04", help="run these notebooks alone")
    run.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="RUN_DIR",
        help="take earlier notebooks' tables, and by default the profile, from this run",
    )
    run.add_argument("--out", type=Path, metavar="DIR", help="by default outputs/PROFILE")
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter; may be repeated",
    )
    return parser


def main(argv: list[str] | None = None) -> int:
    """Return 0, or 2 after a user's mistake, or 1 if a notebook fails for another reason."""
    options = _parser().parse_args(argv)
    from goldless.study import runner  # after parsing, so that --help is quick
    from goldless.study.execution import NotebookError

    try:
        overrides = dict(options.parameters)
        plan = runner.plan(options.profile, options.only, options.source, options.out, overrides)
        runner.run(plan)
        print(runner.summary(plan))
    except (InputError, NotebookError) as error:
        print(f"goldless: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("\ngoldless: stopped. The same command resumes from the cache.", file=sys.stderr)
        return 130
    return 0
