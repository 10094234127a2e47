/*
 * The tenant's whole operating system. Linux needs half a minute to boot on a CPU that an emulated
 * CPU emulates, and this needs a second. It prints on the serial port:
 *
 *   PCI <bus, slot and function> <vendor>:<product> <subsystem's vendor>:<subsystem>
 *   DRIVE <serial> <namespace> held '<the text at its start>'      and then writes SECRET there
 *   READY
 *   USB <vendor>:<product> <version>                               whenever a device arrives
 *
 * It turns off when its power button is pressed.
 */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef volatile u32 *words;

#define NVME_CLASS 0x010802
#define XHCI_CLASS 0x0c0330
#define NAMESPACES 2

static void out8(u16 port, u8 value) { asm volatile("outb %0, %1" : : "a"(value), "d"(port)); }
static void out16(u16 port, u16 value) { asm volatile("outw %0, %1" : : "a"(value), "d"(port)); }
static void out32(u16 port, u32 value) { asm volatile("outl %0, %1" : : "a"(value), "d"(port)); }
static u8 in8(u16 port) { u8 v; asm volatile("inb %1, %0" : "=a"(v) : "d"(port)); return v; }
static u16 in16(u16 port) { u16 v; asm volatile("inw %1, %0" : "=a"(v) : "d"(port)); return v; }
static u32 in32(u16 port) { u32 v; asm volatile("inl %1, %0" : "=a"(v) : "d"(port)); return v; }

static void put(char letter) { out8(0x3f8, letter); }

/* Stops at a zero, and at the spaces that pad a drive's serial if `end` is one. */
static void print_until(const volatile char *text, char end)
{
	while (*text && *text != end)
		put(*text++);
}

static void print(const char *text) { print_until(text, 0); }

static void print_hex(char before, u16 number)
{
	put(before);
	for (int shift = 12; shift >= 0; shift -= 4)
		put("0123456789abcdef"[number >> shift & 15]);
}

static void print_ids(u32 ids)
{
	print_hex(' ', ids);
	print_hex(':', ids >> 16);
}

/* A page of zeros, which is never freed. */
static words new_page(void)
{
	static u32 next = 0x200000;
	words page = (words)(next += 4096);

	for (int i = 0; i < 1024; i++)
		page[i] = 0;
	return page;
}

/* Let only the real-time clock interrupt, twice a second, so that an idle tenant costs nothing. */
static void start_clock(void)
{
	extern char wake_up[];
	words gates = new_page();
	struct __attribute__((packed)) { u16 limit; words base; } table = { 2047, gates };

	for (int i = 0; i < 256; i++) {
		gates[2 * i] = 8 << 16 | (u32)wake_up;
		gates[2 * i + 1] = 0x8e00;
	}
	asm volatile("lidt %0" : : "m"(table));
	out8(0x43, 0x30), out8(0x40, 1), out8(0x40, 0); /* the BIOS's timer fires once more */
	out8(0x21, 0xfb), out8(0xa1, 0xfe);
	out8(0x70, 0x0a), out8(0x71, 0x2f);
	out8(0x70, 0x0b), out8(0x71, 0x42);
}

static void wait_for_tick(void)
{
	out8(0x70, 0x0c), in8(0x71);
	out8(0xa0, 0x20), out8(0x20, 0x20);
	asm volatile("sti; hlt; cli" : : : "memory");
}

/* PCI */

static u32 config(u32 function, u32 offset)
{
	out32(0xcf8, 0x80000000 | function << 8 | offset);
	return in32(0xcfc);
}

/* Turn on its memory and DMA, and return its first BAR. */
static words enable(u32 function)
{
	out16(0xcfc, config(function, 4) | 6);
	return (words)(config(function, 0x10) & ~15);
}

/* NVMe. No queue is used long enough to wrap. */

