"""`goldless publish`: bring outputs/published up to date, and what the library ships of it."""

from collections.abc import Sequence
from typing import Any

from goldless.errors import InputError
from goldless.io.output_folder import as_json
from goldless.io.storage import write_files
from goldless.paths import CHECKOUT, outputs_folder
from goldless.progress import tell
from goldless.study import manifest, measurements, origin, runner


def publish(
    only: str | None = None,
    afresh: bool = False,
    carry: Sequence[str] = (),
    overrides: dict[str, Any] | None = None,
) -> str:
    """Run the notebooks into outputs/published, and return what to tell the user.

    They take the measurements that still apply, unless `afresh`. Some notebooks show the tools at
    work, which use the shipped copies. So if those have changed, all are reported a second time.
    """
    if CHECKOUT is None:
        raise InputError("goldless publish works only in a checkout of the project.")
    if origin.is_modified():
        raise InputError("Commit lib/ and notebooks/ first, so that the run can name its commit.")
    published = outputs_folder() / "published"
    if afresh:
        plan = runner.plan("study", only, None, published, overrides, carry)
    else:
        plan = runner.plan(None, only, published, published, overrides, carry)
    runner.run(plan)

    _ship_renames(manifest.read(published)["notebooks"])
    changed = {
        shipped: (published / name).read_bytes()
        for name, shipped in origin.SHIPPED_COPIES.items()
        if shipped.read_bytes() != (published / name).read_bytes()
    }
    if changed:
        write_files(changed)
        tell(f"Shipped {' and '.join(path.name for path in changed)}. Reporting a second time.")
        plan = runner.plan(None, None, published, published)
        runner.run(plan)
    return f"{runner.summary(plan)}\nRead them, then commit outputs/published and lib/."


def _ship_renames(records: dict[str, manifest.Record]) -> None:
    """Add the renames that the published measurements were carried over to those that ship."""
    groups = measurements.same_code()
    for record in records.values():
        for measurement in measurements.saved_in(record).values():
            if measurement.earlier_code:
                codes = {measurement.code, *measurement.earlier_code}
                joined = codes.union(*(group for group in groups if group & codes))
                groups = [joined, *(group for group in groups if not group & codes)]
    table = {"format": 1, "groups": sorted(sorted(group) for group in groups)}
    write_files({origin.SAME_CODE: as_json(table)})
