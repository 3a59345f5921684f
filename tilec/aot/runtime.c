/* What every built library has. The generated code defines the interface before this, and its functions after. */

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int64_t tilec_int;

typedef struct {
    const char *entry;
    const unsigned char *image;
    unsigned threads, shared_bytes, cluster;
    int persistent, overlaps;
} tilec_code;

typedef struct {
    const char *name;
    int amd, major, minor; /* a minor of -1 is any */
    const tilec_code *codes;
    int count;
} tilec_chip;

typedef struct {
    void *module, *function;
    tilec_int resident;
} tilec_loaded;

/* The driver's own types, so that neither building nor using a library needs a toolkit. */
typedef struct {
    int id, padding;
    union { unsigned words[16]; void *aligned; } value;
} tilec_attribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    tilec_attribute *attributes;
    unsigned count;
} tilec_config;

typedef struct { _Alignas(128) uint64_t words[16]; } tilec_map;

enum { TILEC_CUBIN_DRIVER = 13000, TILEC_ALIGNMENT = 16, TILEC_MAP_RANK = 5 };
enum { TILEC_PROCESSORS = 16, TILEC_HIP_PROCESSORS = 63, TILEC_MAJOR = 75, TILEC_MINOR = 76, TILEC_MOST_SHARED = 97 };
enum { TILEC_DYNAMIC_SHARED = 8, TILEC_CLUSTER = 4, TILEC_OVERLAP = 6, TILEC_PROMOTE_128 = 2 };

#define TILEC_CUDA(X) \
    X(cuInit, , unsigned) \
    X(cuDriverGetVersion, , int *) \
    X(cuGetErrorString, , int, const char **) \
    X(cuDeviceGet, , int *, int) \
    X(cuDeviceGetAttribute, , int *, int, int) \
    X(cuDevicePrimaryCtxRetain, , void **, int) \
    X(cuDevicePrimaryCtxRelease, _v2, int) \
    X(cuCtxGetCurrent, , void **) \
    X(cuCtxPushCurrent, _v2, void *) \
    X(cuCtxPopCurrent, _v2, void **) \
    X(cuModuleLoadData, , void **, const void *) \
    X(cuModuleUnload, , void *) \
    X(cuModuleGetFunction, , void **, void *, const char *) \
    X(cuFuncSetAttribute, , void *, int, int) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , int *, void *, int, size_t) \
    X(cuOccupancyMaxActiveClusters, , int *, void *, const tilec_config *) \
    X(cuTensorMapEncodeTiled, , tilec_map *, int, unsigned, void *, const uint64_t *, const uint64_t *, \
      const unsigned *, const unsigned *, int, int, int, int) \
    X(cuMemsetD8Async, , uint64_t, unsigned char, size_t, void *) \
    X(cuLaunchKernelEx, , const tilec_config *, void *, void **, void **)

#define TILEC_HIP(X) \
    X(hipInit, , unsigned) \
    X(hipGetDevice, , int *) \
    X(hipSetDevice, , int) \
    X(hipGetDeviceProperties, R0600, void *, int) \
    X(hipDeviceGetAttribute, , int *, int, int) \
    X(hipModuleLoadData, , void **, const void *) \
    X(hipModuleUnload, , void *) \
    X(hipModuleGetFunction, , void **, void *, const char *) \
    X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, , int *, void *, int, size_t) \
    X(hipMemsetAsync, , void *, int, size_t, void *) \
    X(hipModuleLaunchKernel, , void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
      void **, void **)

#define TILEC_FIELD(name, suffix, ...) int (*name)(__VA_ARGS__);

/* Nothing in it changes between opening and closing, so any number of threads may share it. */
struct TILEC_PUBLIC(context) {
    TILEC_CUDA(TILEC_FIELD)
    TILEC_HIP(TILEC_FIELD)
    int amd, device, chip, count, processors;
    void *primary;
    tilec_loaded *loaded;
};

typedef TILEC_PUBLIC(context) tilec_context;
typedef TILEC_PUBLIC(tensor) tilec_tensor;
typedef TILEC_PUBLIC(status) tilec_status;

static _Thread_local char tilec_text[512];

const char *TILEC_PUBLIC(message)(void) { return tilec_text; }

__attribute__((cold, format(printf, 2, 3))) static tilec_status tilec_fail(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(tilec_text, sizeof tilec_text, format, values);
    va_end(values);
    return (tilec_status)status;
}

