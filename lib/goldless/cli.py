"""The `goldless` command. Each branch imports its own code, so that --help is quick."""

import gc
import io
import sys
import warnings
from typing import Any

from goldless.arguments import parser
from goldless.errors import InputError, NotebookError


def main(argv: list[str] | None = None) -> int:
    """Return 0, or 2 after a user's mistake, or 3 if a result is below `--fail-under`.

    Return 1 if a notebook fails, two runs of the study disagree, or a tool's new results are worse.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks a letter
    warnings.formatwarning = _without_source_line
    gc.set_threshold(100_000)  # importing torch makes millions of objects that all stay
    try:
        options = vars(parser().parse_args(argv))
        if "prefixes" in options:
            options["prefixes"] = [(model, pair) for model, *pair in options["prefixes"]]
        if "parameters" in options:
            options["overrides"] = options.pop("parameters")
        for name in options.keys() & {"overrides", "columns", "runs", "prefixes", "engines"}:
            options[name] = _mapping(options[name])
        return _dispatch(options.pop("command"), options)
    except (InputError, NotebookError) as error:
        print(f"goldless: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:  # a full disk or a locked folder, met inside another library
        print(
            f"goldless: {error.filename or 'a file'}: {error.strerror or error}.", file=sys.stderr
        )
        return 2
    except KeyboardInterrupt:
        print("\ngoldless: stopped. The same command resumes from the cache.", file=sys.stderr)
        return 130


def _without_source_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"{message}\n"


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, value in pairs:
        if dict(pairs)[key] != value:
            raise InputError(f"{key} is given twice. Keep one.")
    return dict(pairs)


def _names_a_tools_folder(*folders: Any) -> bool:
    """Whether `goldless qa` or `goldless search` wrote any of these."""
    from goldless.io.output_folder import tool_of  # only now: it loads pandas

    return any(map(tool_of, folders))


def _dispatch(command: str, options: dict[str, Any]) -> int:
    match command:
        case "run":
            from goldless.study import runner

            solutions = options.pop("solutions")
            plan = runner.plan(**options)
            runner.run(plan, solutions)
            print(runner.summary(plan))
        case "experiment":
            from goldless.study.experiment import experiment

            print(experiment(**options))
        case "publish":
            from goldless.study.publishing import publish

            print(publish(**options))
        case "qa" | "search":
            import goldless

            tool = goldless.assess_answers if command == "qa" else goldless.compare_search
            result = tool(**options)
            print(f"{result}\n\nThe results are in {options['out']}")
            return 0 if result.summary.get("passed", True) else 3
        case "calibrate":
            from goldless.tools.answers.calibrate import calibrate

            print(calibrate(**options))
        case "label":
            from goldless.tools.label import label

            print(label(**options))
        case "compare" if _names_a_tools_folder(options["first"], options["second"]):
            from goldless.tools.changes import compare_results

            if options["figure"]:
                raise InputError("--figure draws two runs of the study, not a tool's results.")
            change = compare_results(options["first"], options["second"])
            print(change)
            return 1 if change.is_worse else 0
        case "compare":
            from goldless.study.comparison import compare

            text, agree = compare(**options)
            print(text)
            return 0 if agree else 1
        case "site":
            from goldless.study.site import build

            print(f"Open {build(**options)}")
        case "fetch":
            from goldless.study.offline import gather

            print(gather(**options))
        case "cache":
            from goldless.runtime.cache import show_or_prune

            print(show_or_prune(**options))
        case "benchmark":
            from goldless.benchmarks import benchmark

            benchmark(**options)
    return 0
