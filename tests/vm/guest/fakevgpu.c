// SPDX-License-Identifier: GPL-2.0
/*
 * For the test guest only, and for Linux 6.1: makes an emulated PCI function with a V100's IDs
 * the parent of four mdevs of the type fakevgpu-1, or of two of fakevgpu-2. As on NVIDIA's cards,
 * one type shuts out the other. An mdev has a configuration space that cannot be changed, with the
 * IDs and the subsystem of its card, and nothing else.
 */
#include <linux/mdev.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/vfio.h>
#include <asm/unaligned.h>

struct vgpu {
	struct vfio_device vfio;
};

/* As much as QEMU asks before it gives a device to a guest. */
static long vgpu_ioctl(struct vfio_device *vfio, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	union {
		struct vfio_device_info device;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
	} info;
	size_t size;

	switch (command) {
	case VFIO_DEVICE_GET_INFO:
		size = offsetofend(struct vfio_device_info, num_irqs);
		break;
	case VFIO_DEVICE_GET_REGION_INFO:
		size = sizeof(info.region);
		break;
	case VFIO_DEVICE_GET_IRQ_INFO:
		size = sizeof(info.irq);
		break;
	case VFIO_DEVICE_RESET:
		return 0;
	default:
		return -ENOTTY;
	}
	if (copy_from_user(&info, user, size))
		return -EFAULT;
	if (command == VFIO_DEVICE_GET_INFO) {
		info.device.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET;
		info.device.num_regions = VFIO_PCI_NUM_REGIONS;
		info.device.num_irqs = VFIO_PCI_NUM_IRQS;
	} else if (command == VFIO_DEVICE_GET_REGION_INFO) {
		info.region.offset = info.region.size = info.region.flags = 0;
		if (info.region.index == VFIO_PCI_CONFIG_REGION_INDEX) {
			info.region.size = PCI_CFG_SPACE_SIZE;
			info.region.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
		}
	} else {
		info.irq.flags = info.irq.count = 0;
	}
	return copy_to_user(user, &info, size) ? -EFAULT : 0;
}

static ssize_t vgpu_read(struct vfio_device *vfio, char __user *to, size_t count, loff_t *at)
{
	struct pci_dev *pci = to_pci_dev(vfio->dev->parent);
	u8 config[PCI_CFG_SPACE_SIZE] = {};

	put_unaligned_le16(pci->vendor, config + PCI_VENDOR_ID);
	put_unaligned_le16(pci->device, config + PCI_DEVICE_ID);
	put_unaligned_le16(PCI_CLASS_DISPLAY_3D, config + PCI_CLASS_DEVICE);
	put_unaligned_le16(pci->subsystem_device, config + PCI_SUBSYSTEM_ID);
	return simple_read_from_buffer(to, count, at, config, sizeof(config));
}

static ssize_t vgpu_write(struct vfio_device *vfio, const char __user *from, size_t count,
			  loff_t *at)
{
	return count;
}

static const struct vfio_device_ops vgpu_ops = {
	.name = KBUILD_MODNAME,
	.release = vfio_free_device,
	.ioctl = vgpu_ioctl,
	.read = vgpu_read,
	.write = vgpu_write,
};

/* The guest has one such card, and makes its mdevs one at a time. */
static struct mdev_parent card;
static struct mdev_type small, large;
static struct mdev_type *types[] = { &small, &large };
static struct mdev_type *open_for;
static unsigned int count;

static unsigned int available(struct mdev_type *type)
{
	if (count && type != open_for)
		return 0;
	return (type == &small ? 4 : 2) - count;
}

static int vgpu_add(struct mdev_device *mdev)
{
	struct vgpu *vgpu;
	int error;

	if (!available(mdev->type))
		return -ENOSPC;
	vgpu = vfio_alloc_device(vgpu, vfio, &mdev->dev, &vgpu_ops);
	if (IS_ERR(vgpu))
		return PTR_ERR(vgpu);
	dev_set_drvdata(&mdev->dev, vgpu);
	error = vfio_register_emulated_iommu_dev(&vgpu->vfio);
	if (error) {
		vfio_put_device(&vgpu->vfio);
		return error;
	}
	open_for = mdev->type;
	count++;
	return 0;
}

static void vgpu_remove(struct mdev_device *mdev)
{
	struct vgpu *vgpu = dev_get_drvdata(&mdev->dev);

	vfio_unregister_group_dev(&vgpu->vfio);
	vfio_put_device(&vgpu->vfio);
	count--;
}

static struct mdev_driver vgpu_driver = {
	.device_api = VFIO_DEVICE_API_PCI_STRING,
	.get_available = available,
	.probe = vgpu_add,
	.remove = vgpu_remove,
	.driver = { .name = KBUILD_MODNAME, .owner = THIS_MODULE },
};

static int card_add(struct pci_dev *pci, const struct pci_device_id *id)
{
	small = (struct mdev_type){ .sysfs_name = "1", .pretty_name = "FAKE V100-4Q" };
	large = (struct mdev_type){ .sysfs_name = "2", .pretty_name = "FAKE V100-8Q" };
	return mdev_register_parent(&card, &pci->dev, &vgpu_driver, types, ARRAY_SIZE(types));
}

static void card_remove(struct pci_dev *pci)
{
	mdev_unregister_parent(&card);
}

static const struct pci_device_id card_ids[] = { { PCI_DEVICE(0x10de, 0x1db4) }, {} };
MODULE_DEVICE_TABLE(pci, card_ids);

static struct pci_driver card_driver = {
	.name = KBUILD_MODNAME,
	.id_table = card_ids,
	.probe = card_add,
	.remove = card_remove,
};

static int __init fakevgpu_init(void)
{
	int error = mdev_register_driver(&vgpu_driver);

	return error ? error : pci_register_driver(&card_driver);
}
module_init(fakevgpu_init);
MODULE_LICENSE("GPL");
