#include "run/sequence.h"

#include <pthread.h>
#include <string.h>

typedef struct source {
    const cli_input *input;
    uint64_t first, frames;
    unsigned users;
    pt_reader *reader; /* while it has users */
    const pt_input *pages;
    pt_writer *writer; /* likewise, if it has an output of its own that is still wanted */
} source;

struct cli_sequence {
    const cli_work *work;
    size_t first, count;
    source *sources;
    pthread_mutex_t lock;
    source *latest; /* kept open, as its next page is likely to follow */
    pt_input input;
    pt_output output;
    bool apart;        /* each source has its own writer */
    pt_writer *writer; /* otherwise */
    source *writing;
    const pt_output *sink; /* of the frame under way; NULL discards it */
    bool ends_file;
};

typedef struct cursor {
    cli_sequence *sequence;
    source *source;
    void *inner;
} cursor;

static pt_writer *open_writer(const cli_work *work, const cli_input *input, pt_reader *model,
                              pt_error **error) {
    g_autofree char *path = cli_target_path(work->image, input);
    const char *codec = work->image->format;
    pt_page_info page = {.size = sizeof page, .codec = "npy"};
    if (!codec && strcmp(path, "-") == 0) {
        if (model && !pt_reader_describe(model, 0, &page, error))
            return NULL;
        codec = page.codec;
    }
    pt_writer *writer = cli_open_writer(work->call, path, codec, error);
    if (writer && model && !pt_writer_inherit(writer, model, error))
        pt_writer_close(&writer);
    return writer;
}

/* Inks are kept for the filters that take them. */
static bool convert_inks(const cli_work *work, pt_reader *reader, pt_error **error) {
    pt_page_info page = {.size = sizeof page};
    pt_format result;
    if (!pt_reader_describe(reader, 0, &page, error))
        return false;
    return page.format.color != PT_CMYK ||
           pt_chain_plan(work->call->chain, &page.format, &result, NULL) ||
           pt_reader_set(reader, "rgb", "true", error);
}

static bool is_stream(const char *path) {
    return strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool open_source(cli_sequence *sequence, source *file, pt_error **error) {
    const cli_work *work = sequence->work;
    bool several = sequence->count > 1;
    /* One result cannot carry the different tags of its inputs. */
    bool upright = work->upright || (several && !sequence->apart);
    pt_reader *reader = file->reader = cli_open_image(work->call, file->input->path, error);
    if (!reader || (several && !pt_reader_set(reader, "reread", "true", error)) ||
        (upright && !pt_reader_set(reader, "upright", "true", error)) ||
        !convert_inks(work, reader, error))
        return false;
    if (sequence->apart) {
        file->writer = open_writer(work, file->input, reader, error);
        if (!file->writer)
            return false;
        if (several && cli_flag(work->call, "skip-existing") &&
            cli_target_exists(work->image, file->input))
            pt_writer_close(&file->writer);
    }
    file->pages = pt_reader_input(reader);
    return !file->frames || file->frames == file->pages->frames ||
           pt_fail(error, PT_ERROR_IO, "%s: the file changed while it was in use",
                   file->input->path);
}

static void close_source(source *file) {
    pt_writer_close(&file->writer);
    pt_reader_close(&file->reader);
}

static void drop_user(source *file) {
    if (file && --file->users == 0)
        close_source(file);
}

static bool acquire(cli_sequence *sequence, source *file, pt_error **error) {
    pthread_mutex_lock(&sequence->lock);
    bool open = file->reader || open_source(sequence, file, error);
    if (open) {
        file->users += 2; /* the caller, and `latest` */
        drop_user(sequence->latest);
        sequence->latest = file;
    } else {
        close_source(file);
    }
    pthread_mutex_unlock(&sequence->lock);
    return open;
}

static void release(cli_sequence *sequence, source *file) {
    pthread_mutex_lock(&sequence->lock);
    drop_user(file);
    pthread_mutex_unlock(&sequence->lock);
}

static source *source_of(const cli_sequence *sequence, uint64_t frame) {
    size_t low = 0, high = sequence->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(sequence->sources[middle].first <= frame ? &low : &high) = middle;
    }
    return &sequence->sources[low];
}

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **result,
                       pt_error **error) {
    cli_sequence *sequence = user;
    source *file = source_of(sequence, index);
    if (!acquire(sequence, file, error))
        return false;
    cursor *at = g_new(cursor, 1);
    *at = (cursor){sequence, file, file->pages->user};
    if (file->pages->open(file->pages->user, index - file->first, frame, &at->inner, error)) {
        *result = at;
        return true;
    }
    g_free(at);
    release(sequence, file);
    return false;
}

static bool read_rows(void *user, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                      pt_error **error) {
    cursor *at = user;
    return at->source->pages->read(at->inner, top, rows, pixels, pitch, error);
}

static void close_frame(void *user) {
    cursor *at = user;
    if (at->source->pages->close)
        at->source->pages->close(at->inner);
    release(at->sequence, at->source);
    g_free(at);
}

