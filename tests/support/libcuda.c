/* A stand-in for libcuda.so.1, with one GPU. It stores a byte for each 2 MiB of the GPU's memory.
 *
 * It reads "<total MiB> <context MiB> <other MiB> <refused MiB> <stuck MiB> <call> <error>" from
 * $ACCEL_ROOT/cuda, and keeps the memory in $ACCEL_ROOT/vram.
 *   other:   what another process has
 *   refused: what shows as free, but cannot be allocated
 *   stuck:   how much at the memory's end ignores writes
 *   call:    a function that fails with the error
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB (1ULL << 20)
#define CELL (2 * MIB)
#define BASE 0x7f0000000000ULL
#define CONTEXT ((void *)0x7e0000001000ULL)
#define ENTER(ready, otherwise) \
    if (!(ready)) return otherwise; \
    if (!strcmp(failing, __func__)) return error

enum { INVALID = 1, NO_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100, NO_CONTEXT = 201 };

static size_t total, context, other, refused, stuck, first, next;
static char failing[64];
static int error;
static unsigned char *cells;
static void *current;

int cuInit(unsigned flags) {
    if (flags || chdir(getenv("ACCEL_ROOT"))) return INVALID;
    FILE *file = fopen("cuda", "r");
    if (fscanf(file, "%zu %zu %zu %zu %zu %63s %d", &total, &context, &other, &refused, &stuck,
               failing, &error) != 7) return INVALID;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    fputs(visible ? visible : "all", fopen("opened", "w"));
    first = next = (context + other + 1) / 2 * CELL;
    cells = mmap(0, total / 2, PROT_READ | PROT_WRITE, MAP_SHARED, open("vram", O_RDWR), 0);
    ENTER(cells != MAP_FAILED, NO_DEVICE);
    return 0;
}

int cuDeviceGetByPCIBusId(int *device, const char *address) {
    ENTER(cells, NOT_INITIALIZED);
    *device = 5;
    return strcmp(address, "0000:3b:00.0") ? 101 : 0;
}

int cuDevicePrimaryCtxRetain(void **handle, int device) {
    ENTER(device == 5, 101);
    *handle = CONTEXT;
    return 0;
}

int cuCtxSetCurrent(void *handle) {
    ENTER(handle == CONTEXT, NO_CONTEXT);
    current = handle;
    return 0;
}

int cuCtxSynchronize(void) {
    ENTER(current, NO_CONTEXT);
    return 0;
}

int cuMemGetInfo_v2(size_t *free, size_t *all) {
    ENTER(current, NO_CONTEXT);
    *all = total * MIB;
    *free = *all - next;
    return 0;
}

int cuMemAlloc_v2(uint64_t *start, size_t size) {
    ENTER(current, NO_CONTEXT);
    if (!size || size % CELL) return INVALID;
    if (next + size > (total - refused) * MIB) return NO_MEMORY;
    *start = BASE + next;
    next += size;
    return 0;
}

static int is_allocated(uint64_t start, size_t size) {
    return start >= BASE + first && start + size <= BASE + next;
}

int cuMemsetD8_v2(uint64_t start, unsigned char byte, size_t size) {
    ENTER(current && is_allocated(start, size), INVALID);
    for (size_t at = start - BASE; at < start - BASE + size; at += CELL)
        if (at < (total - stuck) * MIB) cells[at / CELL] = byte;
    return 0;
}

int cuMemcpyDtoH_v2(void *host, uint64_t start, size_t size) {
    ENTER(current && is_allocated(start, size), INVALID);
    memset(host, cells[(start - BASE) / CELL], size);
    return 0;
}