static tilec_status tilec_answer(const tilec_context *c, const char *name, int result) {
    const char *meaning = NULL;
    if (!result) return TILEC_STATUS(OK);
    if (!c->amd) c->cuGetErrorString(result, &meaning);
    return tilec_fail(TILEC_STATUS(DRIVER_ERROR), "%s failed with error %d%s%s", name, result, meaning ? ": " : "",
                      meaning ? meaning : "");
}

#define TILEC_CALL(name, ...) tilec_answer(c, #name, c->name(__VA_ARGS__))
#define TILEC_TRY(call) do { tilec_status failure = (call); if (failure) return failure; } while (0)

/* Arithmetic, with the language's meaning. */

static inline tilec_int tilec_floordiv(tilec_int a, tilec_int b) {
    if (b == 0 || b == -1) return (tilec_int)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline tilec_int tilec_mod(tilec_int a, tilec_int b) {
    tilec_int rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

#define TILEC_EXACT(kind) \
    static inline tilec_int tilec_exact_##kind(tilec_int a, tilec_int b, int *overflow) { \
        *overflow |= __builtin_##kind##_overflow(a, b, &a); \
        return a; \
    }
TILEC_EXACT(add)
TILEC_EXACT(sub)
TILEC_EXACT(mul)

static inline double tilec_real(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Overlap. A view is its address, the bytes of an element, its rank, then its sizes and its strides in elements. */

#define TILEC_SIZE(view, axis) (view)[3 + (axis)]

static inline __int128 tilec_step(const tilec_int *view, int axis) {
    return TILEC_SIZE(view, axis) > 1 ? (__int128)view[3 + view[2] + axis] * view[1] : 0;
}

static inline __int128 tilec_magnitude(__int128 value) { return value < 0 ? -value : value; }

static inline int tilec_empty(const tilec_int *view) {
    for (int axis = 0; axis < view[2]; axis++)
        if (TILEC_SIZE(view, axis) < 1) return 1;
    return 0;
}

/* Whether each axis steps over all that the axes of smaller stride cover. */
static inline int tilec_nested(const tilec_int *view) {
    for (int axis = 0; axis < view[2] && !tilec_empty(view); axis++) {
        __int128 step = tilec_magnitude(tilec_step(view, axis)), covered = view[1];
        for (int other = 0; other < view[2]; other++) {
            __int128 inner = tilec_magnitude(tilec_step(view, other));
            if (other != axis && inner <= step) covered += inner * (TILEC_SIZE(view, other) - 1);
        }
        if (TILEC_SIZE(view, axis) > 1 && step < covered) return 0;
    }
    return 1;
}

/* Its lowest byte and the one past its highest, leaving out the axes that step by multiples of `pitch`. */
static inline void tilec_bounds(const tilec_int *view, __int128 pitch, __int128 bounds[2]) {
    bounds[0] = view[0], bounds[1] = (__int128)view[0] + view[1];
    for (int axis = 0; axis < view[2]; axis++) {
        __int128 step = tilec_step(view, axis);
        if (!pitch || step % pitch) bounds[step > 0] += step * (TILEC_SIZE(view, axis) - 1);
    }
}

/* Whether two views surely share no byte: their bounds do not meet, or they interleave at one of their strides. */
static inline int tilec_apart(const tilec_int *a) {
    const tilec_int *b = a + 3 + 2 * a[2];
    __int128 x[2], y[2];
    if (tilec_empty(a) || tilec_empty(b)) return 1;
    tilec_bounds(a, 0, x), tilec_bounds(b, 0, y);
    if (x[1] <= y[0] || y[1] <= x[0]) return 1;
    for (int axis = 0; axis < a[2] + b[2]; axis++) {
        __int128 pitch = tilec_magnitude(axis < a[2] ? tilec_step(a, axis) : tilec_step(b, axis - (int)a[2]));
        if (!pitch) continue;
        tilec_bounds(a, pitch, x), tilec_bounds(b, pitch, y);
        __int128 start = ((y[0] - x[0]) % pitch + pitch) % pitch;
        if (start >= x[1] - x[0] && start + y[1] - y[0] <= pitch) return 1;
    }
    return 0;
}

/* What is checked before any size is computed with. It also keeps the sums above within 128 bits. */
static inline tilec_status tilec_check(const char *name, const tilec_tensor *tensor, int rank) {
    if (!tensor) return tilec_fail(TILEC_STATUS(NULL_POINTER), "argument `%s` is NULL", name);
    if (tensor->rank != rank)
        return tilec_fail(TILEC_STATUS(BAD_SHAPE), "argument `%s` has rank %lld, not %d", name,
                          (long long)tensor->rank, rank);
    for (int axis = 0; axis < rank; axis++) {
        long long size = tensor->shape[axis], stride = tensor->strides[axis];
        if (size < 0 || size >> 62) /* a grid's arithmetic takes sizes to be far from wrapping */
            return tilec_fail(TILEC_STATUS(BAD_SHAPE), "argument `%s` has the size %lld on axis %d", name, size, axis);
        if (size > 1 && tilec_magnitude((__int128)size * stride) >> 56)
            return tilec_fail(TILEC_STATUS(BAD_LAYOUT), "argument `%s` has the stride %lld on axis %d, which "
                              "reaches past any memory", name, stride, axis);
    }
    return TILEC_STATUS(OK);
}

static inline tilec_status tilec_check_workspace(const void *workspace, size_t given, tilec_int needed) {
    if (needed && given < (uint64_t)needed)
        return tilec_fail(TILEC_STATUS(BAD_WORKSPACE), "argument `workspace` has %zu bytes, and this call needs %lld",
                          given, (long long)needed);
    if (needed && !workspace) return tilec_fail(TILEC_STATUS(NULL_POINTER), "argument `workspace` is NULL");
    if (needed && (uintptr_t)workspace % TILEC_ALIGNMENT)
        return tilec_fail(TILEC_STATUS(BAD_WORKSPACE), "argument `workspace` is not on a 16-byte boundary");
    return TILEC_STATUS(OK);
}

/* Launching. `before` is what to go back to, or -1 if the device was current already. */

static inline tilec_status tilec_enter(const tilec_context *c, int *before) {
    void *current = NULL;
    *before = 0;
    TILEC_TRY(c->amd ? TILEC_CALL(hipGetDevice, before) : TILEC_CALL(cuCtxGetCurrent, &current));
    if (c->amd ? *before == c->device : current == c->primary) return *before = -1, TILEC_STATUS(OK);
    return c->amd ? TILEC_CALL(hipSetDevice, c->device) : TILEC_CALL(cuCtxPushCurrent, c->primary);
}

static inline tilec_status tilec_leave(const tilec_context *c, int before, tilec_status status) {
    void *popped;
    if (before >= 0) (void)(c->amd ? c->hipSetDevice(before) : c->cuCtxPopCurrent(&popped));
    return status;
}

static inline tilec_status tilec_zero(const tilec_context *c, tilec_int address, tilec_int bytes, void *stream) {
    if (!bytes) return TILEC_STATUS(OK);
    return c->amd ? TILEC_CALL(hipMemsetAsync, (void *)address, 0, (size_t)bytes, stream)
                  : TILEC_CALL(cuMemsetD8Async, (uint64_t)address, 0, (size_t)bytes, stream);
}

/* `terms` has a size for each axis, then a stride in bytes for each but the innermost. */
static inline tilec_status tilec_encode(const tilec_context *c, tilec_map *map, int type, int element_bytes, int swizzle,
                                        unsigned rank, tilec_int address, const tilec_int *terms,
                                        const unsigned *box) {
    static const unsigned ones[TILEC_MAP_RANK] = {1, 1, 1, 1, 1};
    uint64_t sizes[TILEC_MAP_RANK], strides[TILEC_MAP_RANK] = {0}, step = (uint64_t)element_bytes;
    for (unsigned axis = 0; axis < rank; axis++) {
        sizes[axis] = terms[axis] > 1 ? (uint64_t)terms[axis] : 1;
        if (!axis) continue;
        step = (step * sizes[axis - 1] + TILEC_ALIGNMENT - 1) / TILEC_ALIGNMENT * TILEC_ALIGNMENT;
        strides[axis - 1] = step = sizes[axis] > 1 ? (uint64_t)terms[rank + axis - 1] : step;
    }
    return TILEC_CALL(cuTensorMapEncodeTiled, map, type, rank, (void *)address, sizes, strides, box, ones,
                      0, swizzle == 128 ? 3 : swizzle / 32, TILEC_PROMOTE_128, 0);
}

static inline unsigned tilec_blocks(const tilec_code *code, const tilec_loaded *loaded, tilec_int clusters) {
    if (code->persistent && clusters > loaded->resident) clusters = loaded->resident;
    return clusters > 0 ? (unsigned)clusters * code->cluster : 0;
}

static inline tilec_status tilec_launch(const tilec_context *c, const tilec_code *code, const tilec_loaded *loaded,
                                        unsigned blocks, void **parameters, void *stream) {
    tilec_attribute overlap = {TILEC_OVERLAP, 0, {{1}}};
    tilec_config config = {{blocks, 1, 1}, {code->threads, 1, 1}, code->shared_bytes, stream,
                           code->overlaps ? &overlap : NULL, (unsigned)code->overlaps};
    if (!c->amd) return TILEC_CALL(cuLaunchKernelEx, &config, loaded->function, parameters, NULL);
    return TILEC_CALL(hipModuleLaunchKernel, loaded->function, blocks, 1, 1, code->threads, 1, 1, code->shared_bytes,
                      stream, parameters, NULL);
}

/* Opening and closing. A driver stays loaded for the life of the process, as it expects to. */

#define TILEC_RESOLVE(name, suffix, ...) \
    if (!(*(void **)&c->name = dlsym(driver, #name #suffix))) \
        return tilec_fail(TILEC_STATUS(NO_DRIVER), "the driver has no %s: install a newer one", #name #suffix);

static tilec_status tilec_find_cuda(tilec_context *c, const tilec_chip *chips, int count) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int version = 0, major = 0, minor = 0, most = 0, result, ordinal = c->device;
    if (!driver) return tilec_fail(TILEC_STATUS(NO_DRIVER), "NVIDIA's driver was not found (%s)", dlerror());
    TILEC_CUDA(TILEC_RESOLVE)
    if ((result = c->cuInit(0)))
        return tilec_fail(TILEC_STATUS(NO_DRIVER), "NVIDIA's driver did not start (error %d)", result);
    if (c->cuDriverGetVersion(&version) || version < TILEC_CUBIN_DRIVER)
        return tilec_fail(TILEC_STATUS(NO_DRIVER), "NVIDIA's driver is older than CUDA 13: install 580 or newer");
    if (c->cuDeviceGet(&c->device, ordinal))
        return tilec_fail(TILEC_STATUS(BAD_DEVICE), "argument `device` is %d, and there is no such GPU", ordinal);
    TILEC_TRY(TILEC_CALL(cuDeviceGetAttribute, &major, TILEC_MAJOR, c->device));
    TILEC_TRY(TILEC_CALL(cuDeviceGetAttribute, &minor, TILEC_MINOR, c->device));
    TILEC_TRY(TILEC_CALL(cuDeviceGetAttribute, &most, TILEC_MOST_SHARED, c->device));
    TILEC_TRY(TILEC_CALL(cuDeviceGetAttribute, &c->processors, TILEC_PROCESSORS, c->device));
    for (c->chip = 0; c->chip < count; c->chip++) {
        const tilec_chip *chip = &chips[c->chip];
        int fits = !chip->amd && chip->major == major && (chip->minor < 0 || chip->minor == minor);
        for (int i = 0; i < chip->count; i++) fits &= chip->codes[i].shared_bytes <= (unsigned)most;
        if (fits) return TILEC_CALL(cuDevicePrimaryCtxRetain, &c->primary, c->device);
    }
    return tilec_fail(TILEC_STATUS(BAD_DEVICE), "GPU %d is an sm_%d%d with %d bytes of shared memory, and the "
                      "library is built for " TILEC_TARGETS, ordinal, major, minor, most);
}

static tilec_status tilec_find_hip(tilec_context *c, const tilec_chip *chips, int count) {
    enum { NAME_BYTES = 256 };
    _Alignas(8) char properties[4096] = {0}; /* the chip's name is somewhere after the product's */
    void *driver = dlopen("libamdhip64.so.7", RTLD_NOW);
    int result;
    if (!driver && !(driver = dlopen("libamdhip64.so", RTLD_NOW)))
        return tilec_fail(TILEC_STATUS(NO_DRIVER), "ROCm's runtime was not found (%s)", dlerror());
    TILEC_HIP(TILEC_RESOLVE)
    if ((result = c->hipInit(0)))
        return tilec_fail(TILEC_STATUS(NO_DRIVER), "ROCm's runtime did not start (error %d)", result);
    if (c->hipGetDeviceProperties(properties, c->device))
        return tilec_fail(TILEC_STATUS(BAD_DEVICE), "argument `device` is %d, and there is no such GPU", c->device);
    TILEC_TRY(TILEC_CALL(hipDeviceGetAttribute, &c->processors, TILEC_HIP_PROCESSORS, c->device));
    for (c->chip = 0; c->chip < count; c->chip++) {
        const char *name = chips[c->chip].name;
        if (memmem(properties + NAME_BYTES, sizeof properties - NAME_BYTES, name, strlen(name)))
            return TILEC_STATUS(OK);
    }
    return tilec_fail(TILEC_STATUS(BAD_DEVICE), "GPU %d is a %.256s, and the library is built for " TILEC_TARGETS,
                      c->device, properties);
}

static tilec_status tilec_load(const tilec_context *c, const tilec_code *code, tilec_loaded *loaded) {
    int found = 0, threads = (int)code->threads;
    void *module = NULL;
    TILEC_TRY(c->amd ? TILEC_CALL(hipModuleLoadData, &module, code->image)
                     : TILEC_CALL(cuModuleLoadData, &module, code->image));
    loaded->module = module;
    if (c->amd) {
        TILEC_TRY(TILEC_CALL(hipModuleGetFunction, &loaded->function, module, code->entry));
        TILEC_TRY(TILEC_CALL(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &found, loaded->function, threads,
                             code->shared_bytes));
        loaded->resident = (found > 1 ? found : 1) * c->processors;
        return TILEC_STATUS(OK);
    }
    TILEC_TRY(TILEC_CALL(cuModuleGetFunction, &loaded->function, module, code->entry));
    TILEC_TRY(TILEC_CALL(cuFuncSetAttribute, loaded->function, TILEC_DYNAMIC_SHARED, (int)code->shared_bytes));
    if (code->cluster == 1) {
        TILEC_TRY(TILEC_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &found, loaded->function, threads,
                             code->shared_bytes));
        found *= c->processors;
    } else {
        tilec_attribute cluster = {TILEC_CLUSTER, 0, {{code->cluster, 1, 1}}};
        tilec_config config = {{code->cluster * (unsigned)c->processors, 1, 1}, {code->threads, 1, 1},
                               code->shared_bytes, NULL, &cluster, 1};
        TILEC_TRY(TILEC_CALL(cuOccupancyMaxActiveClusters, &found, loaded->function, &config));
    }
    loaded->resident = found;
    return found ? TILEC_STATUS(OK) : tilec_fail(TILEC_STATUS(BAD_DEVICE), "the GPU cannot hold %s", code->entry);
}

void TILEC_PUBLIC(close)(tilec_context *c) {
    int before;
    if (!c) return;
    if (c->loaded && !tilec_enter(c, &before)) {
        for (int i = 0; i < c->count && c->loaded[i].module; i++)
            (c->amd ? c->hipModuleUnload : c->cuModuleUnload)(c->loaded[i].module);
        tilec_leave(c, before, TILEC_STATUS(OK));
    }
    if (c->primary) c->cuDevicePrimaryCtxRelease(c->device);
    free(c->loaded);
    free(c);
}

static tilec_status tilec_start(tilec_context *c, int device, const tilec_chip *chips, int count) {
    tilec_status status = TILEC_STATUS(NO_DRIVER);
    char first[sizeof tilec_text / 2] = "", second[sizeof first] = "";
    int before;
    if (!chips[0].amd) c->device = device, status = tilec_find_cuda(c, chips, count);
    if (status == TILEC_STATUS(NO_DRIVER) && chips[count - 1].amd) {
        memcpy(first, tilec_text, chips[0].amd ? 0 : sizeof first - 1);
        c->amd = 1, c->device = device, status = tilec_find_hip(c, chips, count);
        memcpy(second, tilec_text, sizeof second - 1);
        if (status == TILEC_STATUS(NO_DRIVER) && *first) tilec_fail(status, "%s, and %s", first, second);
    }
    TILEC_TRY(status);
    c->count = chips[c->chip].count;
    if (!(c->loaded = calloc((size_t)c->count + 1, sizeof *c->loaded)))
        return tilec_fail(TILEC_STATUS(DRIVER_ERROR), "the host is out of memory");
    TILEC_TRY(tilec_enter(c, &before));
    for (int i = 0; i < c->count && !status; i++) status = tilec_load(c, &chips[c->chip].codes[i], &c->loaded[i]);
    return tilec_leave(c, before, status);
}

/* NVIDIA's chips come first. */
static tilec_status tilec_open(int device, tilec_context **context, const tilec_chip *chips, int count) {
    if (!context) return tilec_fail(TILEC_STATUS(NULL_POINTER), "argument `context` is NULL");
    if (!(*context = calloc(1, sizeof **context)))
        return tilec_fail(TILEC_STATUS(DRIVER_ERROR), "the host is out of memory");
    tilec_status status = tilec_start(*context, device, chips, count);
    if (status) {
        char cause[sizeof tilec_text];
        memcpy(cause, tilec_text, sizeof cause);
        TILEC_PUBLIC(close)(*context), *context = NULL;
        memcpy(tilec_text, cause, sizeof cause);
    }
    return status;
}
