#include "jobs/sequence.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/adopt.h"
#include "base/error.h"
#include "base/meaning.h"
#include "jobs/paths.h"

typedef struct member {
    pt_sequence_file about;
    uint64_t pages;
    /* If each page stands for all channels of its leader: their number, and their stride. */
    uint64_t channels, channel_stride;
    unsigned users;
    pt_reader *reader; /* while it has users */
} member;

struct pt_sequence {
    pt_sequence_files files;
    member *members;
    const member *odd; /* the first whose shape is not that of the first of all */
    pthread_mutex_t lock;
    member *latest; /* kept open, as its next page is likely to follow */
    pt_input input;
};

typedef struct cursor {
    pt_sequence *sequence;
    size_t file;
    const pt_input *pages;
    void *inner;
    pt_meaning meaning;
} cursor;

static void drop_user(member *file) {
    if (file && --file->users == 0)
        pt_reader_close(&file->reader);
}

static bool open_member(pt_sequence *sequence, member *file, pt_error **error) {
    file->reader = sequence->files.open(sequence->files.user, file->about.index, error);
    if (file->reader && file->pages && file->pages != pt_reader_input(file->reader)->frames) {
        pt_fail(error, PT_ERROR_IO, "the file changed while it was in use");
        pt_error_name_file(error, file->about.name);
        pt_reader_close(&file->reader);
    }
    return file->reader != NULL;
}

pt_reader *pt_sequence_acquire(pt_sequence *sequence, size_t index, pt_error **error) {
    member *file = &sequence->members[index];
    pthread_mutex_lock(&sequence->lock);
    if (file->reader || open_member(sequence, file, error)) {
        file->users += 2; /* the caller, and `latest` */
        drop_user(sequence->latest);
        sequence->latest = file;
    }
    pt_reader *reader = file->reader;
    pthread_mutex_unlock(&sequence->lock);
    return reader;
}

void pt_sequence_release(pt_sequence *sequence, size_t index) {
    pthread_mutex_lock(&sequence->lock);
    drop_user(&sequence->members[index]);
    pthread_mutex_unlock(&sequence->lock);
}

const pt_sequence_file *pt_sequence_find(const pt_sequence *sequence, uint64_t frame) {
    size_t low = 0, high = sequence->files.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(sequence->members[middle].about.first <= frame ? &low : &high) = middle;
    }
    return &sequence->members[low].about;
}

static void join_axes(const pt_sequence *sequence, pt_meaning *meaning) {
    const pt_sequence_file *first = &sequence->members->about;
    meaning->axis_count = 0;
    meaning->channel_names[0] = '\0'; /* another file may have them in another order */
    if (sequence->odd || first->axis_count == PT_MAX_AXES) {
        meaning->flags |= PT_MEANING_RAGGED;
        return;
    }
    meaning->axes[meaning->axis_count++] =
        (pt_stack_axis){.letter = 'F', .length = sequence->files.count};
    for (uint32_t axis = 0; axis < first->axis_count; axis++)
        meaning->axes[meaning->axis_count++] = first->axes[axis];
    if (!first->axis_count && first->frames > 1)
        meaning->axes[meaning->axis_count++] =
            (pt_stack_axis){.letter = 'Q', .length = first->frames};
}

static uint64_t page_for(const member *file, uint64_t frame) {
    uint64_t stride = file->channel_stride;
    return file->pages == 1 ? 0
           : file->channels ? frame / stride / file->channels * stride + frame % stride
                            : frame;
}

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **result,
                       pt_error **error) {
    pt_sequence *sequence = user;
    const pt_sequence_file *file = pt_sequence_find(sequence, index);
    pt_reader *reader = pt_sequence_acquire(sequence, file->index, error);
    if (!reader)
        return false;
    const pt_input *pages = pt_reader_input(reader);
    cursor *at = g_new(cursor, 1);
    *at = (cursor){sequence, file->index, pages, .inner = pages->user};
    if (!pages->open(pages->user, page_for(&sequence->members[file->index], index - file->first),
                     frame, &at->inner, error)) {
        g_free(at);
        pt_sequence_release(sequence, file->index);
        return false;
    }
    pt_adopt(&at->meaning, sizeof at->meaning, frame->meaning);
    join_axes(sequence, &at->meaning);
    frame->meaning = &at->meaning;
    frame->file = file->name;
    frame->page = index - file->first;
    frame->pages = file->frames;
    *result = at;
    return true;
}

static bool read_rows(void *user, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                      pt_error **error) {
    cursor *at = user;
    return at->pages->read(at->inner, top, rows, pixels, pitch, error);
}

static bool draft_frame(void *user, uint32_t most, pt_format *format, pt_transform *to_draft,
                        pt_error **error) {
    cursor *at = user;
    return at->pages->draft(at->inner, most, format, to_draft, error);
}

static void close_frame(void *user) {
    cursor *at = user;
    at->pages->close(at->inner);
    pt_sequence_release(at->sequence, at->file);
    g_free(at);
}

