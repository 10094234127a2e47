---
# All of the playbook's variables. Those that are null here must be set.

# --- Keystone and the catalog

accel_keystone_url: null
accel_region: RegionOne
# An admin's entry in clouds.yaml, on the machine that runs the playbook. Without one, the OS_*
# variables of your shell are used.
accel_cloud: ""
accel_clouds_file: ""
# The endpoints that the playbook itself calls: public or internal.
accel_interface: public
# The authority that signed the certificates of the cloud's servers, as a file on the machine that
# runs the playbook. Each host gets a copy. Without it, each system's own authorities decide.
accel_ca_file: ""

# --- The API

# The URL of your proxy, which forwards to accel_api_address and accel_api_port on each controller.
accel_api_url: null
accel_api_public_url: "{{ accel_api_url }}"
accel_api_address: 127.0.0.1
# Choose another port if NVIDIA's Fabric Manager runs on a controller.
accel_api_port: 6666
# Send Nova an event for each finished bind. This gives the controllers' user the role admin.
accel_events_to_nova: false

# --- MariaDB

accel_database_host: null
accel_database_port: 3306
accel_database_tls: false
accel_database_admin_user: root
accel_database_admin_password: null
# The password of the user accel. By default the playbook makes one.
accel_database_password: ""
# Where the database is saved before an upgrade, on the machine that runs the playbook. That
# machine needs mariadb-dump. The directory gets the mode 0700. If this is empty, no backup is made.
accel_backup_dir: ~/accel-agent-backups

# --- RabbitMQ

# The list of brokers, by the names in their certificates.
accel_broker_hosts: null
accel_broker_tls: true
accel_broker_port: "{{ 5671 if accel_broker_tls | bool else 5672 }}"
# RabbitMQ 4.3 needs these. Choose before the first run, since a queue cannot change its type.
accel_broker_quorum_queues: false
# The management plug-in's URL, and a user with the tag administrator.
accel_broker_management_url: null
accel_broker_admin_user: null
accel_broker_admin_password: null

# --- How a host runs the services

# systemd: a virtual environment in /opt/accel-agent, with the units of etc/systemd.
# podman: containers, with the units of etc/quadlet.
accel_runtime: systemd
# For podman, anything that `podman pull` takes on the host, such as
# registry.example.com/accel-agent:3.0.0 or docker-archive:/srv/accel-agent-3.0.0.tar. It is pulled
# when this value changes, so give each build a tag or a file of its own.
accel_image: ""
# For systemd, the host's Python, which must be 3.11 or newer.
accel_python: python3
# For systemd, a directory on the host or a URL that has the wheels of all dependencies. With it,
# pip uses no index.
accel_wheelhouse: ""
# The distribution's packages that the playbook installs. These are Debian's and Ubuntu's names.
# A list of your own replaces this one, so repeat what it has.
accel_packages: >-
  {{ ['podman'] if accel_runtime == 'podman'
     else ['python3-venv'] if 'accel_nodes' not in group_names
     else ['python3-venv', 'libvirt0'] if accel_wheelhouse
     else ['python3-venv', 'python3-dev', 'gcc', 'libvirt-dev', 'pkg-config'] }}

# --- Each host's options

# A node's name, as `openstack hypervisor list` shows it.
accel_host: "{{ inventory_hostname }}"
# More options, as the text of a configuration file. The agent's drop-ins follow from them.
accel_config: ""
# Further drop-ins of etc/systemd, such as [sriov.conf] for counting MIG instances.
accel_drop_ins: []
# Put the agent in the group libvirt, which is as good as root. Only USB devices need it, and
# only systemd units can have it. Setting this back to false does not take the agent out again.
accel_libvirt_group: false

# --- For kolla.yml, once Nova's images have accel-agent-nova

# The scheduler's filters that you have. If you list them, ours is turned on after them.
accel_nova_filters: []
# Use our compute driver on this node.
accel_nova_driver: false
