"""PCI addresses, names and profile groups that many tests share."""

GPU, OTHER_GPU, THIRD_GPU = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"
FPGA, OTHER_FPGA = "0000:86:00.0", "0000:87:00.0"
#: What Nova is told in place of an address that may be another card's.
NOWHERE = "ffff:ff:1f.7"
GROUP = "inferentia_group0"
NEW_FUNCTION = "f7df405cbd7acf7222f144b0b93acd18"
PGPU = {"resources:PGPU": 1}
VGPU = {"resources:VGPU": 1}

INSTANCE = "aaaaaaaa-0000-4000-8000-000000000001"
OTHER_INSTANCE = "bbbbbbbb-0000-4000-8000-000000000002"
TOKEN = "the token"
LIBVIRT = {"libvirt_uri": "test:///default"}

POOLED, WORK = "[gpu]\npool = true\n", "[hardware]\ndriver_work = gpu\n"
