/* Where a chain's image and tables go. */
#ifndef CLI_RUN_TARGETS_H
#define CLI_RUN_TARGETS_H

#include "inputs.h"
#include "table/table.h"

typedef enum cli_target_kind {
    CLI_TO_FILE, /* one for all inputs */
    CLI_TO_FOLDER,
    CLI_TO_TEMPLATE,
} cli_target_kind;

typedef struct cli_target {
    cli_target_kind kind;
    const char *path;   /* as it was given */
    const char *format; /* likewise, or NULL */
    /* For a table: */
    const char *table; /* NULL for the image */
    size_t step;
    const pt_descriptor *filter;
    bool implied; /* printed because no option sent it elsewhere */
} cli_target;

typedef struct cli_targets {
    cli_target *list; /* the image, if there is one, comes first */
    size_t count;
} cli_targets;

/* The folder that -o writes into, or NULL. The caller frees it with g_free. */
char *cli_output_folder(const cli_call *call);

/* `several` is that of the inputs. Free `list` with g_free whatever the result. */
bool cli_targets_choose(cli_targets *targets, const cli_call *call, bool several, pt_error **error);

/* The file for this input, which may be NULL for CLI_TO_FILE. The caller frees it with g_free. */
char *cli_target_path(const cli_target *target, const cli_input *input);

/* Creates the folders on the way to such a file. */
bool cli_target_make_room(const cli_target *target, const char *path, pt_error **error);

/* Whether that file is there already. */
bool cli_target_exists(const cli_target *target, const cli_input *input);

/* Opens an image's writer with the encoding options applied. */
pt_writer *cli_open_writer(const cli_call *call, const char *path, const char *codec,
                           pt_error **error);

bool cli_target_write_table(const cli_target *target, const cli_call *call, cli_table *table,
                            const cli_input *input, bool several, pt_error **error);

/* Whether any filter of the chain has one of these PT_FILTER_* flags. */
bool cli_chain_has(const pt_chain *chain, uint32_t flags);

#endif
