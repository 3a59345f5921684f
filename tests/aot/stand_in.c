/* A stand-in for both libcuda.so.1 and libamdhip64.so, with one GPU. It runs nothing, unless `hooks` is filled in. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct {
    intptr_t (*load)(const void *image);
    int (*encode)(void *map, int type, unsigned rank, uint64_t address, const uint64_t *sizes, const uint64_t *strides,
                  const unsigned *box, int swizzle, int promotion);
    int (*launch)(intptr_t module, unsigned blocks, unsigned threads, unsigned shared, int overlaps, void *stream,
                  void **parameters);
    int (*zero)(uint64_t address, size_t bytes);
} hooks;

enum { INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_CONTEXT = 201, PRIMARY = 77 };
_Atomic int launches, modules, retained;
static _Thread_local int depth;

static const char *chip(void) { return getenv("STAND_IN_CHIP") ? getenv("STAND_IN_CHIP") : "sm_90a"; }

int cuInit(unsigned flags) { return chip()[0] == 's' ? 0 : NO_DEVICE; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return ordinal ? INVALID_VALUE : 0; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Stand-in", length); return 0; }
int cuGetErrorString(int status, const char **text) { *text = "the stand-in refused"; return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int capability = atoi(chip() + 3);
    switch (attribute) {
        case 16: *value = getenv("STAND_IN_PROCESSORS") ? atoi(getenv("STAND_IN_PROCESSORS")) : 4; return 0;
        case 75: *value = capability / 10; return 0;
        case 76: *value = capability % 10; return 0;
        case 97: *value = capability == 90 ? 232448 : capability == 80 ? 166912 : 101376; return 0;
    }
    return INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) { *context = PRIMARY, retained++; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { retained--; return 0; }
int cuCtxGetCurrent(uintptr_t *context) { *context = depth ? PRIMARY : 0; return 0; }
int cuCtxPushCurrent(uintptr_t context) { depth++; return context == PRIMARY ? 0 : INVALID_CONTEXT; }
int cuCtxPopCurrent(uintptr_t *context) { *context = PRIMARY, depth--; return 0; }
int cuCtxPushCurrent_v2(uintptr_t context) __attribute__((alias("cuCtxPushCurrent")));
int cuCtxPopCurrent_v2(uintptr_t *context) __attribute__((alias("cuCtxPopCurrent")));
int cuStreamGetCaptureInfo(void *stream, int *state, uint64_t *id) { *state = 0; return 0; }
int cuStreamGetId(void *stream, uint64_t *id) { static int last; *id = ++last; return 0; }

int hipModuleLoadData(intptr_t *module, const void *image) {
    if (getenv("STAND_IN_MODULES") && modules == atoi(getenv("STAND_IN_MODULES"))) return INVALID_VALUE;
    *module = hooks.load ? hooks.load(image) : 1;
    return modules++, !*module;
}

int cuModuleLoadData(intptr_t *module, const void *image) {
    return depth ? hipModuleLoadData(module, image) : INVALID_CONTEXT;
}
int cuModuleUnload(intptr_t module) { modules--; return 0; }
int cuModuleGetFunction(intptr_t *function, intptr_t module, const char *name) { *function = module; return 0; }
int cuFuncSetAttribute(intptr_t function, int attribute, int value) { return attribute != 8; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, intptr_t f, int threads, size_t shared) {
    *blocks = 1;
    return 0;
}

struct attribute { int id, padding; unsigned words[3]; };
struct config { unsigned grid[3], block[3], shared; void *stream; struct attribute *attributes; unsigned count; };

int cuOccupancyMaxActiveClusters(int *clusters, intptr_t function, const struct config *config) {
    *clusters = 2;
    return config->count != 1 || config->attributes->id != 4;
}

int cuTensorMapEncodeTiled(void *map, int type, unsigned rank, uint64_t address, const uint64_t *sizes,
                           const uint64_t *strides, const unsigned *box, const unsigned *steps, int interleave,
                           int swizzle, int promotion, int fill) {
    for (unsigned axis = 0; axis < rank; axis++)
        if (!sizes[axis] || steps[axis] != 1 || (axis && strides[axis - 1] % 16)) return INVALID_VALUE;
    if (!depth || interleave || fill || address % 16) return INVALID_VALUE;
    return hooks.encode ? hooks.encode(map, type, rank, address, sizes, strides, box, swizzle, promotion) : 0;
}

int hipMemsetAsync(uint64_t address, int value, size_t bytes, void *stream) {
    return value || (hooks.zero && hooks.zero(address, bytes));
}
int cuMemsetD8Async(uint64_t address, unsigned char value, size_t bytes, void *stream) {
    return hipMemsetAsync(address, value, bytes, stream);
}

int cuLaunchKernelEx(const struct config *c, intptr_t function, void **parameters, void **extra) {
    int overlaps = c->count == 1 && c->attributes->id == 6 && c->attributes->words[0] == 1;
    if (!depth) return INVALID_CONTEXT;
    if (extra || c->count != overlaps || c->grid[1] * c->grid[2] * c->block[1] * c->block[2] != 1) return INVALID_VALUE;
    launches++;
    if (!hooks.launch) return 0;
    return hooks.launch(function, c->grid[0], c->block[0], c->shared, overlaps, c->stream, parameters);
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *status) {
    *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    if (status) *status = !*address;
    return 0;
}

int hipInit(unsigned flags) { return chip()[0] == 'g' ? 0 : NO_DEVICE; }
int hipGetDevice(int *device) { *device = 0; return 0; }
int hipSetDevice(int device) { return device; }
int hipGetDevicePropertiesR0600(char *properties, int device) { strcpy(properties + 1160, chip()); return device; }
int hipDeviceGetAttribute(int *value, int attribute, int device) { *value = 4; return attribute != 63; }
int hipModuleUnload(intptr_t module) { return cuModuleUnload(module); }
int hipModuleGetFunction(intptr_t *function, intptr_t module, const char *name) { *function = module; return 0; }
int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, intptr_t f, int threads, size_t shared) {
    *blocks = 1;
    return 0;
}

int hipModuleLaunchKernel(intptr_t function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                          unsigned depth, unsigned shared, void *stream, void **parameters, void **extra) {
    if (extra || y * z * height * depth != 1) return INVALID_VALUE;
    return hooks.launch(function, x, width, shared, 0, stream, parameters);
}
