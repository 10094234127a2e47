# Meters from accel-agent's notifications. To install them:
#
# 1. Copy this file into /etc/ceilometer/meters.d/.
# 2. Add the line `notification_control_exchanges = accel-agent` to [notification]. The option's
#    first line replaces its default, so give `nova` and each other exchange a line too.
# 3. Gnocchi drops a meter that it has no resource for, so add this to `resources` in
#    gnocchi_resources.yaml:
#
#      - resource_type: generic
#        metrics:
#          accelerator.units:
#          accelerator.duration:
#
# The resource is the attachment. Gnocchi keeps the metadata only in a resource type that has such
# attributes.
metric:
  # 1, at a unit's bind and each hour after it.
  - name: accelerator.units
    event_type:
      - attachment\.bind$
      - attachment\.exists$
    type: gauge
    unit: unit
    volume: 1
    project_id: $.payload.'accel_object.data'.project_id
    resource_id: $.payload.'accel_object.data'.uuid
    metadata: &metadata
      instance_id: $.payload.'accel_object.data'.instance_uuid
      resource_class: $.payload.'accel_object.data'.resource_class
      model: $.payload.'accel_object.data'.model
      product: $.payload.'accel_object.data'.product
      vgpu_type: $.payload.'accel_object.data'.vgpu_type
      mdev_type: $.payload.'accel_object.data'.mdev_type

  # The seconds that are billed. They end at the release, when the allocation is gone, or when
  # another card is accepted in the unit's place. A new bind follows if the use goes on.
  - name: accelerator.duration
    event_type:
      - attachment\.release$
    type: delta
    unit: s
    volume:
      fields:
        - $.payload.'accel_object.data'.bound_at
        - $.payload.'accel_object.data'.unbound_at
      plugin: timedelta
    project_id: $.payload.'accel_object.data'.project_id
    resource_id: $.payload.'accel_object.data'.uuid
    metadata: *metadata
