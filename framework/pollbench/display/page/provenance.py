"""Where a run's figures came from, and how to get them again."""

from collections.abc import Mapping
from typing import Any

from pollbench.core.shell import quoted
from pollbench.display.grid import Grid, words
from pollbench.display.page.parts import CodeBlock, Fold, Part, Section

_FILE = "sha256:"


def command(info: Mapping[str, Any]) -> str:
    """The command that repeats a run, from its `run.json`."""
    # An older record does not say which estimators the user named, so name them all.
    named = info.get("named", {"estimators": info["estimators"], "sources": []})
    plugins = [name for name, version in info["versions"].items() if version.startswith(_FILE)]
    given = (info.get("archives", {}).get(name, name) for name in info["benchmarks"])
    line = ["pollbench", "run", *dict.fromkeys(given)]
    for flag, names in (
        ("-e", named["estimators"]),
        ("-s", named["sources"]),
        ("--league", info.get("leagues", [])),
        ("--covariates", named.get("covariates", [])),
        ("--days-before", map(str, info.get("days_before", []))),
        ("--plugin", plugins),
    ):
        line += [word for name in names for word in (flag, name)]
    line += ["--seed", str(info["seed"])]
    if info["replicates"]:
        line += ["--replicates", str(info["replicates"])]
    if not info["twins"]:
        line.append("--no-twins")
    return quoted(*line)


def provenance(info: Mapping[str, Any]) -> Section:
    """The command, the seed, the versions and the data's credits."""
    public = [name for name in info["benchmarks"] if name not in info.get("archives", {})]
    fetch = quoted("pollbench", "fetch", *public) + "\n" if info["data"] and public else ""
    versions = ", ".join(f"{name} {version[:19]}" for name, version in info["versions"].items())
    parts: list[Part] = [
        CodeBlock(fetch + command(info)),
        f"The seed was {info['seed']}. Anything that was passed as a Python object needs a plugin "
        f"that registers it. Versions: {versions}.",
    ]
    if credits := info.get("credits"):
        parts.append(Grid("", [words("Data credits", credits)], shown=len(credits)))
    if files := info["data"]:
        grid = Grid("", [words("File", files), words("SHA-256", files.values())])
        parts.append(Fold("Data files", [grid]))
    return Section("Reproduce this run", parts)
