#include "engine/feed.h"

#include <inttypes.h>

#include "base/adopt.h"
#include "base/error.h"
#include "base/meaning.h"
#include "base/os.h"
#include "engine/filter.h"

bool pt_feed_is_on(const pt_feed *feed, const pt_device *device) {
    return device ? feed->frame.buffer && feed->frame.buffer->device == device
                  : feed->frame.pixels != NULL;
}

void pt_feed_close(pt_feed *feed) {
    if (!feed->is_open)
        return;
    pt_ring_destroy(&feed->ring);
    feed->decode_seconds += feed->ring.seconds;
    pt_context_release(feed->context, feed->reserved);
    if (feed->input.close)
        feed->input.close(feed->cursor);
    feed->is_open = feed->touched = feed->is_direct = false;
    feed->reserved = feed->prefaulted = 0;
}

typedef struct pt_kept_profile {
    struct pt_kept_profile *next;
    size_t bytes;
    char data[];
} pt_kept_profile;

void pt_feed_destroy(pt_feed *feed) {
    pt_feed_close(feed);
    while (feed->profiles) {
        pt_kept_profile *profile = feed->profiles;
        feed->profiles = profile->next;
        pt_free(profile);
    }
}

bool pt_feed_choose(pt_feed *feed, uint64_t frame, pt_error **error) {
    if (frame >= feed->input.frames)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "there is no page %" PRIu64 ": the input has %" PRIu64
                       ", and {{page}} counts from 0",
                       frame, feed->input.frames);
    feed->first = frame;
    feed->source.frames = 1;
    return true;
}

static const void *keep_profile(pt_feed *feed, const void *data, size_t bytes, pt_error **error) {
    pt_kept_profile *profile = feed->profiles;
    while (profile && (profile->bytes != bytes || memcmp(profile->data, data, bytes) != 0))
        profile = profile->next;
    if (profile)
        return profile->data;
    profile = pt_alloc(1, sizeof *profile + bytes, error);
    if (!profile)
        return NULL;
    *profile = (pt_kept_profile){feed->profiles, bytes};
    feed->profiles = profile;
    return memcpy(profile->data, data, bytes);
}

static bool take_meaning(pt_feed *feed, pt_error **error) {
    pt_provenance *provenance = &feed->source.provenance;
    pt_meaning *meaning = &provenance->meaning;
    pt_adopt(meaning, sizeof *meaning, feed->frame.meaning);
    if (feed->overrides_nodata)
        pt_meaning_override_nodata(meaning, &feed->nodata);
    provenance->has_meaning = feed->frame.meaning || feed->overrides_nodata;
    provenance->origin = feed->first + feed->index;
    provenance->to_input = PT_IDENTITY;
    const pt_frame *frame = &feed->frame;
    provenance->file = frame->file ? frame->file : feed->input.name;
    provenance->page = frame->file ? frame->page : provenance->origin;
    provenance->pages = frame->file ? frame->pages : feed->input.frames;
    if (!pt_meaning_has_frames(meaning, feed->source.frames))
        meaning->axis_count = 0;
    if (!meaning->profile)
        return true;
    meaning->profile = keep_profile(feed, meaning->profile, meaning->profile_bytes, error);
    return meaning->profile != NULL;
}

static bool check_frame(pt_feed *feed, pt_error **error) {
    pt_frame *frame = &feed->frame;
    if (!pt_format_check(&frame->format, error))
        return false;
    if (frame->pixels && !frame->pitch)
        frame->pitch = pt_format_row_bytes(&frame->format);
    return frame->pixels || feed->input.read ||
           pt_fail(error, PT_ERROR_ARGUMENT, "the input has neither pixels nor a read callback");
}

bool pt_feed_open(pt_feed *feed, uint64_t index, pt_error **error) {
    if (feed->is_open && feed->index == index && !feed->touched)
        return true;
    pt_feed_close(feed);
    if (feed->input.once && index < feed->spent)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "%s can be read only once, but this chain needs it again; set a reader's "
                       "`reread`",
                       feed->input.name ? feed->input.name : "an input");
    feed->spent = index + 1;
    double start = pt_os_seconds();
    feed->frame = (pt_frame){.size = sizeof feed->frame};
    feed->cursor = feed->input.user;
    feed->index = index;
    feed->is_open = pt_callback_result(
        feed->input.open(feed->input.user, feed->first + index, &feed->frame, &feed->cursor, error),
        "open", error);
    feed->decode_seconds += pt_os_seconds() - start;
    if (!feed->is_open)
        return false;
    pt_ring_init(&feed->ring);
    feed->source.format = feed->frame.format;
    if (check_frame(feed, error) && take_meaning(feed, error))
        return true;
    pt_feed_close(feed);
    return feed->input.name && pt_error_name_file(error, feed->input.name);
}

