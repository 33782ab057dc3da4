/* Preloaded into the agent: makes the files under $FAULTY_FOLDER behave as a failing disk does.
   The first byte of the file $FAULTY_SWITCH says how, and may change at any moment. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SOUND = '.', FULL = 'f', READ_ONLY = 'r', SLOW = 's', STALLED = 'h', UNREADABLE = 'u' };
enum { SLOW_SYNC_US = 700000 };
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const volatile char *state;
static const char *folder;

__attribute__((constructor)) static void start(void) {
    folder = getenv("FAULTY_FOLDER");
    int handle = NEXT(open64)(getenv("FAULTY_SWITCH"), O_RDONLY);
    state = mmap(NULL, 1, PROT_READ, MAP_SHARED, handle, 0);
    close(handle);
}

static int state_at(const char *path) {
    size_t length = folder ? strlen(folder) : 0;
    int is_inside = state && !strncmp(path, folder, length) && path[length] == '/';
    return is_inside ? *state : SOUND;
}

static int state_of(int handle) {
    char link[32], path[4096] = "";
    if (!state || *state == SOUND) return SOUND;
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    return readlink(link, path, sizeof path - 1) > 0 ? state_at(path) : SOUND;
}

static int refuses(int handle, int is_sync) {
    switch (state_of(handle)) {
    case FULL: errno = ENOSPC; return !is_sync;
    case READ_ONLY: errno = EROFS; return 1;
    case UNREADABLE: errno = EIO; return 1;
    case SLOW: if (is_sync) usleep(SLOW_SYNC_US); return 0;
    case STALLED: while (*state == STALLED) usleep(10000); return 0;
    default: return 0;
    }
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0, now = state_at(path);
    va_end(rest);
    if (now == UNREADABLE || (now == READ_ONLY && (flags & O_ACCMODE) != O_RDONLY)) {
        errno = now == UNREADABLE ? EIO : EROFS;
        return -1;
    }
    return NEXT(open64)(path, flags, mode);
}

ssize_t write(int handle, const void *data, size_t size) {
    return refuses(handle, 0) ? -1 : NEXT(write)(handle, data, size);
}

ssize_t pwrite64(int handle, const void *data, size_t size, off64_t at) {
    return refuses(handle, 0) ? -1 : NEXT(pwrite64)(handle, data, size, at);
}

int fsync(int handle) { return refuses(handle, 1) ? -1 : NEXT(fsync)(handle); }

int fdatasync(int handle) { return refuses(handle, 1) ? -1 : NEXT(fdatasync)(handle); }
