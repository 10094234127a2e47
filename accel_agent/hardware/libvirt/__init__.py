"""What the agent reads from libvirt's domains, and the USB devices that it attaches to them."""
