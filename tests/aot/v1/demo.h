/* Made by `tilec build`. */
#ifndef DEMO_H
#define DEMO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum demo_status {
    DEMO_OK = 0, /* the work is on the stream */
    DEMO_NULL_POINTER = 1, /* an argument, or its data, is NULL */
    DEMO_BAD_SHAPE = 2, /* a rank or a size does not fit the signature, or is not one that was built */
    DEMO_BAD_LAYOUT = 3, /* elements are misaligned, or a written tensor may overlap something */
    DEMO_BAD_WORKSPACE = 4, /* the workspace is short or misaligned */
    DEMO_REFUSED = 5, /* a condition of the kernel or the op does not hold */
    DEMO_NO_DRIVER = 6, /* the driver is missing or too old */
    DEMO_BAD_DEVICE = 7, /* there is no such GPU, or no code for it */
    DEMO_DRIVER_ERROR = 8 /* the driver failed, perhaps with part of the work on the stream */
} demo_status;

/* The code for one GPU. Any number of threads may use it at once. */
typedef struct demo_context demo_context;

/* `data` is the device address of element 0. Strides count elements: bytes if packed, and words if prepacked. */
typedef struct demo_tensor {
    void *data;
    int64_t rank;
    int64_t shape[8];
    int64_t strides[8];
} demo_tensor;

/* Loads the driver and all the code for a device. On a failure, *context is NULL. */
demo_status demo_open(int device, demo_context **context);

/* Call it once no stream and no graph has work of this context's. NULL is allowed. */
void demo_close(demo_context *context);

/* Why this thread's last failure happened. */
const char *demo_message(void);

/* Each function puts work on `stream`, a CUstream, cudaStream_t or hipStream_t, and returns. It never allocates,
   waits or loads code. Its `_workspace` twin gives enough bytes for those shapes, strides and scalars, and does not
   read `data`. A workspace is device memory on a 16-byte boundary, with any contents, and may be NULL if none is
   needed. It must overlap no argument, and serves one stream at a time. */

demo_status demo_axpy(
    const demo_context *context,
    const demo_tensor* /* x: in f32 [N] */,
    const demo_tensor* /* y: inout f32 [N] */,
    float /* alpha */,
    int32_t /* skip */,
    void *workspace, size_t workspace_bytes, void *stream);
demo_status demo_axpy_workspace(
    const demo_context *context,
    const demo_tensor* /* x */,
    const demo_tensor* /* y */,
    float /* alpha */,
    int32_t /* skip */,
    size_t *bytes);

demo_status demo_product(
    const demo_context *context,
    const demo_tensor* /* a: in f16 [M, K] */,
    const demo_tensor* /* b: in f16 [K, N] */,
    const demo_tensor* /* c: out f32 [M, N] */,
    void *workspace, size_t workspace_bytes, void *stream);
demo_status demo_product_workspace(
    const demo_context *context,
    const demo_tensor* /* a */,
    const demo_tensor* /* b */,
    const demo_tensor* /* c */,
    size_t *bytes);

demo_status demo_totals(
    const demo_context *context,
    const demo_tensor* /* x: in i32 [M, N] */,
    const demo_tensor* /* means: out f32 [N] */,
    void *workspace, size_t workspace_bytes, void *stream);
demo_status demo_totals_workspace(
    const demo_context *context,
    const demo_tensor* /* x */,
    const demo_tensor* /* means */,
    size_t *bytes);

demo_status demo_widen(
    const demo_context *context,
    const demo_tensor* /* codes: in packed u4 [N, K] */,
    const demo_tensor* /* words: in prepacked i4 [N, K] */,
    const demo_tensor* /* y: out i32 [N, K] */,
    void *workspace, size_t workspace_bytes, void *stream);
demo_status demo_widen_workspace(
    const demo_context *context,
    const demo_tensor* /* codes */,
    const demo_tensor* /* words */,
    const demo_tensor* /* y */,
    size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
