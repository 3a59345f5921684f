/* A stand-in for libamdhip64.so with two GPUs. It hands code objects and launches to the functions in `hooks`. */
#include <stddef.h>
#include <string.h>

struct {
    void (*describe)(void *properties, int device);
    int (*load)(const void *image, int device);
    int (*launch)(const char *name, const unsigned *sizes, void *stream, void **parameters, int device);
} hooks;

static int current;
static char entry[256];

int hipInit(unsigned flags) { return 0; }
int hipGetDeviceCount(int *count) { *count = 2; return 0; }
int hipGetDevice(int *device) { *device = current; return 0; }
int hipSetDevice(int device) { current = device; return 0; }

int hipGetDevicePropertiesR0600(void *properties, int device) {
    if (device > 1) return 101; /* hipErrorInvalidDevice */
    hooks.describe(properties, device);
    return 0;
}

int hipModuleLoadData(const void **module, const void *image) {
    *module = image;
    return hooks.load(image, current);
}

int hipModuleGetFunction(void **function, void *module, const char *name) {
    *function = strncpy(entry, name, sizeof entry - 1);
    return 0;
}

int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads, size_t shared) {
    *blocks = 1;
    return 0;
}

int hipStreamGetCaptureInfo(void *stream, int *state, unsigned long long *id) {
    *state = stream == (void *)8;
    *id = 77;
    return 0;
}

int hipModuleLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                          unsigned depth, unsigned shared, void *stream, void **parameters, void **extra) {
    unsigned sizes[] = {x, y, z, width, height, depth, shared};
    return extra ? 1 : hooks.launch(function, sizes, stream, parameters, current);
}