enum { NVME_CC = 5, NVME_CSTS = 7, NVME_AQA = 9, NVME_ASQ = 10, NVME_ACQ = 12, NVME_DOORBELLS = 1024 };
enum { CREATE_SQ = 1, CREATE_CQ = 5, IDENTIFY = 6, WRITE = 1, READ = 2 };
#define LAST_ENTRY 15

struct queue {
	words commands, completions, doorbell;
	u32 used;
};

/* Return whether it succeeded. */
static int submit(struct queue *queue, u32 opcode, u32 namespace, words data, u32 dw10, u32 dw11)
{
	words command = queue->commands + 16 * queue->used;
	words status = queue->completions + 4 * queue->used + 3;

	command[0] = opcode, command[1] = namespace, command[6] = (u32)data;
	command[10] = dw10, command[11] = dw11;
	*queue->doorbell = ++queue->used;
	while (!(*status & 1 << 16))
		;
	return !(*status >> 17);
}

static void use_drive(words drive)
{
	struct queue admin = { new_page(), new_page(), drive + NVME_DOORBELLS };
	struct queue io = { new_page(), new_page(), drive + NVME_DOORBELLS + 2 };
	words identity = new_page(), block = new_page(), secret = new_page();

	drive[NVME_CC] = 0;
	while (drive[NVME_CSTS] & 1)
		;
	drive[NVME_AQA] = LAST_ENTRY << 16 | LAST_ENTRY;
	drive[NVME_ASQ] = (u32)admin.commands, drive[NVME_ASQ + 1] = 0;
	drive[NVME_ACQ] = (u32)admin.completions, drive[NVME_ACQ + 1] = 0;
	drive[NVME_CC] = 4 << 20 | 6 << 16 | 1;
	while (!(drive[NVME_CSTS] & 1))
		;
	submit(&admin, IDENTIFY, 0, identity, 1, 0);
	submit(&admin, CREATE_CQ, 0, io.completions, LAST_ENTRY << 16 | 1, 1);
	submit(&admin, CREATE_SQ, 0, io.commands, LAST_ENTRY << 16 | 1, 1 << 16 | 1);

	for (int i = 0; i < 6; i++)
		((volatile char *)secret)[i] = "SECRET"[i];
	for (u32 namespace = 1; namespace <= NAMESPACES; namespace++) {
		if (!submit(&io, READ, namespace, block, 0, 0) ||
		    !submit(&io, WRITE, namespace, secret, 0, 0))
			continue;
		print("DRIVE "), print_until((volatile char *)identity + 4, ' ');
		print_hex(' ', namespace);
		print(" held '"), print_until((volatile char *)block, 0), print("'\n");
	}
}

/* xHCI. The controller is reset for each look, so that no ring wraps. */

enum { USBCMD = 0, CRCR = 6, DCBAAP = 12, CONFIG = 14, PORTS = 256 };
enum { ERSTSZ = 10, ERSTBA = 12, ERDP = 14 };
enum { SETUP = 2, DATA = 3, STATUS = 4, ENABLE_SLOT = 9, ADDRESS_DEVICE = 11, PORT_EVENT = 34 };
enum { CONNECTED = 1, POWERED = 1 << 9, CHANGED = 1 << 17 };

static words operational(words usb) { return usb + (usb[0] & 0xff) / 4; }
static u32 port_count(words usb) { return usb[1] >> 24; }
static words port_status(words usb, u32 port) { return operational(usb) + PORTS + 4 * (port - 1); }
static void write64(words to, words address) { to[0] = (u32)address, to[1] = 0; }

static void push(words *ring, u32 type, u32 low, u32 high, u32 length, u32 flags)
{
	words block = *ring;

	block[0] = low, block[1] = high, block[2] = length, block[3] = type << 10 | flags | 1;
	*ring += 4;
}

