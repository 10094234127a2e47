"""The Ansible module that gives several files their text at once, and never shows that text.

`copy` would take two trips to the host for each file, and its diff would show the passwords.
"""

import tempfile
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

ARGUMENTS = {
    # Each path's text, or None if the file must be absent.
    "files": {"type": "dict", "required": True, "no_log": True},
    "mode": {"type": "str", "required": True},
    # Directories that only root and `group` may enter.
    "private_directories": {"type": "list", "elements": "str", "default": []},
    "group": {"type": "str", "default": "root"},
    # Keep a copy of each file that is replaced.
    "backup": {"type": "bool", "default": False},
}


def main():
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    changed = [
        *(path for path in module.params["private_directories"] if set_directory(module, path)),
        *(path for path, text in module.params["files"].items() if set_file(module, path, text)),
    ]
    summary = "".join(f"changed: {path}\n" for path in changed)
    module.exit_json(changed=bool(changed), paths=changed, diff={"prepared": summary})


def set_directory(module, path):
    is_new = not Path(path).is_dir()
    if is_new and module.check_mode:
        return True
    Path(path).mkdir(mode=0o700, exist_ok=True)
    return set_access(module, path, "0750", is_new)


def set_file(module, path, text):
    file = Path(path)
    wanted = None if text is None else text.encode()
    differs = (file.read_bytes() if file.exists() else None) != wanted
    if differs and module.check_mode:
        return True
    if text is None:
        file.unlink(missing_ok=True)
        return differs
    if differs:
        if module.params["backup"]:
            module.backup_local(path)
        file.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        # Only root can read the new file, and no service sees a half of it.
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as new:
            new.write(wanted)
        Path(new.name).replace(file)
    return set_access(module, path, module.params["mode"], differs)


def set_access(module, path, mode, changed):
    changed = module.set_group_if_different(path, module.params["group"], changed)
    return module.set_mode_if_different(path, mode, changed)


if __name__ == "__main__":
    main()
