/* A stand-in for libcuda.so.1 that prints, as lines of JSON, what the real bindings pass to it. It runs nothing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(call, format, ...) (printf("{\"call\": \"" call "\", " format "}\n", __VA_ARGS__), fflush(stdout))
enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201 };

static __thread uintptr_t contexts[8];
static __thread int depth;
static uintptr_t owner; /* the context of the latest module */

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

int cuInit(unsigned flags) { return setting("FAKE_INIT_STATUS", 0); }
int cuDriverGetVersion(int *version) { *version = setting("FAKE_VERSION", 13000); return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Fake GPU", length); return 0; }
int cuGetErrorString(int status, const char **text) { *text = "the fake refused"; return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int capability = setting("FAKE_CAPABILITY", 90);
    switch (attribute) {
        case 16: *value = 132; return 0;
        case 75: *value = capability / 10; return 0;
        case 76: *value = capability % 10; return 0;
        case 97: *value = 101376; return 0;
    }
    return INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) { *context = 100 + device; return 0; }
int cuCtxGetCurrent(uintptr_t *context) { *context = contexts[depth]; return 0; }
int cuCtxPushCurrent(uintptr_t context) { contexts[++depth] = context; return 0; }
int cuCtxPopCurrent(uintptr_t *context) { *context = contexts[depth--]; return 0; }

int cuModuleLoadData(uintptr_t *module, const char *image) {
    *module = 7, owner = contexts[depth];
    LOG("load", "\"cubin\": %d, \"context\": %lu", !memcmp(image, "\177ELF", 4), contexts[depth]);
    return depth ? setting("FAKE_LOAD_STATUS", 0) : INVALID_CONTEXT;
}

int cuModuleGetFunction(uintptr_t *function, uintptr_t module, const char *name) {
    *function = 8;
    LOG("function", "\"name\": \"%s\"", name);
    return module == 7 ? 0 : INVALID_VALUE;
}

int cuFuncSetAttribute(uintptr_t function, int attribute, int value) {
    LOG("attribute", "\"attribute\": %d, \"value\": %d", attribute, value);
    return function == 8 ? 0 : INVALID_VALUE;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, uintptr_t function, int threads, size_t shared) {
    *blocks = 2;
    return function == 8 ? 0 : INVALID_VALUE;
}

struct attribute { int id, padding; unsigned cluster[3]; };
struct config { unsigned grid[3], block[3], shared; void *stream; struct attribute *attributes; unsigned count; };

int cuOccupancyMaxActiveClusters(int *clusters, uintptr_t function, const struct config *config) {
    const struct attribute *first = config->attributes;
    if (config->count != 1 || first->id != 4 || config->grid[0] % first->cluster[0]) return INVALID_VALUE;
    LOG("occupancy", "\"cluster\": [%u, %u, %u], \"threads\": %u, \"shared\": %u", first->cluster[0],
        first->cluster[1], first->cluster[2], config->block[0], config->shared);
    *clusters = 60;
    return 0;
}

/* The map is 16 words: type, rank, address, swizzle, then four each of sizes, strides and box sides. */
int cuTensorMapEncodeTiled(uint64_t *map, int type, unsigned rank, uint64_t address, const uint64_t *sizes,
                           const uint64_t *strides, const unsigned *box, const unsigned *steps, int interleave,
                           int swizzle, int promotion, int fill) {
    if (!depth) return INVALID_CONTEXT;
    if (!strides || interleave || fill) return INVALID_VALUE;
    memset(map, 0, 128);
    map[0] = type, map[1] = rank, map[2] = address, map[3] = swizzle;
    for (unsigned axis = 0; axis < rank; axis++) {
        if (!sizes[axis] || steps[axis] != 1 || (axis && strides[axis - 1] % 16)) return INVALID_VALUE;
        if (axis < 4) map[4 + axis] = sizes[axis], map[8 + axis] = axis ? strides[axis - 1] : 0, map[12 + axis] = box[axis];
    }
    return 0;
}

int cuTensorMapReplaceAddress(uint64_t *map, uint64_t address) {
    if (!depth) return INVALID_CONTEXT;
    if ((uintptr_t)map % 64 || address % 16) return INVALID_VALUE;
    map[2] = address;
    return 0;
}

/* FAKE_PARAMETERS lists the size of each parameter in bytes. */
int cuLaunchKernelEx(const struct config *config, uintptr_t function, unsigned char **parameters, void **extra) {
    if (contexts[depth] != owner) return INVALID_CONTEXT;
    if (getenv("FAKE_QUIET")) return setting("FAKE_QUIET", 0); /* the status to give */
    char hex[4096] = "", *end = hex, *sizes = getenv("FAKE_PARAMETERS");
    for (long size; sizes && (size = strtol(sizes, &sizes, 10)); parameters++)
        for (long i = 0; i < size; i++) end += sprintf(end, "%02x", (*parameters)[i]);
    const unsigned *grid = config->grid, *block = config->block;
    int overlaps = config->count == 1 && config->attributes->id == 6 && config->attributes->cluster[0] == 1;
    LOG("launch", "\"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], \"shared\": %u, \"stream\": %lu, "
        "\"context\": %lu, \"overlaps\": %d, \"parameters\": \"%s\"", grid[0], grid[1], grid[2], block[0], block[1],
        block[2], config->shared, (uintptr_t)config->stream, contexts[depth], overlaps, hex);
    return function == 8 && !extra && config->count == overlaps ? 0 : INVALID_VALUE;
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *status) {
    *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    if (status) *status = !*address;
    return 0;
}

int cuGetProcAddress(const char *name, void **address, int version, uint64_t flags, int *status) {
    return cuGetProcAddress_v2(name, address, version, flags, status);
}
