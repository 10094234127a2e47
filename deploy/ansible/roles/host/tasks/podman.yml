---
- name: Pull the image, and give it the name that the units use
  ansible.builtin.shell: |
    set -e
    image=$(podman pull --quiet {{ accel_image | quote }})
    podman tag "$image" localhost/accel-agent
  changed_when: true
