"""The operator's settings. Each comes from a flag or from its SPARSEBAND_* variable."""

import ipaddress
import re
from importlib.util import find_spec
from typing import Any, Literal
from urllib.parse import SplitResult, urlsplit

import psutil
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sparseband.errors import InputError

MEGABYTE = 2**20
LEAST_PROCESS_MB = 200  # the code alone takes most of this
_HOST_AND_PORT = re.compile(r"//([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", re.ASCII)


def _half_the_memory() -> int:
    return max(int(psutil.virtual_memory().total) // 2 // MEGABYTE, LEAST_PROCESS_MB)


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPARSEBAND_", env_ignore_empty=True)

    database: str = "sqlite:///sparseband.db"
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65535)
    root_path: str = ""
    worker: bool = True
    demo: bool = False
    auth: bool = False
    admin_token: SecretStr | None = Field(None, min_length=20)
    lease_seconds: float = Field(600, gt=0)
    stall_seconds: float = Field(60, gt=0)
    predict_mb: int = Field(256, ge=1)
    waiting_requests: int = Field(200, ge=0)
    requests_per_minute: int | None = Field(None, ge=0)
    cache_mb: int = Field(2048, ge=1)
    process_mb: int = Field(default_factory=_half_the_memory, ge=LEAST_PROCESS_MB)
    preload: str = ""
    idle_seconds: float = Field(120, gt=0)
    fit_threads: int = Field(2, ge=1)
    embedding_model: str | None = None
    picture_model: str | None = None
    webhook_hosts: str = ""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @field_validator("demo")
    @classmethod
    def _demo_needs_a_worker(cls, demo: bool, others: ValidationInfo) -> bool:
        if demo and not others.data.get("worker", True):
            raise ValueError("the demo needs a worker to import it; leave out --no-worker")
        return demo

    @field_validator("preload")
    @classmethod
    def _only_installed_packages(cls, modules: str) -> str:
        """The fork server would pass over a missing one in silence."""
        for module in modules.split():
            if not find_spec(module.partition(".")[0]):
                raise ValueError(f"there is no module {module!r}")
        return modules

    @field_validator("webhook_hosts")
    @classmethod
    def _only_hosts(cls, hosts: str) -> str:
        for address in _addresses(hosts):
            if not _HOST_AND_PORT.fullmatch(address.geturl()) or address.port == 0:
                raise ValueError("give hosts as NAME or NAME:PORT, separated by commas")
        return hosts

    @property
    def webhook_addresses(self) -> list[SplitResult]:
        return _addresses(self.webhook_hosts)

    @property
    def needs_login(self) -> bool:
        return self.auth or self.admin_token is not None or not is_loopback(self.host)

    @property
    def rate_limit(self) -> int:
        """Requests a minute for each caller; 0 for no limit."""
        if self.requests_per_minute is not None:
            return self.requests_per_minute
        return 0 if is_loopback(self.host) else 6000


def load_config(**flags: Any) -> Config:
    """Flags that were given win over the environment."""
    given = {name: value for name, value in flags.items() if value is not None}

    def as_set(name: str) -> str:
        return f"--{name.replace('_', '-')}" if name in given else f"SPARSEBAND_{name.upper()}"

    try:
        return Config(**given)
    except ValidationError as error:
        faults = (f"{as_set(str(e['loc'][0]))}: {e['msg']}." for e in error.errors())
        raise InputError(" ".join(faults)) from None


def _addresses(hosts: str) -> list[SplitResult]:
    return [urlsplit(f"//{host}") for host in hosts.replace(",", " ").split()]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
