"""Write the shipped YAML and the reference page from the settings schema. Run it with `make reference`."""

import json
import textwrap
from pathlib import Path

from people_bg_seg.ros.parameters import NodeSettings, parameter_default
from people_bg_seg.settings import Option, Settings, options

ROOT = Path(__file__).parents[1]

PAGE = """# Settings

<!-- Written by `make reference` from the schema. -->

A setting has one name everywhere:

| Interface | Example |
|---|---|
| Python | `Settings(min_person_height_px=60)` |
| Command line | `--min-person-height-px 60` |
| ROS parameter | `-p min_person_height_px:=60`, or a copy of [default.yaml](../config/default.yaml) |
| Launch argument | `min_person_height_px:=60` |

ROS parameters have no null, so there `0` or `""` means unset.

{pipeline}

## Only in the node

Every setting can change while the node runs, except those marked as fixed.

{node}
"""


def table(settings: list[Option]) -> str:
    rows = ["| Setting | Values | Default | Meaning |", "|---|---|---|---|"]
    for option in settings:
        default = "unset" if option.default is None else f"`{str(option.default).lower()}`"
        values, meaning = option.allowed or option.kind.__name__.lower(), option.help + " Fixed." * option.fixed
        rows.append(f"| `{option.name}` | {values} | {default} | {meaning} |")
    return "\n".join(rows)


def parameter_file() -> str:
    lines = [
        '# Every parameter at its default, from `make reference`. 0 or "" means unset.',
        "/**:",
        "  ros__parameters:",
    ]
    for option in options(Settings) + options(NodeSettings):
        text = option.help + (f" Values: {option.allowed}." if option.allowed else "")
        lines += textwrap.wrap(text, 116, initial_indent="    # ", subsequent_indent="    # ")
        lines.append(f"    {option.name}: {json.dumps(parameter_default(option))}")
    return "\n".join(lines) + "\n"


def generated() -> dict[Path, str]:
    page = PAGE.format(pipeline=table(options(Settings)), node=table(options(NodeSettings)))
    return {ROOT / "docs/settings.md": page, ROOT / "config/default.yaml": parameter_file()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
