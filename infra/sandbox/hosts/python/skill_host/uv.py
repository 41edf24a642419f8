"""The commands of uv that skills' instructions use, on the sandbox's own Python.

uv itself would make a new environment for each script, and so fetch again what was installed with the skill.
"""

import os
import re
import sys
from typing import NoReturn

_METADATA = re.compile(r"^# /// script$\s((?:^#(?:| .*)$\s)+?)^# ///$", re.MULTILINE)
_RELATIVE_IMPORT = re.compile(r"^from \.", re.MULTILINE)
_PIP = [
    "-m",
    "pip",
    "install",
    "--user",
    "--break-system-packages",
    "--no-cache-dir",
    "--no-input",
    "--retries=1",
]
_QUIET = ["--quiet", "--no-warn-script-location"]
_WITH_VALUE = {
    *("--with", "-w", "--with-requirements", "--from", "--directory", "--project", "--python", "-p"),
    *("--extra", "--group", "--index", "--index-url", "--extra-index-url", "--env-file", "--exclude-newer"),
}
_HANDLED = {
    *("--with", "-w", "--with-requirements", "--from", "--directory", "--env-file", "--no-env-file"),
    *("--script", "-s", "--module", "-m", "--version", "-V"),
}
_HARMLESS = {
    *("--quiet", "-q", "--verbose", "-v", "--no-progress", "--no-cache", "-n"),
    *("--project", "--no-project", "--frozen", "--locked", "--no-sync", "--isolated", "--active"),
}
_ENV_LINE = re.compile(
    r"""[ \t]*(?:(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*"""
    r"""(?:'([^']*)'|"((?:\\.|[^"\\])*)"|([^\s'"]*)))?[ \t]*(?:#.*)?\n"""
)
_ENV_EXPANSION = re.compile(r"\\(.)|\$(\w+)|\$\{(\w+)\}")

Options = dict[str, list[str]]


def _parse(arguments: list[str]) -> tuple[Options, list[str]]:
    """Splits off the leading options."""
    options: Options = {}
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        name, has_value, value = rest.pop(0).partition("=")
        if name == "--":
            break
        if name in _WITH_VALUE and not has_value and rest:
            value = rest.pop(0)
        options.setdefault(name, []).append(value)
    return options, rest


def _is_satisfied(wanted: str) -> bool:
    from importlib import metadata

    from pip._vendor.packaging.requirements import Requirement  # type: ignore[import-not-found,unused-ignore]

    try:
        requirement = Requirement(wanted)
        if requirement.marker and not requirement.marker.evaluate():
            return True
        # Only pip can tell, and it fetches nothing if all is there.
        if requirement.extras:
            return False
        return bool(requirement.specifier.contains(metadata.version(requirement.name), prereleases=True))
    except (ValueError, metadata.PackageNotFoundError):
        return False


