"""The filters that `{% load accel_agent %}` gives a template."""

from django import template

from accel_agent_horizon import cells

register = template.Library()
register.filter(cells.prose)
register.filter(cells.sentence)
