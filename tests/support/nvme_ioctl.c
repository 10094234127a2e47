/* Preloaded into the real nvme-cli, so that plain files below a directory `dev` look like NVMe
 * device nodes. Their commands go to the socket that NVME_MODEL names, which nvme_cli.py serves.
 * No NVMe ioctl ever reaches the kernel. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/nvme_ioctl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define PAGE 4096

struct request {
    __u32 admin, opcode, nsid, cdw10, cdw11, cdw12, timeout_ms;
    char node[PAGE], data[PAGE];
};
struct reply {
    __s32 status;
    char data[PAGE];
};

/* Returns what follows "nvme" in the node's name, such as "0n1", or NULL for any other file. */
static const char *node_of(int fd, char path[PAGE])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PAGE - 1);
    path[length < 0 ? 0 : length] = 0;
    const char *name = strstr(path, "/dev/nvme");
    return name && name != path ? name + strlen("/dev/nvme") : NULL;
}

int fstat64(int fd, struct stat64 *status)
{
    char path[PAGE];
    const char *name = node_of(fd, path);
    int result = fstatat64(fd, "", status, 0x1000 /* AT_EMPTY_PATH */);
    if (!result && name && S_ISREG(status->st_mode))
        status->st_mode ^= S_IFREG ^ (strchr(name, 'n') ? S_IFBLK : S_IFCHR);
    return result;
}

int fstat(int fd, struct stat *status)
{
    return fstat64(fd, (struct stat64 *)status);
}

static int fail(int number)
{
    errno = number;
    return -1;
}

/* The 64-bit form of the command differs only in its result, which the model does not give. */
static int submit(struct request *request, const struct nvme_passthru_cmd *command)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct reply reply;
    void *data = (void *)command->addr;
    size_t size = command->data_len < PAGE ? command->data_len : PAGE;
    int to_controller = command->opcode & 1;

    request->opcode = command->opcode;
    request->nsid = command->nsid;
    request->cdw10 = command->cdw10;
    request->cdw11 = command->cdw11;
    request->cdw12 = command->cdw12;
    request->timeout_ms = command->timeout_ms;
    if (to_controller && size)
        memcpy(request->data, data, size);

    /* The leading zero byte makes the socket's name abstract. */
    const char *name = getenv("NVME_MODEL");
    strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
    int model = socket(AF_UNIX, SOCK_STREAM, 0);
    int answered = !connect(model, (void *)&address, sizeof(sa_family_t) + 1 + strlen(name)) &&
                   write(model, request, sizeof *request) == sizeof *request &&
                   recv(model, &reply, sizeof reply, MSG_WAITALL) == sizeof reply;
    close(model);
    if (!answered)
        return fail(EIO);
    if (!to_controller && size)
        memcpy(data, reply.data, size);
    return reply.status < 0 ? fail(-reply.status) : reply.status;
}

int ioctl(int fd, unsigned long code, ...)
{
    va_list rest;
    va_start(rest, code);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(code) != 'N')
        return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(fd, code, argument);

    struct request request = {0};
    const char *name = node_of(fd, request.node);
    if (!name)
        return fail(ENOTTY);
    switch ((unsigned)code) {
    case NVME_IOCTL_ID:
        return strchr(name, 'n') ? atoi(strchr(name, 'n') + 1) : fail(ENOTTY);
    case NVME_IOCTL_RESCAN:
        return 0;
    case NVME_IOCTL_ADMIN_CMD:
    case NVME_IOCTL_ADMIN64_CMD:
        request.admin = 1;
        return submit(&request, argument);
    case NVME_IOCTL_IO_CMD:
    case NVME_IOCTL_IO64_CMD:
        return submit(&request, argument);
    }
    return fail(ENOTTY);
}