bool pt_feed_draft(pt_feed *feed, uint32_t most, pt_transform *to_draft, pt_error **error) {
    if (!feed->input.draft || feed->frame.pixels)
        return true;
    feed->touched = true;
    bool done = feed->input.draft(feed->cursor, most, &feed->frame.format, to_draft, error);
    feed->source.format = feed->frame.format;
    return pt_callback_result(done, "draft", error);
}

static bool decode(pt_feed *feed, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                   pt_error **error) {
    double start = pt_os_seconds();
    bool done = feed->input.read(feed->cursor, top, rows, pixels, pitch, error);
    feed->ring.seconds += pt_os_seconds() - start;
    return pt_callback_result(done, "read", error);
}

static bool decode_chunk(pt_feed *feed, pt_error **error) {
    pt_ring *ring = &feed->ring;
    uint64_t top = ring->filled, end = pt_min(top + feed->chunk_rows, feed->frame.format.height);
    if (!pt_ring_wait_for_room(ring, end) ||
        !decode(feed, top, end - top, pt_ring_row(ring, top), ring->pitch, error))
        return false;
    pt_ring_set_filled(ring, end);
    return true;
}

static void *decode_ahead(void *argument) {
    pt_feed *feed = argument;
    pt_error *error = NULL;
    while (feed->ring.filled < feed->frame.format.height) {
        if (!decode_chunk(feed, &error)) {
            pt_ring_stop(&feed->ring, &error);
            break;
        }
    }
    return NULL;
}

static bool has_thread(const pt_feed *feed) {
    bool is_parallel = feed->frame.flags & PT_FRAME_PARALLEL && !feed->queue->device;
    return !is_parallel && feed->context->threads > feed->context->runs;
}

static bool start_ring(pt_feed *feed) {
    const pt_format *format = &feed->frame.format;
    if (feed->ring.memory)
        return true;
    size_t pitch = pt_band_pitch(feed->queue->device, format);
    feed->chunk_rows = pt_min(feed->source.band_rows, format->height);
    uint64_t rows =
        feed->reserved
            ? format->height
            : pt_min((has_thread(feed) ? PT_RING_BANDS : 1) * feed->chunk_rows, format->height);
    if (!pt_ring_allocate(&feed->ring, feed->queue->device, pitch, rows, &feed->queue->error))
        return false;
    if (rows > feed->chunk_rows)
        pt_ring_start(&feed->ring, feed->context, decode_ahead, feed);
    return true;
}

/* While this thread would only wait, it clears the pages that the decoder is about to fill. */
static void prefault_after(pt_feed *feed, uint64_t end) {
    const pt_ring *ring = &feed->ring;
    uint64_t first = pt_max(feed->prefaulted, end);
    feed->prefaulted = pt_max(first, pt_min(end + PT_RING_BANDS * feed->chunk_rows, ring->rows));
    if (feed->prefaulted > first)
        pt_os_prefault(pt_ring_row(ring, first), (feed->prefaulted - first) * ring->pitch);
}

/* Gives up the rows above `top`, and waits for those above `end`. */
static bool await_rows(pt_feed *feed, uint64_t top, uint64_t end) {
    pt_ring *ring = &feed->ring;
    pt_ring_set_emptied(ring, top);
    if (feed->reserved && ring->threaded)
        prefault_after(feed, end);
    while (!ring->threaded && ring->filled < end)
        if (!decode_chunk(feed, &feed->queue->error))
            return false;
    if (pt_ring_wait_for_rows(ring, end))
        return true;
    pt_ring_report(ring, &feed->queue->error);
    return false;
}

static void place_rows(pt_feed *feed, const pt_band *band, const void *pixels, size_t pitch) {
    double start = pt_os_seconds();
    pt_band_write(feed->queue, band, pixels, pitch);
    if (feed->timed && feed->queue->device) {
        pt_queue_finish(feed->queue, NULL);
        feed->transfer_seconds += pt_os_seconds() - start;
    }
}

static pt_band host_band(pt_feed *feed, void *pixels, size_t pitch, uint64_t top, uint64_t rows) {
    feed->view = (pt_buffer){.host = pixels,
                             .size = (rows - 1) * pitch + pt_format_row_bytes(&feed->frame.format)};
    return (pt_band){&feed->view, 0, pitch, top, rows, feed->frame.format};
}

