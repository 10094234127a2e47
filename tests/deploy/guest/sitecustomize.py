"""Runs in the guest's Python: look up compiled code by its source, and compile only what is new.

An emulated CPU would take minutes to compile a fresh virtual environment, and seconds for each of
Ansible's modules. So the host fills this cache beforehand, and the guest's pip compiles nothing.
"""

import _frozen_importlib_external
import _imp
import marshal
import os
import zipimport

CACHE = os.environ.get("BYTECODE_CACHE", "/var/cache/bytecode")


def compiled(path, source):
    name = f"{CACHE}/{_imp.source_hash(0, source).hex()}"
    # Importing pathlib and contextlib would slow every start of Python.
    try:
        with open(name, "rb") as file:  # noqa: PTH123
            code = marshal.loads(file.read())
    except (OSError, EOFError):
        code = compile(source, path, "exec", dont_inherit=True)
        if os.access(CACHE, os.W_OK):
            with open(name, "wb") as file:  # noqa: PTH123
                file.write(marshal.dumps(code))
    _imp._fix_co_filename(code, os.fspath(path))
    return code


zipimport._compile_source = compiled
_frozen_importlib_external.SourceLoader.source_to_code = lambda _, source, path, **__: compiled(
    path, source
)
