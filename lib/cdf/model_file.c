/* Models as the bytes of a file: a header, the knots' codes and a checksum. See gpucore-model(5).
 */
#include "cdf/model.h"

/* The Python package then needs no libxxhash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

/* They differ only in the order of floats. */
enum { VERSION_BY_BITS = 1, VERSION_AS_NUMPY = 2 };
static const char magic[8] = {'\x89', 'G', 'P', 'C', 'C', 'D', 'F', '\n'};

typedef struct header {
    char magic[8];
    uint32_t version;
    uint32_t type;
    uint64_t knots;
} header;

static uint64_t file_bytes(uint64_t knots)
{
    return sizeof(header) + knots * sizeof(uint64_t) + sizeof(XXH64_hash_t);
}

gpc_status gpc_cdf_describe(const gpc_cdf *model, gpc_cdf_info *info)
{
    if (!model)
        return GPC_ERR_ARGUMENT;
    pthread_mutex_lock(&model->self->handle.lock);
    gpc_cdf_info ours = {sizeof ours, model->view.type, model->view.count,
                         file_bytes(model->view.count), model->handle.reserved_bytes};
    pthread_mutex_unlock(&model->self->handle.lock);
    return gpci_write_struct(info, &ours, sizeof ours);
}

static gpc_status write_file(gpc_cdf *model, char *file, uint64_t room)
{
    const gpc_cdf_view *view = &model->view;
    const bool has_ties = gpci_ordering_of(view->type, false, view->floats).infinity != 0;
    header head = {.version = has_ties ? VERSION_AS_NUMPY : VERSION_BY_BITS,
                   .type = view->type,
                   .knots = view->count};
    if (room < file_bytes(head.knots))
        return GPC_ERR_ARGUMENT;
    uint64_t knot_bytes = head.knots * sizeof(uint64_t);
    memcpy(head.magic, magic, sizeof magic);
    memcpy(file, &head, sizeof head);
    GPCI_TRY(gpci_read_back(&model->handle, file + sizeof head, model->view.knots, knot_bytes));
    XXH64_hash_t checksum = XXH3_64bits(file, sizeof head + knot_bytes);
    memcpy(file + sizeof head + knot_bytes, &checksum, sizeof checksum);
    return GPC_OK;
}

gpc_status gpc_cdf_save(const gpc_cdf *model, void *file, uint64_t room)
{
    if (!model || !file)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin(&model->self->handle, NULL));
    return gpci_end(&model->self->handle, write_file(model->self, file, room));
}

/* The file need not be aligned. */
static uint64_t word_at(const char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static gpc_status check_file(const char *file, uint64_t bytes, header *head)
{
    if (bytes < sizeof *head || memcmp(file, magic, sizeof magic) != 0)
        return GPC_ERR_FORMAT;
    memcpy(head, file, sizeof *head);
    /* Every version ends in this checksum, so damage is not mistaken for a newer version. */
    uint64_t summed = bytes - sizeof(XXH64_hash_t);
    if (word_at(file + summed) != XXH3_64bits(file, summed))
        return GPC_ERR_FORMAT;
    if (head->version != VERSION_BY_BITS && head->version != VERSION_AS_NUMPY)
        return GPC_ERR_VERSION;
    if (head->type < GPC_U32 || head->type > GPC_F64 || head->knots < 2 ||
        head->knots > GPC_CDF_MAX_SAMPLE || bytes != file_bytes(head->knots))
        return GPC_ERR_FORMAT;
    uint64_t last = 0;
    for (uint64_t at = sizeof *head; at < summed; at += sizeof last) {
        if (word_at(file + at) < last)
            return GPC_ERR_FORMAT;
        last = word_at(file + at);
    }
    return head->type <= GPC_F32 && last > UINT32_MAX ? GPC_ERR_FORMAT : GPC_OK;
}

static gpc_status take_knots(gpc_cdf *model, const char *codes, uint64_t count)
{
    GPCI_TRY(gpci_begin(&model->handle, NULL));
    return gpci_end(&model->handle, gpci_cdf_set_knots(model, codes, (uint32_t)count));
}

gpc_status gpc_cdf_load(gpc_device *device, const void *file, uint64_t bytes, gpc_cdf **model)
{
    header head;
    if (!model || (!file && bytes > 0))
        return GPC_ERR_ARGUMENT;
    *model = NULL;
    GPCI_TRY(check_file(file, bytes, &head));
    const gpc_cdf_options options = {sizeof options, .floats = head.version == VERSION_BY_BITS
                                                                   ? GPC_FLOATS_BY_BITS
                                                                   : GPC_FLOATS_AS_NUMPY};
    GPCI_TRY(gpc_cdf_create(device, (gpc_key_type)head.type, &options, model));
    gpc_status status = take_knots(*model, (const char *)file + sizeof head, head.knots);
    if (status != GPC_OK) {
        gpc_cdf_destroy(*model);
        *model = NULL;
    }
    return status;
}
