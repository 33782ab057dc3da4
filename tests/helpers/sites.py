"""Site files for tests."""

from pitwatch.site.load import load_site

TWO_LEVELS = """[
  { level = "alarm", at_or_above = 1.0, clear_below = 0.8 },
  { level = "critical", at_or_above = 1.5, clear_below = 1.2 },
]"""


def header(url="mqtt://127.0.0.1:1883", regulation="none", settings=""):
    return (
        f'[site]\nid = "test"\ntimezone = "Asia/Shanghai"\nregulation = "{regulation}"\n'
        f'data_dir = "data"\n\n[broker]\nurl = "{url}"\n{settings}\n'
    )


def sensor(id="T1", limits=TWO_LEVELS, quantity="ch4", unit="%", more=""):
    return (
        f'\n[[sensor]]\nid = "{id}"\nquantity = "{quantity}"\nunit = "{unit}"\n'
        f"limits = {limits}\n{more}\n"
    )


def write_site(folder, *sections, **options):
    path = folder / "site.toml"
    path.write_text(header(**options) + "".join(sections or [sensor()]), encoding="utf-8")
    return path


def make_site(folder, *sections, **options):
    return load_site(write_site(folder, *sections, **options))
