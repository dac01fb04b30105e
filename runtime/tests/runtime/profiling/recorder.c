/* An NVTX tool that prints each call on standard error. A handle is the text that it stands for. */

#define _GNU_SOURCE
#define NVTX_NO_IMPL
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <nvtx3/nvToolsExt.h>

/* What is printed for a call, in the domain that it is made in. */
#define SAY(domain, format, ...) \
    fprintf(stderr, "%s: " format, domain ? (const char *)domain : "global", ##__VA_ARGS__)

typedef struct {
    nvtxDomainHandle_t domain;
    uint32_t category;
    char *text;
    pid_t thread;
} Known;

static Known categories[64];
static size_t category_count;

static Known *keep(nvtxDomainHandle_t domain, const char *text) {
    Known *known = malloc(sizeof *known);
    *known = (Known){.domain = domain, .text = strdup(text), .thread = gettid()};
    return known;
}

static const char *text_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) return event->message.ascii;
    const Known *string = (const Known *)event->message.registered;
    if (event->messageType != NVTX_MESSAGE_TYPE_REGISTERED || string->domain != domain) abort();
    return string->text;
}

static const char *category_of(nvtxDomainHandle_t domain, uint32_t id) {
    for (Known *known = categories; known < categories + category_count; known++)
        if (known->domain == domain && known->category == id) return known->text;
    abort();
}

static void show(const char *call, nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    if (event->version != NVTX_VERSION || event->size != NVTX_EVENT_ATTRIB_STRUCT_SIZE) abort();
    int is_registered = event->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
    SAY(domain, "%s %s'%s'", call, is_registered ? "&" : "", text_of(domain, event));
    if (event->category) fprintf(stderr, " in %s", category_of(domain, event->category));
    if (event->colorType == NVTX_COLOR_ARGB) fprintf(stderr, " #%08" PRIx32, event->color);
    switch (event->payloadType) {
    case NVTX_PAYLOAD_UNKNOWN: break;
    case NVTX_PAYLOAD_TYPE_INT64: fprintf(stderr, " i64 %" PRId64, event->payload.llValue); break;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64: fprintf(stderr, " u64 %" PRIu64, event->payload.ullValue); break;
    case NVTX_PAYLOAD_TYPE_FLOAT: fprintf(stderr, " f32 %g", event->payload.fValue); break;
    case NVTX_PAYLOAD_TYPE_DOUBLE: fprintf(stderr, " f64 %g", event->payload.dValue); break;
    default: abort();
    }
    fputc('\n', stderr);
}

static nvtxDomainHandle_t create(const char *name) {
    SAY(name, "create\n");
    return (nvtxDomainHandle_t)strdup(name);
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text) {
    SAY(domain, "register '%s'\n", text);
    return (nvtxStringHandle_t)keep(domain, text);
}

static void name_category(nvtxDomainHandle_t domain, uint32_t id, const char *name) {
    SAY(domain, "category '%s'\n", name);
    if (category_count == sizeof categories / sizeof *categories) abort();
    categories[category_count++] = (Known){.domain = domain, .category = id, .text = strdup(name)};
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    show("mark", domain, event);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    show("push", domain, event);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(nvtxDomainHandle_t domain) {
    SAY(domain, "pop\n");
    return NVTX_NO_PUSH_POP_TRACKING;
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    show("start", domain, event);
    return (uintptr_t)keep(domain, text_of(domain, event));
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    const Known *range = (const Known *)(uintptr_t)id;
    SAY(domain, "end '%s' on %s thread\n", range->text, range->thread == gettid() ? "its" : "another");
}

static void name_thread(uint32_t thread, const char *name) {
    fprintf(stderr, "%s thread is '%s'\n", thread == (uint32_t)gettid() ? "this" : "another", name);
}

static void name_stream(nvtx_CUstream stream, const char *name) {
    fprintf(stderr, "%s stream is '%s'\n", stream ? "a" : "the null", name);
}

#define HOOK(module, call, function) \
    do { \
        NvtxFunctionTable table; \
        unsigned size; \
        if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_##module, &table, &size)) return 0; \
        *table[NVTX_CBID_##module##_##call] = (NvtxFunctionPointer)function; \
    } while (0)

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    HOOK(CORE2, DomainCreateA, create);
    HOOK(CORE2, DomainRegisterStringA, register_string);
    HOOK(CORE2, DomainNameCategoryA, name_category);
    HOOK(CORE2, DomainMarkEx, mark);
    HOOK(CORE2, DomainRangePushEx, push);
    HOOK(CORE2, DomainRangePop, pop);
    HOOK(CORE2, DomainRangeStartEx, start);
    HOOK(CORE2, DomainRangeEnd, end);
    HOOK(CORE, NameOsThreadA, name_thread);
    HOOK(CUDA, NameCuStreamA, name_stream);
    return 1;
}