static bool view(pt_source *source, uint64_t top, uint64_t rows, bool again, pt_band *band) {
    pt_feed *feed = (pt_feed *)source;
    const pt_frame *frame = &feed->frame;
    pt_device *device = feed->queue->device;
    feed->touched = true;
    if (pt_feed_is_on(feed, device)) {
        pt_band whole =
            device
                ? (pt_band){frame->buffer, 0, frame->pitch, 0, frame->format.height, frame->format}
                : host_band(feed, frame->pixels, frame->pitch, 0, frame->format.height);
        *band = pt_band_slice(&whole, top, rows);
        return true;
    }
    if (device || feed->is_direct || (again && !feed->reserved) || !start_ring(feed))
        return false;
    bool one_chunk = top / feed->chunk_rows == (top + rows - 1) / feed->chunk_rows;
    if (!(one_chunk || feed->reserved) || !await_rows(feed, top, top + rows))
        return false;
    *band = host_band(feed, pt_ring_row(&feed->ring, top), feed->ring.pitch, top, rows);
    return true;
}

static void fill(pt_source *source, const pt_band *band) {
    pt_feed *feed = (pt_feed *)source;
    const pt_frame *frame = &feed->frame;
    pt_queue *queue = feed->queue;
    pt_band resident;
    feed->touched = true;
    if (queue->error)
        return;
    if (pt_feed_is_on(feed, queue->device) &&
        view(source, band->top, band->rows, true, &resident)) {
        pt_band_copy(queue, band, &resident);
        return;
    }
    if (frame->pixels) {
        place_rows(feed, band, (char *)frame->pixels + band->top * frame->pitch, frame->pitch);
        return;
    }
    /* With no thread to decode ahead, a ring would only add a copy. */
    feed->is_direct |= !feed->ring.memory && !queue->device && !feed->reserved && !has_thread(feed);
    if (feed->is_direct) {
        decode(feed, band->top, band->rows, pt_band_row(band, band->top), band->pitch,
               &queue->error);
        return;
    }
    uint64_t end = band->top + band->rows;
    for (uint64_t top = band->top, rows; top < end && !queue->error; top += rows) {
        if (!start_ring(feed))
            return;
        rows = pt_min(end - top, feed->chunk_rows - top % feed->chunk_rows);
        pt_band piece = pt_band_slice(band, top, rows);
        if (await_rows(feed, top, top + rows))
            place_rows(feed, &piece, pt_ring_row(&feed->ring, top), feed->ring.pitch);
    }
}

static void open_frame(pt_source *source, uint64_t index) {
    pt_feed *feed = (pt_feed *)source;
    if (!feed->queue->error)
        pt_feed_open(feed, index, &feed->queue->error);
    source->skips_rows = feed->frame.pixels || pt_feed_is_on(feed, feed->queue->device);
}

static bool keep(pt_source *source) {
    pt_feed *feed = (pt_feed *)source;
    const pt_frame *frame = &feed->frame;
    if (pt_feed_is_on(feed, feed->queue->device))
        return true;
    /* Better to keep it on the device than to send it twice. */
    if (feed->queue->device && feed->queue->device->is_discrete)
        return false;
    if (frame->pixels || (frame->flags & PT_FRAME_CHEAP && !feed->input.once))
        return true;
    uint64_t bytes = pt_times(pt_format_row_bytes(&frame->format), frame->format.height);
    if (!feed->queue->device && !feed->reserved && pt_context_reserve(feed->context, bytes))
        feed->reserved = bytes;
    return feed->reserved;
}

static void rewind_frame(pt_source *source) {
    pt_feed *feed = (pt_feed *)source;
    if (feed->reserved || feed->frame.pixels || pt_feed_is_on(feed, feed->queue->device))
        return;
    pt_format before = source->format;
    open_frame(source, feed->index);
    if (feed->queue->error || pt_format_equal(&before, &source->format))
        return;
    pt_fail(&feed->queue->error, PT_ERROR_DATA, "%s changed while it was being read",
            feed->input.name ? feed->input.name : "the input");
    pt_error_record_file(&feed->queue->error, feed->input.name);
}

void pt_feed_init(pt_feed *feed, pt_context *context, const pt_input *input) {
    *feed = (pt_feed){.context = context};
    pt_adopt(&feed->input, sizeof feed->input, input);
    feed->source = (pt_source){.frames = feed->input.frames,
                               .align = 1,
                               .open = open_frame,
                               .fill = fill,
                               .view = view,
                               .keep = keep,
                               .rewind = rewind_frame};
}
