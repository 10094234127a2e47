"""Placement as `accel-standalone` runs it, remembering two things that it builds for each request.

Its answers and its SQL stay the same. The benchmarks do not use this, since they time Placement.
"""

import functools
import gc
import sys

import jsonschema
import sqlalchemy

from accel_agent.standalone import placement

# Placement makes new aliases of the same few tables for each query. An alias is immutable.
_new_alias = sqlalchemy.alias
_known_alias = functools.cache(_new_alias)


def alias(selectable, name=None):
    if name and isinstance(selectable, sqlalchemy.Table):
        return _known_alias(selectable, name)
    return _new_alias(selectable, name)


def validate(instance, schema, **options):
    """jsonschema.validate, without first checking Placement's own schema against the metaschema."""
    validator = jsonschema.validators.validator_for(schema)(schema, **options)
    if error := jsonschema.exceptions.best_match(validator.iter_errors(instance)):
        raise error


sqlalchemy.alias = alias
jsonschema.validate = validate
gc.set_threshold(50_000)
sys.exit(placement.main())
