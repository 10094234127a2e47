"""A device with something in every field."""

from accel_drivers import model

GPU = model.Device(
    driver="gpu",
    bus="pci",
    address="0000:3b:00.0",
    kind="GPU",
    vendor_id="10de",
    product_id="1eb8",
    resource_class="PGPU",
    model="Tesla \0 🙂",
    traits=("CUSTOM_A",),
    health=model.Health("failed", "2 errors", lasting=True),
    link=model.Link("gpu_group0", "chain", 4, 0),
    handles=(model.Handle("MDEV", "0000:3b:00.0", "nvidia-1"),),
    instances={"a": "0000:3b:00.0"},
)