static bool learn_axes(pt_sequence_file *file, const pt_input *pages, pt_error **error) {
    pt_frame frame = {.size = sizeof frame};
    void *place = pages->user;
    if (pages->frames == 1)
        return true;
    if (!pages->open(pages->user, 0, &frame, &place, error))
        return false;
    if (frame.meaning && frame.meaning->axis_count) {
        file->axis_count = frame.meaning->axis_count;
        file->axes = memcpy(g_new(pt_stack_axis, file->axis_count), frame.meaning->axes,
                            file->axis_count * sizeof(pt_stack_axis));
    }
    pages->close(place);
    return true;
}

static bool have_one_shape(const pt_sequence_file *a, const pt_sequence_file *b) {
    bool same = a->frames == b->frames && a->axis_count == b->axis_count;
    for (uint32_t axis = 0; same && axis < a->axis_count; axis++)
        same = a->axes[axis].letter == b->axes[axis].letter &&
               a->axes[axis].length == b->axes[axis].length;
    return same;
}

static bool follow_leader(member *file, const pt_sequence *leader, pt_error **error) {
    const pt_sequence_file *leading = &leader->members[file->about.index].about;
    file->about.frames = leading->frames;
    if (file->pages == 1 || file->pages == leading->frames)
        return true;
    for (uint32_t axis = 0; axis < leading->axis_count; axis++)
        if (leading->axes[axis].letter == 'C' &&
            file->pages == leading->frames / leading->axes[axis].length) {
            file->channels = leading->axes[axis].length;
            file->channel_stride = pt_axis_stride(leading->axes, leading->axis_count, axis);
            return true;
        }
    pt_fail(error, PT_ERROR_ARGUMENT,
            "%s has %" PRIu64 " pages and %s %" PRIu64 "; give it one image, or one for each page",
            file->about.name, file->pages, leading->name, leading->frames);
    return pt_error_record_file(error, leading->name);
}

static bool add_member(pt_sequence *sequence, size_t index, pt_error **error) {
    const pt_sequence_files *files = &sequence->files;
    member *file = &sequence->members[index];
    file->about =
        (pt_sequence_file){index, files->name(files->user, index), .first = sequence->input.frames};
    if (!pt_sequence_acquire(sequence, index, error))
        return false;
    const pt_input *pages = pt_reader_input(file->reader);
    file->about.frames = file->pages = pages->frames;
    if (files->leader ? !follow_leader(file, files->leader, error)
                      : files->count > 1 && !learn_axes(&file->about, pages, error))
        return false;
    sequence->input.frames += file->about.frames;
    if (!sequence->odd && !have_one_shape(&file->about, &sequence->members->about))
        sequence->odd = file;
    /* The first may lend its metadata, and a pipe cannot be opened again. */
    if (index && !pt_path_is_standard(file->about.name) &&
        g_file_test(file->about.name, G_FILE_TEST_IS_REGULAR))
        pt_sequence_release(sequence, index);
    return true;
}

pt_sequence *pt_sequence_open(const pt_sequence_files *files, pt_error **error) {
    pt_sequence *sequence = g_new(pt_sequence, 1);
    *sequence = (pt_sequence){
        .files = *files,
        .members = g_new0(member, files->count),
        .input = {.size = sizeof(pt_input),
                  .user = sequence,
                  .open = open_frame,
                  .read = read_rows,
                  .close = close_frame,
                  .draft = draft_frame},
    };
    pthread_mutex_init(&sequence->lock, NULL);
    for (size_t i = 0; i < files->count; i++) {
        if (!add_member(sequence, i, error)) {
            pt_sequence_close(sequence);
            return NULL;
        }
    }
    return sequence;
}

void pt_sequence_close(pt_sequence *sequence) {
    if (!sequence)
        return;
    for (size_t i = 0; i < sequence->files.count; i++) {
        pt_reader_close(&sequence->members[i].reader);
        g_free((void *)sequence->members[i].about.axes);
    }
    pthread_mutex_destroy(&sequence->lock);
    g_free(sequence->members);
    g_free(sequence);
}

const pt_input *pt_sequence_input(const pt_sequence *sequence) {
    return sequence->files.count > 1 ? &sequence->input
                                     : pt_reader_input(sequence->members->reader);
}

const char *pt_sequence_latest(const pt_sequence *sequence) {
    return sequence->latest ? sequence->latest->about.name : NULL;
}

bool pt_sequence_check_foldable(const pt_sequence *sequence, pt_error **error) {
    for (size_t i = 0; sequence->odd && i < sequence->files.count; i++) {
        const pt_sequence_file *file = &sequence->members[i].about;
        if (file->axis_count > 1 || (file->axis_count && file->axes->letter == 'C')) {
            pt_fail(error, PT_ERROR_DATA,
                    "%s and %s are stacks of different shapes, so they cannot be taken together; "
                    "first bring each to one shape, as stack {{each}} does",
                    sequence->members->about.name, sequence->odd->about.name);
            return pt_error_record_file(error, sequence->odd->about.name);
        }
    }
    return true;
}
