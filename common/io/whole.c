#include "io/whole.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/os.h"
#include "base/turned_copy.h"
#include "io/adapters.h"
#include "io/samples.h"

bool pt_whole_file(const pt_contents *contents, pt_span *file, pt_error **error) {
    uint64_t size;
    if (!pt_infile_size(contents->source, &size, error))
        return false;
    *file = (pt_span){pt_infile_view(contents->source), size};
    return file->data ||
           pt_fail(error, PT_ERROR_IO,
                   "the file changed while it was read, or there is no room for a copy of it");
}

bool pt_whole_check_memory(const pt_context *context, const char *title, const pt_format *format,
                           uint64_t bytes, pt_error **error) {
    return bytes <= pt_context_memory(context) || bytes <= pt_os_memory() ||
           pt_fail(error, PT_ERROR_LIMIT,
                   "%s needs the whole picture in memory, about %" PRIu64 " MiB for %" PRIu64
                   " x %" PRIu64 " pixels, which is more than this machine has",
                   title, pt_divide_up(bytes, PT_MIB), format->width, format->height);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER;
static uint64_t bytes_in_use;

void pt_whole_enter(const pt_context *context, uint64_t bytes) {
    pthread_mutex_lock(&lock);
    while (bytes_in_use && bytes_in_use + bytes > pt_context_memory(context))
        pthread_cond_wait(&has_room, &lock);
    bytes_in_use += bytes;
    pthread_mutex_unlock(&lock);
}

void pt_whole_leave(uint64_t bytes) {
    pthread_mutex_lock(&lock);
    bytes_in_use -= bytes;
    pthread_cond_broadcast(&has_room);
    pthread_mutex_unlock(&lock);
}

pt_format pt_whole_format(uint64_t width, uint64_t height, bool is_gray, bool alpha,
                          unsigned bits) {
    return (pt_format){.width = width,
                       .height = height,
                       .channels = (is_gray ? 1u : 3u) + alpha,
                       .type = bits > 8 ? PT_U16 : PT_U8,
                       .color = is_gray ? PT_GRAY : PT_RGB,
                       .alpha = alpha};
}

typedef struct band {
    const pt_whole_rows *self;
    pt_turned_copy copy;
} band;

static pt_turned_copy plan_copy(const pt_whole_rows *self, uint64_t top) {
    const pt_format *format = &self->format;
    pt_turn turn = pt_turn_of(pt_max(self->decoded.orientation, PT_UPRIGHT));
    size_t pixel_bytes = (3 + format->alpha) * pt_type_size(format->type);
    uint64_t columns = turn.transposed ? format->height : format->width;
    uint64_t rows = turn.transposed ? format->width : format->height;
    return pt_turn_plan_copy(turn, self->decoded.pixels, self->decoded.pitch, pixel_bytes, columns,
                             rows, top);
}

static void copy_rows(void *user, size_t first, size_t end, unsigned worker) {
    band *work = user;
    const pt_turned_copy *copy = &work->copy;
    const pt_format *format = &work->self->format;
    const pt_decoded *decoded = &work->self->decoded;
    size_t size = pt_type_size(format->type);
    if (format->color == PT_RGB)
        pt_copy_turned_rows(&work->copy, first, end, worker);
    for (ptrdiff_t y = (ptrdiff_t)first; y < (ptrdiff_t)end; y++) {
        uint8_t *to = copy->to + y * copy->to_pitch;
        for (size_t c = 0; format->color == PT_GRAY && c < format->channels; c++)
            pt_copy_strided(to + c * size, (ptrdiff_t)pt_format_pixel_bytes(format),
                            copy->from + y * copy->down + 3 * c * size, copy->across, format->width,
                            size);
        if (decoded->bits != 8 * size)
            pt_scale_bits(to, format->type, format->width * format->channels, decoded->bits);
        if (decoded->premultiplied)
            pt_unpremultiply(to, format, format->width);
    }
}

static bool decode(pt_whole_rows *self, pt_error **error) {
    const pt_context *context = self->contents->context;
    if (!pt_whole_check_memory(context, self->title, &self->format, self->decoding_bytes, error))
        return false;
    pt_whole_enter(context, self->decoding_bytes);
    bool done = self->decode(self, &self->decoded, error);
    pt_whole_leave(self->decoding_bytes);
    return done;
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    pt_whole_rows *self = (pt_whole_rows *)base;
    if (!top && !decode(self, error))
        return false;
    band work = {self, plan_copy(self, top)};
    work.copy.to = pixels;
    work.copy.to_pitch = (ptrdiff_t)pitch;
    pt_parallel_ranges(self->contents->context, rows, pt_format_row_bytes(&self->format), copy_rows,
                       &work);
    /* An encoder may be about to need the room. */
    if (top + rows == self->format.height)
        self->release(self);
    return true;
}

static void close_rows(pt_rows *base) {
    pt_whole_rows *self = (pt_whole_rows *)base;
    self->release(self);
    pt_free(self);
}

const pt_rows pt_whole_rows_calls = {read_rows, close_rows};