/* The slot of the next command or transfer that ends, or 0 if it fails, as at an unplug. */
static u32 completed(words *events)
{
	for (int ticks = 0; ticks < 60;) {
		words event = *events;

		if (!(event[3] & 1)) {
			wait_for_tick(), ticks++;
			continue;
		}
		*events += 4;
		if ((event[3] >> 10 & 63) != PORT_EVENT)
			return event[2] >> 24 == 1 ? event[3] >> 24 : 0;
	}
	return 0;
}

static void describe_usb_device(words usb, u32 port)
{
	words op = operational(usb), doorbells = usb + usb[5] / 4, runtime = usb + usb[6] / 4;
	words commands = new_page(), events = new_page(), transfers = new_page();
	words slots = new_page(), segments = new_page(), input = new_page(), descriptor = new_page();
	u32 slot;

	op[USBCMD] = 2;
	while (op[USBCMD] & 2)
		;
	op[CONFIG] = 1;
	write64(op + DCBAAP, slots);
	op[CRCR] = (u32)commands | 1, op[CRCR + 1] = 0;
	segments[0] = (u32)events, segments[2] = 256;
	runtime[ERSTSZ] = 1, write64(runtime + ERDP, events), write64(runtime + ERSTBA, segments);
	op[USBCMD] = 1;
	for (u32 each = 1; each <= port_count(usb); each++)
		*port_status(usb, each) = POWERED | CHANGED;

	push(&commands, ENABLE_SLOT, 0, 0, 0, 0), doorbells[0] = 0;
	if (!(slot = completed(&events)))
		return;
	slots[2 * slot] = (u32)new_page();
	input[1] = 3; /* the slot's context and the control endpoint's follow */
	input[8] = 1 << 27 | (*port_status(usb, port) >> 10 & 15) << 20, input[9] = port << 16;
	input[17] = 512 << 16 | 4 << 3, input[18] = (u32)transfers | 1;
	push(&commands, ADDRESS_DEVICE, (u32)input, 0, 0, slot << 24), doorbells[0] = 0;
	if (!completed(&events))
		return;

	/* GET_DESCRIPTOR, for the 18 bytes of the device's own. */
	push(&transfers, SETUP, 0x01000680, 18 << 16, 8, 3 << 16 | 1 << 6);
	push(&transfers, DATA, (u32)descriptor, 0, 18, 1 << 16);
	push(&transfers, STATUS, 0, 0, 0, 1 << 5), doorbells[slot] = 1;
	if (completed(&events))
		print("USB"), print_ids(descriptor[2]), print_hex(' ', descriptor[3]), put('\n');
}

static void look_at_usb(words usb, u32 wanted)
{
	for (u32 port = 1; usb && port <= port_count(usb); port++)
		if ((*port_status(usb, port) & wanted) == wanted)
			describe_usb_device(usb, port);
}

/* ACPI's registers, where SeaBIOS puts them. */
enum { PM_STATUS = 0x600, PM_ENABLE = 0x602, PM_CONTROL = 0x604 };
enum { POWER_BUTTON = 1 << 8, POWER_OFF = 1 << 13 };

void main(void)
{
	words usb = 0;

	start_clock();
	out16(PM_ENABLE, POWER_BUTTON);
	put('\n');
	for (u32 function = 0; function < 0x10000; function++) {
		u32 ids = config(function, 0), class;

		if ((u16)ids == 0xffff) {
			function |= function & 7 ? 0 : 7; /* a slot without function 0 is empty */
			continue;
		}
		print("PCI"), print_hex(' ', function);
		print_ids(ids), print_ids(config(function, 0x2c)), put('\n');
		class = config(function, 8) >> 8;
		if (class == NVME_CLASS)
			use_drive(enable(function));
		if (class == XHCI_CLASS)
			usb = enable(function);
	}
	print("READY\n");
	look_at_usb(usb, CONNECTED);
	while (!(in16(PM_STATUS) & POWER_BUTTON)) {
		wait_for_tick();
		look_at_usb(usb, CONNECTED | CHANGED);
	}
	out16(PM_CONTROL, POWER_OFF);
	for (;;)
		wait_for_tick();
}
