---
# reno tells releases apart by git tags, and this repository has none. So the notes of release 2.0
# are listed here, and `reno report` prints only what has changed since. To read those notes, run
# it in a checkout of 2.0, which is commit 7ac7688. Delete the list if that commit gets a tag.
ignore_notes:
  - access-rules-e60b4d92c7a1f538.yaml
  - api-under-pressure-6b2d90e4c7a1f358.yaml
  - attachments-7c1f0b6e2a9d4c35.yaml
  - calm-under-load-8e41c7b20d5f9a63.yaml
  - cards-read-right-6b2d90c4e7a1f358.yaml
  - containers-and-cyborg-files-3f1c9a7be2d04c68.yaml
  - dashboard-and-alerts-5c9e21b7d04f8a36.yaml
  - devices-that-keep-data-8b3e51c70d94a2f6.yaml
  - driver-work-6e0c93f1a5b7d248.yaml
  - exclude-holds-for-every-driver-93be0a5d6f1c4e27.yaml
  - exclusions-are-never-lost-7c1e5b90a3d24f68.yaml
  - gpu-health-boards-and-types-5a0c7e31d9b84f26.yaml
  - gpu-pools-4d7a2c91e0b85f36.yaml
  - hardware-is-for-admins-11addbcd58c05c04.yaml
  - import-drives-nics-mdevs-4be1907d6a3c52f8.yaml
  - libvirt-by-default-d41b7a0e92c6f385.yaml
  - mdev-driver-3fa85d60c7b1e942.yaml
  - misspelt-image-keys-aee85939522bae3a.yaml
  - nic-driver-7c1e0b94a3d2f658.yaml
  - nothing-dirty-is-handed-on-3e8a5d17b0c94f62.yaml
  - nvme-driver-b52e9d0a16c4f783.yaml
  - offer-only-what-binds-91d4c7a3f5e0b286.yaml
  - older-clouds-6b1d3f0a92c4e7d5.yaml
  - ordinary-text-2f84d6c1b09e7a35.yaml
  - pool-hosts-6d2f81b4c09e7a53.yaml
  - program-fpgas-from-glance-a71d3e9c0b5f4826.yaml
  - reset-without-the-hosts-driver-5c2e8f17a94b03d6.yaml
  - second-day-9b3f6e05c2a71d48.yaml
  - service-users-2efb039a1a5dae63.yaml
  - signed-calls-9d2a00cce89ce05c.yaml
  - strict-policy-files-15ae2a050cc5126f.yaml
  - verify-the-broker-c94639108283682c.yaml
  - withhold-unusable-cards-e47a09c2b61d5f83.yaml
