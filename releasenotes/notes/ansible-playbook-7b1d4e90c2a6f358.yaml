---
features:
  - |
    The Ansible playbook ``deploy/ansible/site.yml`` installs and upgrades the services, as systemd
    units or under Podman. It also takes over hosts that were installed by hand, and keeps their
    passwords and options. See ``docs/install.md``.
  - |
    ``deploy/ansible/kolla.yml`` writes kolla-ansible's overrides for Nova, Placement, HAProxy and
    ProxySQL. See ``docs/kolla-ansible.md``.
  - |
    ``etc/quadlet/`` has units for the API and the conductor, and a drop-in for hardware work.
    ``deploy/images/`` has the layers that add the plug-ins to images of Nova and Horizon.
upgrade:
  - |
    The agent's Quadlet unit now always mounts ``/run/libvirt``, so that the agent withholds a card
    that a domain names. Install the unit again, or let the playbook do it.
other:
  - |
    The advice to run this project's image in kolla-ansible's role for Cyborg is withdrawn, because
    that role needs programs that only kolla's images have.
