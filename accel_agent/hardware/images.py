"""FPGA images from Glance."""

import contextlib
import hashlib
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from oslo_config import cfg
from requests import RequestException, Response

from accel_agent.common import responses
from accel_agent.common.clients import ServiceClient
from accel_agent.common.errors import Conflict, Invalid, NotFound, Unavailable
from accel_agent.hardware.settings import Settings
from accel_drivers.names import printable

FUNCTION_PROPERTY = "accel:function_id"
#: The most images to try for one FPGA function. A function can have an image for each card model.
MOST_CANDIDATES = 20
_CHUNK = 1 << 16
#: By default Glance lists no community images, and no shared ones that were not accepted.
_ALL_VISIBLE = {"visibility": "all", "member_status": "all"}


@dataclass(frozen=True)
class Image:
    """Glance's record of an image."""

    id: uuid.UUID
    status: str
    created_at: str = ""
    size: int | None = None
    os_hash_algo: str | None = None
    os_hash_value: str | None = None
    checksum: str | None = None


@dataclass(frozen=True)
class _Listing:
    images: list[Image]


class Images:
    def __init__(self, conf: cfg.ConfigOpts, settings: Settings) -> None:
        self._glance = ServiceClient(conf, "glance")
        self._settings = settings

    def by_id(self, image_id: str) -> Image:
        try:
            image_id = str(uuid.UUID(image_id.strip()))
        except ValueError:
            raise Invalid(f"the bitstream ID {printable(image_id, 80)} is not a UUID") from None
        response = self._get(f"/v2/images/{image_id}", f"the image {image_id}")
        return responses.read("Glance", response, Image)

    def by_function(self, function_id: str) -> list[Image]:
        """The images of a function, newest first.

        Any tenant can label an image, so only public images and those of `image_owners` count.
        """
        owned = ({"owner": owner, **_ALL_VISIBLE} for owner in self._settings.image_owners)
        trusted = [{"visibility": "public"}, *owned]
        spellings = (function_id, str(uuid.UUID(function_id)))
        found: dict[uuid.UUID, Image] = {}
        for source in trusted:
            for spelling in dict.fromkeys((*spellings, *map(str.upper, spellings))):
                query = {FUNCTION_PROPERTY: spelling, "status": "active", "limit": MOST_CANDIDATES}
                response = self._get("/v2/images", "its list of images", params=query | source)
                listed = responses.read("Glance", response, _Listing)
                found.update((image.id, image) for image in listed.images)
        if not found:
            raise NotFound(
                f"Glance has no active image with {FUNCTION_PROPERTY}={function_id} that is "
                "public or belongs to one of [hardware] image_owners and is shared with the "
                "project in [glance]"
            )
        newest = sorted(found.values(), key=lambda image: image.created_at, reverse=True)
        return newest[:MOST_CANDIDATES]

    @contextlib.contextmanager
    def download(self, image: Image, deadline: float) -> Iterator[Path]:
        """A private file with the image's checked content, for the length of the block."""
        name = f"the image {image.id}"
        if image.status != "active":
            raise Conflict(f"{name} is {printable(image.status, 40)}, not active")
        self._check_size(name, image.size or 0)
        algorithm, expected = _recorded_hash(name, image)
        with contextlib.ExitStack() as stack:
            try:
                path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="accel-")))
                path /= "image"
                with path.open("wb") as file:
                    actual = self._fetch(name, image, file, algorithm, deadline)
            except RequestException:
                raise Unavailable(f"Glance stopped sending {name}") from None
            except OSError as error:
                raise Unavailable(f"cannot store {name}: {error.strerror}") from None
            if actual != expected:
                raise Invalid(f"{name} does not match the {algorithm} hash that Glance has for it")
            yield path

    def _fetch(
        self, name: str, image: Image, file: BinaryIO, algorithm: str, deadline: float
    ) -> str:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with self._get(f"/v2/images/{image.id}/file", name, stream=True) as response:
            for chunk in response.iter_content(_CHUNK):
                self._check_size(name, file.tell() + len(chunk))
                if time.monotonic() > deadline:
                    raise Unavailable(f"Glance did not send {name} within bind_timeout")
                digest.update(chunk)
                file.write(chunk)
        return digest.hexdigest()

    def _check_size(self, name: str, size: int) -> None:
        if size > (limit := self._settings.max_image_bytes):
            raise Invalid(f"{name} is larger than [hardware] max_image_size, {limit >> 20} MiB")

    def _get(self, path: str, name: str, **arguments: Any) -> Response:
        # keystoneauth's logging would read the whole image into memory.
        response = self._glance.request("GET", path, log=False, **arguments)
        if response.status_code == 200:
            return response
        response.close()
        role = "the user in [glance] needs the role member"
        if response.status_code == 403:
            raise NotFound(f"Glance refuses to give {name}: {role}")
        # Glance also hides an image from a user who lacks the role.
        if response.status_code == 404:
            raise NotFound(
                f"Glance does not show {name}: it must exist and be public, community or shared "
                f"with the agent's project, and {role}"
            )
        raise Unavailable(f"Glance answered {response.status_code} when asked for {name}")


def _recorded_hash(name: str, image: Image) -> tuple[str, str]:
    algorithm = image.os_hash_algo or ""
    if image.os_hash_value and algorithm in hashlib.algorithms_available:
        return algorithm, image.os_hash_value.lower()
    if image.checksum:
        return "md5", image.checksum.lower()
    raise Invalid(f"Glance has no hash for {name}, so its content cannot be checked")