static bool begin_frame(void *user, pt_frame *frame, pt_error **error) {
    cli_sequence *sequence = user;
    source *file = sequence->apart ? source_of(sequence, frame->index) : NULL;
    pt_frame page = *frame;
    if (file && sequence->count > 1) {
        page.index -= file->first;
        page.count = file->frames;
        sequence->ends_file = page.index + 1 == page.count;
        if (!page.index && !acquire(sequence, file, error))
            return false;
        sequence->writing = file;
    }
    pt_writer *writer = file ? file->writer : sequence->writer;
    sequence->sink = writer ? pt_writer_output(writer) : NULL;
    if (!sequence->sink)
        return true;
    g_autofree char *path = cli_target_path(sequence->work->image, file ? file->input : NULL);
    if (!cli_target_make_room(sequence->work->image, path, error) ||
        !sequence->sink->begin(sequence->sink->user, &page, error))
        return false;
    frame->pixels = page.pixels;
    frame->pitch = page.pitch;
    return true;
}

static bool write_rows(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                       pt_error **error) {
    const pt_output *sink = ((cli_sequence *)user)->sink;
    return !sink || sink->write(sink->user, top, rows, pixels, pitch, error);
}

static bool end_frame(void *user, pt_error **error) {
    cli_sequence *sequence = user;
    const pt_output *sink = sequence->sink;
    if (sink && sink->end && !sink->end(sink->user, error))
        return false;
    if (!sequence->ends_file)
        return true;
    bool written = !sink || pt_writer_commit(sequence->writing->writer, error);
    release(sequence, sequence->writing);
    return written;
}

static bool count_frames(cli_sequence *sequence, pt_error **error) {
    for (size_t i = 0; i < sequence->count; i++) {
        source *file = &sequence->sources[i];
        file->input = cli_input_at(&sequence->work->inputs, sequence->first + i);
        if (!acquire(sequence, file, error))
            return false;
        file->first = sequence->input.frames;
        file->frames = file->pages->frames;
        sequence->input.frames += file->frames;
        /* The first may lend its metadata, and a pipe cannot be opened again. */
        if (i && !is_stream(file->input->path))
            release(sequence, file);
    }
    return true;
}

static bool open_shared_writer(cli_sequence *sequence, pt_error **error) {
    /* Metadata is looked up by frame, so it carries over only where there is one frame. */
    source *model = sequence->count && sequence->work->folds ? sequence->sources : NULL;
    sequence->writer = open_writer(sequence->work, NULL, model ? model->reader : NULL, error);
    if (model)
        model->pages = pt_reader_input(model->reader);
    return sequence->writer;
}

cli_sequence *cli_sequence_open(const cli_work *work, size_t first, size_t count,
                                pt_error **error) {
    cli_sequence *sequence = g_new(cli_sequence, 1);
    *sequence = (cli_sequence){
        .work = work,
        .first = first,
        .count = count,
        .sources = g_new0(source, count),
        .input = {.size = sizeof(pt_input),
                  .user = sequence,
                  .open = open_frame,
                  .read = read_rows,
                  .close = close_frame},
        .output = {sizeof(pt_output), sequence, begin_frame, write_rows, end_frame},
        .apart = work->image && (count == 1 || work->image->kind != CLI_TO_FILE),
    };
    pthread_mutex_init(&sequence->lock, NULL);
    if (count_frames(sequence, error) &&
        (!work->image || sequence->apart || open_shared_writer(sequence, error)))
        return sequence;
    cli_sequence_close(sequence);
    return NULL;
}

void cli_sequence_close(cli_sequence *sequence) {
    if (!sequence)
        return;
    pt_writer_close(&sequence->writer);
    for (size_t i = 0; i < sequence->count; i++)
        close_source(&sequence->sources[i]);
    pthread_mutex_destroy(&sequence->lock);
    g_free(sequence->sources);
    g_free(sequence);
}

const pt_input *cli_sequence_input(cli_sequence *sequence) {
    if (sequence->count > 1)
        return &sequence->input;
    return sequence->count ? sequence->sources->pages : NULL;
}

const pt_output *cli_sequence_output(cli_sequence *sequence) {
    return sequence->work->image ? &sequence->output : NULL;
}

bool cli_sequence_commit(cli_sequence *sequence, pt_error **error) {
    bool alone = sequence->apart && sequence->count == 1;
    pt_writer *writer = alone ? sequence->sources->writer : sequence->writer;
    return !writer || pt_writer_commit(writer, error);
}

cli_origin cli_sequence_origin(const cli_sequence *sequence, uint64_t frame) {
    const cli_work *work = sequence->work;
    /* The engine does not tell a fold of one frame from that frame. */
    if (frame == PT_ALL_FRAMES || work->generates || (work->folds && sequence->input.frames == 1)) {
        uint64_t slice = frame == PT_ALL_FRAMES ? 0 : frame; /* of a generated volume */
        bool alone = sequence->count == 1 && !work->inputs.several;
        const char *file = alone ? sequence->sources->input->path : NULL;
        return (cli_origin){sequence->first, file, slice, slice > 0};
    }
    const source *file = source_of(sequence, frame);
    return (cli_origin){sequence->first + (size_t)(file - sequence->sources), file->input->path,
                        frame - file->first, file->frames > 1};
}

const char *cli_sequence_latest(const cli_sequence *sequence) {
    return sequence->latest ? sequence->latest->input->path : NULL;
}
