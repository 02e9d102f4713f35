/* Each rank's share of the input. It reads a slice of an array that it can seek in. Any other input
 * goes from the first rank to all, a chunk at a time, and each keeps what is its own. */
#include "mpi/ranks.h"

#include "common/memory.h"
#include "common/reference_sort.h"

#include <stdlib.h>
#include <string.h>

typedef struct slice {
    input_stream *stream;
    uint64_t left;
    bool by_owner;
    void *dealt;
} slice;

static bool next_of_slice(void *context, gpc_chunk *chunk)
{
    slice *part = context;
    const input_info *info = input_describe(part->stream);
    const size_t width = gpc_key_bytes(info->type);
    *chunk = (gpc_chunk){.struct_size = sizeof *chunk, .type = info->type};
    if (part->by_owner ? team_max(part->left) == 0 : part->left == 0)
        return false;
    if (part->left > 0 && !input_next(part->stream, chunk))
        die("%s: is shorter on rank %u", info->name, team_rank());
    chunk->count = min_of(chunk->count, part->left);
    part->left -= chunk->count;
    if (!part->by_owner)
        return true;
    unsigned *owners = allocate(chunk->count, sizeof *owners);
    for (uint64_t i = 0; i < chunk->count; i++)
        owners[i] = team_owner(reference_rank(info->type, word_at(chunk->keys, width, i)));
    free(part->dealt);
    chunk->keys = part->dealt = team_deal(chunk->keys, width, owners, &chunk->count);
    free(owners);
    return true;
}

static void load_slice(const input_options *options, input_stream *stream, input_info info,
                       input_data *data)
{
    const uint64_t first = (uint64_t)((__uint128_t)info.declared_count * team_rank() / team_size());
    const uint64_t end =
        (uint64_t)((__uint128_t)info.declared_count * (team_rank() + 1) / team_size());
    slice part = {stream ? stream : input_open(options), end - first, options->by_owner, NULL};
    if (input_describe(part.stream)->declared_count != info.declared_count ||
        !input_seek(part.stream, first))
        die("%s: is another file on rank %u", info.name, team_rank());
    info.declared_count = 0;
    input_collect(&info, next_of_slice, &part, data);
    input_close(part.stream);
    free(part.dealt);
}

enum { KEYS, OPS, VALUES, LENGTHS, ARRAYS };

/* A growing array of positions. */
typedef struct places {
    uint64_t *items;
    uint64_t count;
} places;

static void append(places *list, uint64_t position)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = reallocate(list->items, 2 * list->count + 1, sizeof *list->items);
    list->items[list->count++] = position;
}

typedef struct dealt_phase {
    uint64_t whole_count;
    places own, batch_starts;
} dealt_phase;

typedef struct dealing {
    input_stream *stream; /* on the first rank */
    bool by_owner;
    bool bare; /* the latest phase is */
    size_t phase_count;
    dealt_phase *phases;
    struct {
        bool more;
        gpc_chunk chunk; /* elsewhere, its pointers only tell which arrays there are */
        char phase[GPC_MAX_PHASE_NAME + 1];
    } header;
    char *arrays[ARRAYS];
} dealing;

static dealt_phase *phase_for(dealing *deal, const gpc_chunk *chunk)
{
    const bool bare = chunk->kind == GPC_CHUNK_KEYS;
    if (chunk->kind == GPC_CHUNK_PHASE || (bare && !deal->bare)) {
        deal->phases = reallocate(deal->phases, deal->phase_count + 1, sizeof *deal->phases);
        deal->phases[deal->phase_count++] = (dealt_phase){0};
        deal->bare = bare;
    }
    dealt_phase *phase = &deal->phases[deal->phase_count - 1];
    if (chunk->count > 0 &&
        (phase->whole_count == 0 || (!bare && !(chunk->flags & GPC_CHUNK_CONTINUES))))
        append(&phase->batch_starts, phase->whole_count);
    return phase;
}

