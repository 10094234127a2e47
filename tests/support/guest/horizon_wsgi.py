"""Horizon's WSGI application, which here also serves the static files, as Apache would."""

from django.contrib.staticfiles.handlers import StaticFilesHandler
from openstack_dashboard import wsgi

application = StaticFilesHandler(wsgi.application)
