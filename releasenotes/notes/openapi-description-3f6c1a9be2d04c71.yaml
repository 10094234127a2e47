---
features:
  - |
    ``GET /v2/accel/openapi.json`` describes the API in OpenAPI 3.1: each route's parameters,
    body, status of success and policy rule, and the body of errors. The new policy rule
    ``accel:openapi:read`` admits readers by default.
other:
  - |
    Some messages about a malformed request body are reworded. Their status and ``error_code``
    are the same.
