"""As much of Glance and Neutron as Nova and the product ask for. Neither checks tokens."""

import hashlib
import threading
from uuid import uuid4

import falcon
from cheroot import wsgi

from tests.support.processes import LOOPBACK, free_port

BLANK_IMAGE = {
    "id": None,
    "name": None,
    "status": "queued",
    "visibility": "public",
    "owner": None,
    "protected": False,
    "tags": [],
    "disk_format": "raw",
    "container_format": "bare",
    "min_disk": 0,
    "min_ram": 0,
    "size": None,
    "checksum": None,
    "os_hash_algo": None,
    "os_hash_value": None,
    "created_at": "2026-01-01T00:00:00Z",
    "updated_at": "2026-01-01T00:00:00Z",
}
NOT_FILTERS = {"limit", "marker", "sort", "sort_dir", "sort_key"}


class StandIn:
    """Serves on loopback from threads of this process, inside a `with`."""

    version_path = None

    def __init__(self, routes, port=None):
        self.port = port or free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        app = falcon.App()
        app.req_options.strip_url_path_trailing_slash = True
        for path, suffix in {
            "/": "versions",
            f"/{self.version_path}": "versions",
            **routes,
        }.items():
            app.add_route(path, self, suffix=suffix)
        self._server = wsgi.Server((LOOPBACK, self.port), app, request_queue_size=128)

    def __enter__(self):
        self._server.prepare()
        threading.Thread(target=self._server.serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def on_get_versions(self, request, response):
        link = {"rel": "self", "href": f"{request.prefix}/{self.version_path}/"}
        response.media = {"versions": [{"id": "v2.0", "status": "CURRENT", "links": [link]}]}


class Glance(StandIn):
    """`images` and `data` are by image ID. Edit one of them to make the two disagree."""

    version_path = "v2"

    def __init__(self):
        self.images = {}
        self.data = {}
        super().__init__(
            {
                "/v2/schemas/image": "schema",
                "/v2/images": "images",
                "/v2/images/{image_id}": "image",
                "/v2/images/{image_id}/file": "file",
                "/v2/schemas/member": "schema",
                "/v2/images/{image_id}/members": "members",
            }
        )

    def add_image(self, data=None, properties=None, **fields):
        """Return the new image's ID. It is active if it has data, and otherwise queued."""
        image = {**BLANK_IMAGE, "id": str(uuid4()), **(properties or {}), **fields}
        self.images[image["id"]] = image
        if data is not None:
            self._store(image, data)
        return image["id"]

    def on_get_schema(self, request, response):
        properties = {name: {} for name in BLANK_IMAGE}
        response.media = {"name": "image", "properties": properties, "additionalProperties": {}}

    def on_get_images(self, request, response):
        filters = {name: value for name, value in request.params.items() if name not in NOT_FILTERS}
        newest_first = list(self.images.values())[::-1]
        response.media = {
            "images": [
                image
                for image in newest_first
                if all(_matches(image, name, value) for name, value in filters.items())
            ]
        }

    def on_post_images(self, request, response):
        response.status = 201
        response.media = self.images[self.add_image(properties=request.media)]

    def on_get_image(self, request, response, image_id):
        response.media = self._find(image_id)

    def on_delete_image(self, request, response, image_id):
        self._find(image_id)
        del self.images[image_id]
        self.data.pop(image_id, None)
        response.status = 204

    def on_post_members(self, request, response, image_id):
        """Nova shares the snapshot with the server's project when an admin shelves the server."""
        response.media = {"image_id": image_id, "member_id": request.media["member"]}

    def on_get_file(self, request, response, image_id):
        image = self._find(image_id)
        if image_id not in self.data:
            response.status = 204
            return
        response.content_type = "application/octet-stream"
        response.set_header("Content-MD5", image["checksum"])
        response.data = self.data[image_id]

    def on_put_file(self, request, response, image_id):
        self._store(self._find(image_id), request.stream.read())
        response.status = 204

    def _find(self, image_id):
        if image_id not in self.images:
            raise falcon.HTTPNotFound(description=f"No image found with ID {image_id}")
        return self.images[image_id]

    def _store(self, image, data):
        self.data[image["id"]] = data
        image.update(
            status="active",
            size=len(data),
            checksum=hashlib.md5(data, usedforsecurity=False).hexdigest(),
            os_hash_algo="sha512",
            os_hash_value=hashlib.sha512(data).hexdigest(),
        )


class Neutron(StandIn):
    """Has nothing of any kind, which is enough for servers without networks."""

    version_path = "v2.0"

    def __init__(self, port):
        super().__init__({"/v2.0/{kind}": "list"}, port)

    def on_get_list(self, request, response, kind):
        response.media = {kind.replace("-", "_"): []}


def _matches(image, name, value):
    return value in image["tags"] if name == "tag" else str(image.get(name)) == value


def glance_options(glance):
    return {"auth_type": "admin_token", "token": "admin", "endpoint": glance.url}
