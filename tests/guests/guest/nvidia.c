// SPDX-License-Identifier: GPL-2.0
/*
 * For the test nodes only, and for Linux 6.1: a stub of the interface that NVIDIA calls
 * vendor-specific VFIO. It shares nothing with NVIDIA's driver but its name and its sysfs files.
 *
 * It drives emulated functions with an L40S's IDs. QEMU gives them no SR-IOV, so the first one to
 * arrive plays the PF, and each later one is linked to it in sysfs as a VF. A VF is a VFIO device
 * while it stays on this driver, and it opens only if it has a type. Its guest reads that type as
 * the subsystem's vendor. As on the real driver, a VF that is unbound loses its type.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/vfio_pci_core.h>

#define MAX_VFS 2
#define CARD_GB 48

static const struct vgpu_type {
	u16 id;
	unsigned int gb;
} types[] = { { 1150, 24 }, { 1151, 48 } };

struct vf {
	struct vfio_pci_core_device core;
	const struct vgpu_type *type;
	char link[16];
};

static DEFINE_MUTEX(lock);
static struct pci_dev *pf;
static struct vf *vfs[MAX_VFS];

/* The first vGPU fixes the size of all, as in NVIDIA's equal-size mode. */
static bool fits(const struct vgpu_type *type)
{
	unsigned int i, used = 0;

	for (i = 0; i < MAX_VFS; i++) {
		if (!vfs[i] || !vfs[i]->type)
			continue;
		if (vfs[i]->type != type)
			return false;
		used += type->gb;
	}
	return used + type->gb <= CARD_GB;
}

static ssize_t creatable_vgpu_types_show(struct device *dev, struct device_attribute *attr,
					 char *text)
{
	struct vf *vf = dev_get_drvdata(dev);
	int i, length = sysfs_emit(text, "ID    : vGPU Name\n");

	mutex_lock(&lock);
	for (i = 0; i < ARRAY_SIZE(types); i++)
		if (!vf->type && fits(&types[i]))
			length += sysfs_emit_at(text, length, "%-5u : NVIDIA L40S-%uQ\n",
						types[i].id, types[i].gb);
	mutex_unlock(&lock);
	return length;
}
static DEVICE_ATTR_RO(creatable_vgpu_types);

static ssize_t current_vgpu_type_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct vf *vf = dev_get_drvdata(dev);
	const struct vgpu_type *type = READ_ONCE(vf->type);

	return sysfs_emit(text, "%u\n", type ? type->id : 0);
}

static int set_type(struct vf *vf, u16 id)
{
	int i;

	/* Neither a type over a type, nor 0 over 0. */
	if (!id == !vf->type)
		return -EPERM;
	if (vf->core.vdev.open_count)
		return -EBUSY;
	if (!id) {
		vf->type = NULL;
		return 0;
	}
	for (i = 0; i < ARRAY_SIZE(types); i++) {
		if (types[i].id != id)
			continue;
		if (!fits(&types[i]))
			return -EIO;
		vf->type = &types[i];
		return 0;
	}
	return -EINVAL;
}

static ssize_t current_vgpu_type_store(struct device *dev, struct device_attribute *attr,
				       const char *text, size_t count)
{
	u16 id;
	int error = kstrtou16(text, 10, &id);

	if (error)
		return error;
	mutex_lock(&lock);
	error = set_type(dev_get_drvdata(dev), id);
	mutex_unlock(&lock);
	return error ? error : count;
}
static DEVICE_ATTR_RW(current_vgpu_type);

static struct attribute *vf_attrs[] = {
	&dev_attr_creatable_vgpu_types.attr, &dev_attr_current_vgpu_type.attr, NULL
};
static const struct attribute_group vf_group = { .name = "nvidia", .attrs = vf_attrs };

static ssize_t vf_count_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%u\n", MAX_VFS);
}
static DEVICE_ATTR(sriov_totalvfs, 0444, vf_count_show, NULL);
static DEVICE_ATTR(sriov_numvfs, 0444, vf_count_show, NULL);

static struct attribute *pf_attrs[] = {
	&dev_attr_sriov_totalvfs.attr, &dev_attr_sriov_numvfs.attr, NULL
};
static const struct attribute_group pf_group = { .attrs = pf_attrs };