def _install(arguments: list[str]) -> None:
    import subprocess

    # Standard input and output belong to the script.
    pip = [sys.executable, "-EP", *_PIP, *_QUIET, *arguments]
    if subprocess.run(pip, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit(f"uv: could not install {' '.join(arguments)}")


def _provide(options: Options, packages: list[str]) -> None:
    added = [*options.get("--with", []), *options.get("-w", [])]
    # A comma also stands between extras, and between bounds.
    packages = packages + [name for names in added for name in re.split(r",(?=\s*\w)(?![^\[]*\])", names)]
    lists = [f"--requirement={path}" for path in options.get("--with-requirements", [])]
    if lists or not all(map(_is_satisfied, packages)):
        _install([*lists, "--", *packages])


def _read(script: str) -> str:
    with open(script, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def _read_env_file(path: str) -> dict[str, str]:
    found: dict[str, str] = {}

    def expand(match: re.Match[str]) -> str:
        if escaped := match[1]:
            return "\n" if escaped == "n" else escaped
        return os.environ.get(name := match[2] or match[3], found.get(name, ""))

    if not os.path.exists(path):
        # An install leaves out .env, and gives the skill its secrets as variables.
        print(f"uv: {path} is skipped, as it does not exist.", file=sys.stderr)
        return found
    text, position = _read(path) + "\n", 0
    while position < len(text):
        if not (line := _ENV_LINE.match(text, position)):
            number = text.count("\n", 0, position) + 1
            advice = "Write NAME=VALUE, and quote a value that has spaces."
            print(f"uv: line {number} of {path} is skipped. {advice}", file=sys.stderr)
            position = text.index("\n", position) + 1
            continue
        if line[1]:
            found[line[1]] = line[2] or _ENV_EXPANSION.sub(expand, line[3] or line[4] or "")
        position = line.end()
    return found


def _apply(options: Options) -> None:
    """Applies the options that every command has, and names those that have no effect."""
    for name in sorted(options.keys() - _HANDLED - _HARMLESS):
        print(f"uv: {name} has no effect in this sandbox.", file=sys.stderr)
    for folder in options.get("--directory", []):
        os.chdir(folder)
    # As in uv, a later file wins over an earlier one, and the environment over both.
    for path in reversed([] if "--no-env-file" in options else options.get("--env-file", [])):
        for name, value in _read_env_file(path).items():
            os.environ.setdefault(name, value)


def _inline_dependencies(source: str) -> list[str]:
    if not (block := _METADATA.search(source)):
        return []
    import tomllib

    return list(tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])).get("dependencies", []))


def _run_script(options: Options, script: str, arguments: list[str]) -> NoReturn:
    source = _read(script)
    _provide(options, _inline_dependencies(source))
    path = os.path.relpath(script, os.environ["SKILL_DIR"])
    if _RELATIVE_IMPORT.search(source) and re.fullmatch(r"[^.]+/[^.]+\.py", path):
        # A relative import works only in a module of a package.
        os.environ["PYTHONPATH"] += os.pathsep + os.path.dirname(os.path.abspath(script))
        _become(["python3", "-P", "-m", path.removesuffix(".py").replace("/", "."), *arguments])
    _become(["python3", script, *arguments])


def _become(command: list[str]) -> NoReturn:
    os.execvp(command[0], command)


def _run(options: Options, target: str, arguments: list[str]) -> NoReturn:
    _apply(options)
    if options.keys() & {"--script", "-s"} or target.endswith(".py"):
        _run_script(options, target, arguments)
    _provide(options, [])
    is_module = options.keys() & {"--module", "-m"}
    _become([*(["python3", "-m"] if is_module else []), target, *arguments])


def _run_tool(options: Options, target: str, arguments: list[str]) -> NoReturn:
    _apply(options)
    package = target.removesuffix("@latest").replace("@", "==")
    _provide(options, options.get("--from", [package]))
    _become([re.split(r"[@=<>\[]", target)[0], *arguments])


def main(arguments: list[str]) -> None:
    options, command = _parse(arguments)
    _apply(options)
    match command:
        case ["run", *rest] if (parsed := _parse(rest))[1]:
            _run(parsed[0], parsed[1][0], parsed[1][1:])
        case ["tool", "run", *rest] if (parsed := _parse(rest))[1]:
            _run_tool(parsed[0], parsed[1][0], parsed[1][1:])
        case ["pip", "install", *rest] | ["tool", "install", *rest] | ["add", *rest]:
            _install([argument for argument in rest if argument != "--system"])
        case ["sync", "--script", script]:
            _provide({}, _inline_dependencies(_read(script)))
        case ["sync" | "venv", *_]:
            print("uv: the skill's dependencies were installed with it.", file=sys.stderr)
        case [] if {"--version", "-V"} & set(arguments):
            print("uv (Skillyard's stand-in)")
        case _:
            sys.exit("uv: this sandbox has only run, tool run, pip install, tool install, add and sync.")


try:
    main(sys.argv[1:])
except (OSError, ValueError) as error:
    sys.exit(f"uv: {error}")
