"""The [console] section."""

from ipaddress import ip_address
from typing import Annotated

from pydantic import AfterValidator, Field

from pitwatch.site.entries import Entry
from pitwatch.site.schema import Text

Address = Annotated[str, AfterValidator(lambda text: str(ip_address(text)))]
HostName = Annotated[str, Field(pattern=r"^([A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:]+\])$")]


class ConsoleEntry(Entry):
    listen: Address = Field("127.0.0.1", description='an address such as "0.0.0.0", in quotes')
    port: int = Field(8080, ge=0, le=65535, description="a port, up to 65535")
    names: list[HostName] = Field(
        [], description='the names that browsers use, with no port, such as ["gateway.mine.lan"]'
    )
    cert_file: Text = None
    key_file: Text = None
    proxy: Address | None = Field(None, description='the proxy\'s address, such as "10.0.0.2"')
    accounts_file: str = Field("accounts.json", min_length=1, description="a file, in quotes")
    calculators: list[str] = Field(
        [], description='bundle folders for the design calculators, such as ["models/subsidence"]'
    )
