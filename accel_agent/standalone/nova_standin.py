"""The one thing that `openstack accelerator arq bind` asks of Nova, for `accel standalone`.

That command looks its server up first. Here every UUID is a server.
"""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import falcon

PATH = "/compute/v2.1"
_REFUSAL = (
    "accel standalone has no Nova: give any UUID as the server of `arq bind`. "
    "Other commands that need Nova do not work here"
)


class _Compute:
    def on_get(self, http: falcon.Request, response: falcon.Response) -> None:
        links = [{"rel": "self", "href": http.prefix + PATH}]
        response.media = {"version": {"id": "v2.1", "status": "CURRENT", "links": links}}

    def on_get_server(self, http: falcon.Request, response: falcon.Response, uuid: object) -> None:
        response.media = {"server": {"id": str(uuid)}}


def _refuse(req: falcon.Request, resp: falcon.Response, **fields: object) -> None:
    resp.status = falcon.HTTP_BAD_REQUEST
    resp.media = {"badRequest": {"message": _REFUSAL}}


def beside(api: WSGIApplication) -> WSGIApplication:
    """Answer below PATH, and leave the rest to `api`."""
    compute = falcon.App()
    compute.req_options.strip_url_path_trailing_slash = True
    compute.add_route(PATH, _Compute())
    compute.add_route(PATH + "/servers/{uuid:uuid}", _Compute(), suffix="server")
    compute.add_sink(_refuse)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app = compute if environ.get("PATH_INFO", "").startswith(PATH) else api
        return app(environ, start_response)

    return application