static bool next_dealt(void *context, gpc_chunk *chunk)
{
    dealing *deal = context;
    if (deal->stream) {
        deal->header.more = input_next(deal->stream, &deal->header.chunk);
        if (deal->header.more && deal->header.chunk.kind == GPC_CHUNK_PHASE)
            snprintf(deal->header.phase, sizeof deal->header.phase, "%s", deal->header.chunk.phase);
    }
    MPI_Bcast(&deal->header, sizeof deal->header, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (!deal->header.more)
        return false;
    *chunk = deal->header.chunk;
    const size_t width = gpc_key_bytes(chunk->type);
    const void *given[ARRAYS] = {chunk->keys, chunk->ops, chunk->values, chunk->lengths};
    const size_t bytes[ARRAYS] = {width, 1, width, sizeof(uint32_t)};
    for (int i = 0; i < ARRAYS; i++) {
        free(deal->arrays[i]);
        deal->arrays[i] = given[i] ? allocate(chunk->count, bytes[i]) : NULL;
        if (given[i] && deal->stream)
            memcpy(deal->arrays[i], given[i], chunk->count * bytes[i]);
        if (given[i])
            MPI_Bcast(deal->arrays[i], (int)(chunk->count * bytes[i]), MPI_BYTE, 0, MPI_COMM_WORLD);
    }
    dealt_phase *phase = phase_for(deal, chunk);
    uint64_t kept = 0;
    for (uint64_t at = 0; at < chunk->count; at++, phase->whole_count++) {
        const uint64_t key = reference_rank(chunk->type, word_at(deal->arrays[KEYS], width, at));
        if ((deal->by_owner ? team_owner(key) : phase->whole_count % team_size()) != team_rank())
            continue;
        for (int i = 0; i < ARRAYS; i++)
            if (deal->arrays[i])
                memmove(deal->arrays[i] + kept * bytes[i], deal->arrays[i] + at * bytes[i],
                        bytes[i]);
        append(&phase->own, phase->whole_count);
        kept++;
    }
    chunk->count = kept;
    chunk->phase = deal->header.phase;
    chunk->keys = deal->arrays[KEYS];
    chunk->ops = (const uint8_t *)deal->arrays[OPS];
    chunk->values = deal->arrays[VALUES];
    chunk->lengths = (const uint32_t *)(const void *)deal->arrays[LENGTHS];
    return true;
}

/* Every rank gets every batch, if only an empty part of it. The shares last to the program's end.
 */
static void load_dealt(const input_options *options, input_stream *stream, input_info info,
                       input_data *data)
{
    static input_share *shares;
    dealing deal = {stream, .by_owner = options->by_owner};
    info.declared_count = 0;
    input_collect(&info, next_dealt, &deal, data);
    data->shares = shares = allocate(deal.phase_count + 1, sizeof *shares);
    for (size_t i = 0; i < deal.phase_count; i++) {
        places *starts = &deal.phases[i].batch_starts;
        shares[i] = (input_share){deal.phases[i].whole_count, deal.phases[i].own.items};
        append(starts, shares[i].whole_count);
        for (uint64_t batch = 0; batch < starts->count; batch++)
            starts->items[batch] =
                input_before(&shares[i], deal.phases[i].own.count, starts->items[batch]);
        free(data->phases ? data->phases[i].batch_starts : starts->items);
        if (data->phases) {
            data->phases[i].batch_starts = starts->items;
            data->phases[i].batch_count = starts->count - 1;
        }
    }
    for (int i = 0; i < ARRAYS; i++)
        free(deal.arrays[i]);
    free(deal.phases);
    if (stream)
        input_close(stream);
}

void team_load(const input_options *options, input_data *data)
{
    static input_info info;
    input_stream *stream = team_rank() == 0 ? input_open(options) : NULL;
    if (stream)
        info = *input_describe(stream);
    MPI_Bcast(&info, sizeof info, MPI_BYTE, 0, MPI_COMM_WORLD);
    /* The start of the input would lie in one slice. */
    const bool sliced = team_or(stream && !option_given("sizes") && input_seek(stream, 0));
    (sliced ? load_slice : load_dealt)(options, stream, info, data);
}
