/* Adds events and graphs to the fake libcuda. A replay takes 2 ms. */
#include "../runtime/fake_cuda.c"

static int events, replays;
static int step(const char *name, uintptr_t first, uintptr_t second) {
    LOG("step", "\"step\": [\"%s\", %lu, %lu]", name, first, second);
    return 0;
}

int cuEventCreate(uintptr_t *event, unsigned flags) { *event = 60 + events++; return depth ? 0 : INVALID_CONTEXT; }
int cuStreamBeginCapture(uintptr_t stream, int mode) { return step("begin", stream, mode); }
int cuStreamEndCapture(uintptr_t stream, uintptr_t *graph) { *graph = 70; return step("end", stream, 0); }
int cuGraphInstantiateWithFlags(uintptr_t *ready, uintptr_t graph, uint64_t flags) { *ready = graph + 1; return 0; }
int cuGraphLaunch(uintptr_t ready, uintptr_t stream) { replays++; return step("replay", ready, stream); }
int cuEventRecord(uintptr_t event, uintptr_t stream) { return step("event", event, stream); }
int cuEventSynchronize(uintptr_t event) { return step("wait", event, 0); }
int cuEventElapsedTime(float *time, uintptr_t start, uintptr_t end) { *time = 2 * replays; return end - start - 1; }
int cuGraphDestroy(uintptr_t graph) { return step("free", graph, 0); }
int cuGraphExecDestroy(uintptr_t ready) { return step("free", ready, 0); }
int cuEventDestroy(uintptr_t event) { return step("free", event, 0); }
