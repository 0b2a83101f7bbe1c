/* The files that a call names: as operands, in folders and through --files-from. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <pixtally/files.h>

#include "arguments.h"

typedef struct cli_input {
    const char *path;
    const char *relative; /* its place in a mirrored tree */
    bool found;           /* in a folder, rather than named */
} cli_input;

typedef struct cli_inputs {
    GArray *list; /* of cli_input */
    GStringChunk *strings;
    bool several;      /* the call could name any number, however many there turned out to be */
    size_t unreadable; /* folders, which have been reported */
} cli_inputs;

/* `avoid` is a folder to stay out of, or NULL. Free `inputs` whatever the result. */
bool cli_inputs_gather(cli_inputs *inputs, const cli_call *call, const char *avoid,
                       pt_error **error);
void cli_inputs_free(cli_inputs *inputs);

static inline cli_input *cli_input_at(const cli_inputs *inputs, size_t index) {
    return &g_array_index(inputs->list, cli_input, index);
}

/* Keeps the inputs of --shard, which follow from their relative paths alone. */
bool cli_inputs_shard(cli_inputs *inputs, const cli_call *call, pt_error **error);

/* Opens an image with --page applied. */
pt_reader *cli_open_image(const cli_call *call, const char *path, pt_error **error);

#endif
