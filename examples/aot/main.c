/* Calls each function of the library, directly and in a CUDA graph, compares the bytes with those that expected.py
   wrote, and times a call on the host beside a bare launch.  Usage: check_engine FOLDER */
#define _POSIX_C_SOURCE 200809L
#include <cuda.h>
#include <engine.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 4096, FEW = 16, MANY = 4096, HEADS = 8, KEY_HEADS = 2, HEAD = 128, GROUP = 128 };
enum { LARGEST = MANY * WIDTH * 2, ROUNDS = 15, CALLS = 100 };

#define MUST(holds, why) do { if (!(holds)) fprintf(stderr, "line %d: %s\n", __LINE__, why), exit(1); } while (0)
#define CUDA(call) MUST((call) == CUDA_SUCCESS, #call)
#define ENGINE(call) MUST((call) == ENGINE_OK, engine_message())

static const char *folder;
static unsigned char expected[LARGEST], found[LARGEST];
static engine_context *engine;
static engine_tensor few, many, w, gain, q, k, v, values, scales, few_out, many_out, attended;
static void *workspace;
static size_t workspace_bytes;
static CUstream stream;
static CUfunction nothing;

static size_t read_file(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    MUST(file, path);
    size_t bytes = fread(expected, 1, sizeof expected, file);
    fclose(file);
    return bytes;
}

static void *allocate(size_t bytes) {
    CUdeviceptr address;
    CUDA(cuMemAlloc(&address, bytes));
    return (void *)address;
}

static void *upload(const char *name) {
    size_t bytes = read_file(name);
    void *data = allocate(bytes);
    CUDA(cuMemcpyHtoD((CUdeviceptr)data, expected, bytes));
    return data;
}

static engine_tensor rows(void *data, int64_t count, int64_t width) {
    return (engine_tensor){data, 2, {count, width}, {width, 1}};
}

static engine_tensor heads(void *data, int64_t count) {
    return (engine_tensor){data, 4, {1, count, MANY, HEAD}, {count * MANY * HEAD, MANY * HEAD, HEAD, 1}};
}

#define WORK workspace, workspace_bytes, stream
static void gemm_few(void) { ENGINE(engine_gemm(engine, &few, &w, &few_out, WORK)); }
static void gemm_many(void) { ENGINE(engine_gemm(engine, &many, &w, &many_out, WORK)); }
static void attention(void) { ENGINE(engine_attention(engine, &q, &k, &v, &attended, WORK)); }
static void rms_norm(void) { ENGINE(engine_rms_norm(engine, &many, &gain, &many_out, 1e-6f, WORK)); }
static void gemm_4bit_few(void) { ENGINE(engine_gemm_4bit(engine, &few, &values, &scales, &few_out, WORK)); }
static void gemm_4bit_many(void) { ENGINE(engine_gemm_4bit(engine, &many, &values, &scales, &many_out, WORK)); }
static void bare(void) { CUDA(cuLaunchKernel(nothing, 1, 1, 1, 32, 1, 1, 0, stream, NULL, NULL)); }

