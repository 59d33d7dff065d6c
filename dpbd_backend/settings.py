"""Every setting and its default. Each comes from a flag or from `DPBD_<NAME>`."""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from dpbd_backend.errors import DpbdError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DPBD_", env_ignore_empty=True)

    data_dir: Path = Path("dpbd-data")
    host: str = "127.0.0.1"
    port: int = 9090
    url: str | None = None  # where clients find the server; by default, the address it left in `data_dir`
    backend_url: str | None = None  # where Label Studio finds the server; by default, where clients do
    public_url: str | None = None  # where people's browsers find the dashboard, if not at the backend URL
    secret: SecretStr | None = None  # by default, one is generated into `data_dir`
    redis_url: SecretStr | None = None  # without it, jobs run in local worker processes
    encoder: str | None = None  # for projects that name none themselves
    functions: str | None = None  # a module of Python labelling functions
    studio_url: str = Field("http://localhost:8080", validation_alias="LABEL_STUDIO_URL")
    studio_api_key: SecretStr | None = Field(None, validation_alias="LABEL_STUDIO_API_KEY")
    studio_public_url: str | None = None  # where people's browsers find Label Studio, if not where we do

    @property
    def studio_link(self) -> str:
        return (self.studio_public_url or self.studio_url).rstrip("/")

    @property
    def address_file(self) -> Path:
        return self.data_dir / "address"

    def studio_token(self) -> str:
        if self.studio_api_key is None:
            raise DpbdError(
                "LABEL_STUDIO_API_KEY is not set. Put a personal access token from Label Studio's "
                "Account & Settings page in it, and Label Studio's address in LABEL_STUDIO_URL."
            )
        return self.studio_api_key.get_secret_value().strip()

    def known_secret(self) -> str | None:
        if self.secret is not None:
            return self.secret.get_secret_value()
        path = self.data_dir / "secret"
        return (path.read_text().strip() or None) if path.is_file() else None

    def server_secret(self) -> str:
        if (secret := self.known_secret()) is None:
            write_private(self.data_dir / "secret", secret := secrets.token_urlsafe(32))
        return secret


def load_settings(**flags: Any) -> Settings:
    """Flags that were given win over the environment."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise DpbdError(
            f"The setting DPBD_{str(first['loc'][0]).upper()} is wrong: {first['msg']}."
        ) from None


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, from its first moment."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
