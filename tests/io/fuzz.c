#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FORMAT, TYPE, COLUMN, NAME, SEALING, LINE_END, OPTION_BYTES };

static const char *const columns[] = {NULL, "1", "2", "key"};
static const char *const names[] = {"in",    "in.csv", "in_uint32", "in.gr",
                                    "in.gz", "in.el",  "lookups"};

void fuzz_seal(blob trace)
{
    uint64_t checksum = 0;
    for (size_t at = 8; at + 16 <= trace.size;) {
        uint32_t payload;
        memcpy(&payload, trace.data + at + 4, sizeof payload);
        size_t size = 8 + ((size_t)payload + 7) / 8 * 8;
        if (at + size + 8 > trace.size)
            return;
        checksum = XXH3_64bits_withSeed(trace.data + at, size, checksum);
        memcpy(trace.data + at + size, &checksum, sizeof checksum);
        bool last = trace.data[at] == 5;
        checksum = last ? 0 : checksum;
        at += size + (last ? 16 : 8);
    }
}

static size_t choice(blob input, size_t option, size_t count)
{
    return (unsigned char)(input.data[option] - '0') % count;
}

static bool has_controls(const char *text, const char *allowed)
{
    for (; *text; text++)
        if (((unsigned char)*text < ' ' || *text == 0x7f) && !strchr(allowed, *text))
            return true;
    return false;
}

/* A transcript of bare keys is their type and their text, so it must read as itself. */
static bool reads_as_itself(const char *text)
{
    if (strchr(text, '@') || strncmp(text, "strings", strlen("strings")) == 0 ||
        strncmp(text, "graph", strlen("graph")) == 0)
        return true;
    char type[4] = {text[0], text[1], text[2], '\0'};
    blob lines = {strdup(text + 3), strlen(text + 3)};
    for (char *space = lines.data; (space = strchr(space, ' '));)
        *space = '\n';
    gpc_reader_options options = {.format = GPC_FORMAT_TEXT, .type = gpc_key_type_named(type)};
    transcript again = transcribe(&lines, 1, "in", options, THROUGH_FILE);
    bool same = strcmp(again.text, text) == 0 && !*again.notes;
    transcript_free(&again);
    free(lines.data);
    return same;
}

static const char *judge(const transcript *file, const transcript *piped)
{
    if ((file->status != GPC_END && has_controls(file->text, "")) ||
        has_controls(file->notes, "\n"))
        return "a message holds control bytes";
    if ((file->status == GPC_END) != (piped->status == GPC_END))
        return "only one of a file and a pipe is read";
    if (file->status != GPC_END)
        return *file->text && *piped->text ? NULL : "a failure has no message";
    if (strcmp(file->text, piped->text) != 0)
        return "a file and a pipe give different items";
    return reads_as_itself(file->text) ? NULL : "the keys do not read back from text";
}

const char *fuzz_check(blob input)
{
    if (input.size < OPTION_BYTES)
        return NULL;
    gpc_reader_options options = {
        .format = (gpc_format)choice(input, FORMAT, GPC_FORMAT_EDGES + 1),
        .type = (gpc_key_type)choice(input, TYPE, GPC_F64 + 1),
        .column = columns[choice(input, COLUMN, sizeof columns / sizeof *columns)],
        .keys = (gpc_key_spelling)(choice(input, SEALING, 32) / 2 % 4),
        .skip_missing = choice(input, SEALING, 32) / 8 % 2 == 1,
        .no_comments = choice(input, SEALING, 32) / 16,
        .undirected = choice(input, COLUMN, 32) / 4 % 2 == 1,
        .any_graph = choice(input, COLUMN, 32) / 8 % 2 == 1,
    };
    if (choice(input, SEALING, 64) / 32) {
        options.keys = GPC_KEYS_TEXT;
        options.type = GPC_KEY_NONE;
    }
    if (choice(input, COLUMN, 32) / 16 && options.keys == GPC_KEYS_NUMBER)
        options.time_format = "%d/%m/%y %T.%f";
    const char *name = names[choice(input, NAME, sizeof names / sizeof *names)];
    blob content = {malloc(input.size), input.size - OPTION_BYTES};
    if (!content.data)
        return "no memory";
    memcpy(content.data, input.data + OPTION_BYTES, content.size);
    if (choice(input, SEALING, 2))
        fuzz_seal(content);
    transcript file = transcribe(&content, 1, name, options, THROUGH_FILE);
    transcript piped = transcribe(&content, 1, name, options, THROUGH_PIPE);
    const char *fault = judge(&file, &piped);
    transcript_free(&file);
    transcript_free(&piped);
    free(content.data);
    return fault;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *fault = fuzz_check((blob){(char *)data, size});
    if (fault) {
        (void)fprintf(stderr, "%s\n", fault);
        abort();
    }
    return 0;
}