static int vf_open(struct vfio_device *vfio)
{
	struct vf *vf = container_of(vfio, struct vf, core.vdev);
	int error = vf->type ? vfio_pci_core_enable(&vf->core) : -ENODEV;

	if (!error)
		vfio_pci_core_finish_enable(&vf->core);
	return error;
}

static ssize_t vf_read(struct vfio_device *vfio, char __user *to, size_t count, loff_t *at)
{
	struct vf *vf = container_of(vfio, struct vf, core.vdev);
	loff_t field = VFIO_PCI_INDEX_TO_OFFSET(VFIO_PCI_CONFIG_REGION_INDEX) +
		       PCI_SUBSYSTEM_VENDOR_ID - *at;
	ssize_t length = vfio_pci_core_read(vfio, to, count, at);

	if (field >= 0 && field + 2 <= length && copy_to_user(to + field, &vf->type->id, 2))
		return -EFAULT;
	return length;
}

static const struct vfio_device_ops vf_ops = {
	.name = KBUILD_MODNAME,
	.init = vfio_pci_core_init_dev,
	.release = vfio_pci_core_release_dev,
	.open_device = vf_open,
	.close_device = vfio_pci_core_close_device,
	.ioctl = vfio_pci_core_ioctl,
	.device_feature = vfio_pci_core_ioctl_feature,
	.read = vf_read,
	.write = vfio_pci_core_write,
	.mmap = vfio_pci_core_mmap,
	.request = vfio_pci_core_request,
	.match = vfio_pci_core_match,
};

static int vf_add(struct pci_dev *pci)
{
	struct vf *vf;
	int error, index = 0;

	while (index < MAX_VFS && vfs[index])
		index++;
	if (index == MAX_VFS)
		return -ENOSPC;
	vf = vfio_alloc_device(vf, core.vdev, &pci->dev, &vf_ops);
	if (IS_ERR(vf))
		return PTR_ERR(vf);
	dev_set_drvdata(&pci->dev, &vf->core);
	error = vfio_pci_core_register_device(&vf->core);
	if (error) {
		vfio_put_device(&vf->core.vdev);
		return error;
	}
	vfs[index] = vf;
	snprintf(vf->link, sizeof(vf->link), "virtfn%d", index);
	WARN_ON(sysfs_create_link(&pf->dev.kobj, &pci->dev.kobj, vf->link) ||
		sysfs_create_link(&pci->dev.kobj, &pf->dev.kobj, "physfn") ||
		sysfs_create_group(&pci->dev.kobj, &vf_group));
	return 0;
}

static int function_add(struct pci_dev *pci, const struct pci_device_id *id)
{
	if (pf && pf != pci)
		return vf_add(pci);
	pf = pci;
	return sysfs_create_group(&pci->dev.kobj, &pf_group);
}

static void function_remove(struct pci_dev *pci)
{
	struct vf *vf = dev_get_drvdata(&pci->dev);
	int i;

	/* The tests look for this line. */
	pci_info(pci, "unbound\n");
	if (pci == pf) {
		sysfs_remove_group(&pci->dev.kobj, &pf_group);
		return;
	}
	sysfs_remove_group(&pci->dev.kobj, &vf_group);
	sysfs_remove_link(&pci->dev.kobj, "physfn");
	sysfs_remove_link(&pf->dev.kobj, vf->link);
	vfio_pci_core_unregister_device(&vf->core);
	mutex_lock(&lock);
	for (i = 0; i < MAX_VFS; i++)
		if (vfs[i] == vf)
			vfs[i] = NULL;
	mutex_unlock(&lock);
	vfio_put_device(&vf->core.vdev);
}

/* An ordinary alias. A vfio_pci one would tell libvirt to leave the VFs on this driver. */
static const struct pci_device_id ids[] = { { PCI_DEVICE(0x10de, 0x26b9) }, {} };
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver card_driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = function_add,
	.remove = function_remove,
	.driver_managed_dma = true,
};
module_pci_driver(card_driver);
MODULE_LICENSE("GPL");