static void set_up(void) {
    CUcontext context;
    CUmodule module;
    size_t needs[6];
    ENGINE(engine_open(0, &engine));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxPushCurrent(context));
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUDA(cuModuleLoadData(&module, ".version 7.0\n.target sm_80\n.address_size 64\n.entry nothing() { ret; }"));
    CUDA(cuModuleGetFunction(&nothing, module, "nothing"));

    many = rows(upload("x"), MANY, WIDTH), few = rows(many.data, FEW, WIDTH);
    many_out = rows(allocate(LARGEST), MANY, WIDTH), few_out = rows(many_out.data, FEW, WIDTH);
    w = (engine_tensor){upload("w"), 2, {WIDTH, WIDTH}, {1, WIDTH}};
    gain = (engine_tensor){upload("gain"), 1, {WIDTH}, {1}};
    q = heads(upload("q"), HEADS), k = heads(upload("k"), KEY_HEADS), v = heads(upload("v"), KEY_HEADS);
    attended = heads(many_out.data, HEADS);
    values = rows(upload("values"), WIDTH, WIDTH); /* a row of 32-bit words holds 8 rows of 4-bit values */
    scales = rows(upload("scales"), WIDTH, WIDTH / GROUP);

    ENGINE(engine_gemm_workspace(engine, &few, &w, &few_out, &needs[0]));
    ENGINE(engine_gemm_workspace(engine, &many, &w, &many_out, &needs[1]));
    ENGINE(engine_attention_workspace(engine, &q, &k, &v, &attended, &needs[2]));
    ENGINE(engine_rms_norm_workspace(engine, &many, &gain, &many_out, 1e-6f, &needs[3]));
    ENGINE(engine_gemm_4bit_workspace(engine, &few, &values, &scales, &few_out, &needs[4]));
    ENGINE(engine_gemm_4bit_workspace(engine, &many, &values, &scales, &many_out, &needs[5]));
    for (int i = 0; i < 6; i++) workspace_bytes = needs[i] > workspace_bytes ? needs[i] : workspace_bytes;
    workspace = workspace_bytes ? allocate(workspace_bytes) : NULL;
    CUDA(cuCtxSynchronize());
}

static void spoil(void) {
    CUDA(cuMemsetD8Async((CUdeviceptr)many_out.data, 0xFF, LARGEST, stream));
    if (workspace) CUDA(cuMemsetD8Async((CUdeviceptr)workspace, 0xFF, workspace_bytes, stream));
}

static int identical(const char *name) {
    size_t bytes = read_file(name);
    CUDA(cuStreamSynchronize(stream));
    CUDA(cuMemcpyDtoH(found, (CUdeviceptr)many_out.data, bytes));
    return bytes && !memcmp(found, expected, bytes);
}

/* The graph comes first, so that the library's very first call is a captured one. */
static int identical_in_graph(const char *name, void (*call)(void), size_t *nodes) {
    CUgraph graph;
    CUgraphExec replay;
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    call();
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphGetNodes(graph, NULL, nodes));
    CUDA(cuGraphInstantiateWithFlags(&replay, graph, 0));
    for (int i = 0; i < 2; i++) {
        spoil();
        CUDA(cuGraphLaunch(replay, stream));
    }
    return identical(name);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The host's median microseconds for each of two calls. A round is too short to fill the driver's queue. */
static void time_in_turn(void (*calls[2])(void), double medians[2]) {
    double times[2][ROUNDS];
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < CALLS; i++) calls[round % 2]();
        times[round % 2][round / 2] = (now() - start) / CALLS;
        CUDA(cuStreamSynchronize(stream));
    }
    for (int i = 0; i < 2; i++) qsort(times[i], ROUNDS, sizeof(double), ascending), medians[i] = times[i][ROUNDS / 2];
}

int main(int count, char **words) {
#define CASE(name) {#name, name}
    struct { const char *name; void (*call)(void); } cases[] = {
        CASE(gemm_few), CASE(gemm_many), CASE(attention), CASE(rms_norm), CASE(gemm_4bit_few), CASE(gemm_4bit_many),
    };
    int all = 1;
    MUST(count == 2, "usage: check_engine FOLDER");
    folder = words[1];
    set_up();
    printf("%-15s %-10s %-10s %5s %8s %8s\n", "call", "direct", "in a graph", "nodes", "us", "bare us");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t nodes = 0;
        double medians[2];
        int captured = identical_in_graph(cases[i].name, cases[i].call, &nodes);
        spoil(), cases[i].call();
        int direct = identical(cases[i].name);
        time_in_turn((void (*[2])(void)){cases[i].call, bare}, medians);
        printf("%-15s %-10s %-10s %5zu %8.2f %8.2f\n", cases[i].name, direct ? "identical" : "DIFFERENT",
               captured ? "identical" : "DIFFERENT", nodes, medians[0], medians[1]);
        all &= direct && captured;
    }
    engine_close(engine);
    return !all;
}
