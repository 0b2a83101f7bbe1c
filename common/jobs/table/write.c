#include <pixtally/files.h>
#include <pixtally/host.h>
#include <string.h>

#include "base/sizes.h"
#include "jobs/paths.h"
#include "jobs/table/encoders.h"

/* How many blocks are encoded side by side before they are written. */
#define WAVE 16

static const struct {
    const char *name;
    const pt_table_encoder *encoder; /* NULL for a plot */
} codecs[] = {{"csv", &pt_csv_encoder},
              {"json", &pt_json_encoder},
              {"npy", &pt_npy_encoder},
              {"png", NULL},
              {"svg", NULL}};

typedef struct wave {
    const pt_sheet *sheet;
    const pt_table_encoder *encoder;
    size_t first;
    GString *texts[WAVE];
    pt_error *errors[WAVE];
} wave;

const char *pt_table_codec(const char *name) {
    for (size_t i = 0; i < PT_COUNT(codecs); i++)
        if (g_ascii_strcasecmp(name, codecs[i].name) == 0)
            return codecs[i].name;
    return NULL;
}

static const pt_table_encoder *find_encoder(const char *codec) {
    for (size_t i = 0; i < PT_COUNT(codecs); i++)
        if (strcmp(codec, codecs[i].name) == 0)
            return codecs[i].encoder;
    return NULL;
}

bool pt_table_codec_plots(const char *codec) {
    return !find_encoder(codec);
}

static void encode_block(void *user, size_t index, unsigned worker) {
    (void)worker;
    wave *work = user;
    const pt_rowset *table = work->sheet->table;
    const pt_table_block *block =
        &g_array_index(table->blocks, pt_table_block, work->first + index);
    pt_table_cell *cells = pt_rowset_load(table, block, &work->errors[index]);
    work->texts[index] = g_string_new(NULL);
    if (cells)
        work->encoder->rows(work->sheet, block, cells, work->texts[index]);
    pt_free(cells);
}

static bool write_rows(wave *work, pt_context *context, pt_file *file, pt_error **error) {
    size_t blocks = work->sheet->table->blocks->len;
    bool written = true;
    for (; written && work->first < blocks; work->first += WAVE) {
        size_t count = pt_min(WAVE, blocks - work->first);
        pt_parallel_for(context, count, encode_block, work);
        for (size_t i = 0; i < count; i++) {
            g_autoptr(GString) text = work->texts[i];
            written = pt_error_move(error, &work->errors[i]) && written &&
                      pt_file_write(file, text->str, text->len, error);
        }
    }
    return written;
}

static bool write_plot(const pt_sheet *sheet, const pt_table_style *style, const char *path,
                       pt_error **error) {
    void *data = NULL;
    size_t bytes = 0;
    bool written = pt_rowset_plot(sheet, style, &data, &bytes, error)
                       ? pt_write_whole_file(path, data, bytes, error)
                       : pt_error_prefix(error, "%s: ", path);
    pt_free(data);
    return written;
}

bool pt_rowset_write(pt_rowset *table, pt_context *context, const pt_table_style *style,
                     const char *path, pt_error **error) {
    pt_rowset_settle(table);
    pt_sheet sheet = {.table = table, .file_column = style->file_column && table->named};
    sheet.bare = style->bare && !sheet.file_column && !table->paged && table->rows == 1 &&
                 table->names->len == 1;
    wave work = {.sheet = &sheet, .encoder = find_encoder(style->codec)};
    if (!work.encoder)
        return write_plot(&sheet, style, path, error);

    g_autoptr(GString) head = g_string_new(NULL);
    work.encoder->head(&sheet, head);
    pt_file *file = pt_file_create(path, error);
    bool written = file && pt_file_write(file, head->str, head->len, error) &&
                   write_rows(&work, context, file, error) &&
                   pt_file_write(file, work.encoder->tail, strlen(work.encoder->tail), error) &&
                   pt_file_commit(file, error);
    pt_file_close(&file);
    return written;
}
