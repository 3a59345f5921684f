/* Misuses the library of v1/manifest.toml, and prints each status with its message. It is both C and C++. */
#include <demo.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define SHOW(name, call) do { int s = (call); printf("%s: %d %s\n", name, s, s ? demo_message() : ""); } while (0)
#define AT(address) ((void *)(uintptr_t)(address)) /* device memory, which the host must never touch */

static demo_context *context;
static const demo_tensor x = {AT(0x10000), 2, {9, 64}, {64, 1}}, means = {AT(0x20000), 1, {64}, {1}};

static int count(const char *name) { return *(int *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }

/* Each thread must see its own message. */
static void *work(void *rank) {
    demo_tensor wrong = x;
    char text[32];
    wrong.rank = (intptr_t)rank;
    snprintf(text, sizeof text, "rank %d,", (int)wrong.rank);
    for (int i = 0; i < 500; i++) {
        if (demo_totals(context, &wrong, &means, NULL, 0, NULL) != DEMO_BAD_SHAPE) return rank;
        if (demo_totals(context, &x, &means, AT(0x30000), 256, NULL) || !strstr(demo_message(), text)) return rank;
    }
    return NULL;
}

int main(void) {
    demo_tensor t;
    pthread_t threads[4];
    size_t bytes = 0;
    int failures = 0;
    SHOW("no place for the context", demo_open(0, NULL));
    SHOW("no such device", demo_open(5, &context));
    SHOW("open", demo_open(0, &context));
    SHOW("null context", demo_totals(NULL, &x, &means, NULL, 0, NULL));
    if (!context) return 0;

    t = x, t.data = NULL;
    SHOW("query", demo_totals_workspace(context, &t, &means, &bytes));
    printf("bytes: %d\n", (int)bytes);
    SHOW("null bytes", demo_totals_workspace(context, &x, &means, NULL));
    SHOW("null data", demo_totals(context, &t, &means, AT(0x30000), bytes, NULL));
    SHOW("null tensor", demo_totals(context, &x, NULL, AT(0x30000), bytes, NULL));
    SHOW("null workspace", demo_totals(context, &x, &means, NULL, bytes, NULL));
    SHOW("short workspace", demo_totals(context, &x, &means, AT(0x30000), bytes - 1, NULL));
    SHOW("odd workspace", demo_totals(context, &x, &means, AT(0x30004), bytes, NULL));
    t = x, t.shape[1] = 63;
    SHOW("wrong shape", demo_totals(context, &t, &means, AT(0x30000), bytes, NULL));
    SHOW("wrong shape in a query", demo_totals_workspace(context, &t, &means, &bytes));
    t = x, t.rank = 1000;
    SHOW("wrong rank", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = x, t.shape[0] = INT64_MIN;
    SHOW("negative size", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = x, t.strides[0] = INT64_MAX;
    SHOW("wild stride", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = x, t.shape[0] = INT64_MAX, t.strides[0] = 0;
    SHOW("huge size", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t.shape[0] /= 4;
    SHOW("huge grid", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = x, t.data = AT(0x10001);
    SHOW("odd address", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = means, t.strides[0] = 0;
    SHOW("self overlap", demo_totals(context, &x, &t, AT(0x30000), 256, NULL));
    t = x, t.shape[0] = 1;
    SHOW("refused", demo_totals(context, &t, &means, AT(0x30000), 256, NULL));
    t = x;
    SHOW("size not built", demo_widen(context, &t, &t, &t, NULL, 0, NULL));
    printf("launches after failures: %d\n", count("launches"));

    for (intptr_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, (void *)(i + 3));
    for (int i = 0; i < 4; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        failures += failed != NULL;
    }
    printf("threads: %d failures, %d launches\n", failures, count("launches"));
    demo_close(context);
    demo_close(NULL);
    printf("left: %d modules, %d contexts\n", count("modules"), count("retained"));
    return 0;
}
