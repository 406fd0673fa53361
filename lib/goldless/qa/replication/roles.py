"""What part each setting plays: its data's `role`, and whether its reader was `tuned` on that."""

import pandas as pd


def with_roles(table: pd.DataFrame, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """Give each row its setting's `role` and `tuned`, from `known` or else from the table."""
    known = table if known is None else known
    if "tuned" not in known:
        known = _of_release_0_1(known["setting"])
    roles = known.drop_duplicates("setting").set_index("setting")
    return table.assign(**{name: table["setting"].map(roles[name]) for name in ("role", "tuned")})


def _of_release_0_1(settings: pd.Series) -> pd.DataFrame:
    """Its tables say these things only in the names that its notebook 02 gave."""
    adapted, unadapted = (settings.str.endswith(end) for end in (", adapted", ", unadapted"))
    role = (adapted | unadapted).map({True: "target", False: "source"})
    return pd.DataFrame({"setting": settings, "role": role, "tuned": ~unadapted})
