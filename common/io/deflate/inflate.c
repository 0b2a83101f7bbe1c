#include "io/deflate/inflate.h"

#include "io/deflate/adler.h"
#include "io/deflate/expand.h"

enum {
    MAX_PIECES = 32,
    /* A piece's tokens rarely take more than this many times its bytes. */
    TOKEN_FACTOR = 6,
    LONGEST_PAUSE = 255,
    LEAST_ROOM = 1024, /* that a tokenizer makes headway in */
    /* Output is summed in parts, while they are in the cache. */
    PART_BYTES = 64 * 1024,
};

#define NO_START SIZE_MAX

typedef struct piece {
    size_t start; /* the bit where its block is guessed to begin */
    pt_tokenizer tokenizer;
} piece;

struct pt_inflater {
    pt_context *context;
    size_t most_pieces, piece_bytes;
    /* A ring of buffers of tokens, of which those from `expanded` to `ready` wait. */
    pt_tokens ring[2 * MAX_PIECES];
    uint8_t *buffers;
    size_t ring_size;
    uint64_t expanded, ready;

    /* For the side that makes tokens: */
    pt_inflate_source source;
    uint8_t *input;
    size_t input_bytes, usable_bytes; /* the second leaves the margin, unless the input has ended */
    bool input_ended;
    size_t piece_count;           /* in this round */
    unsigned pause, paused;       /* in rounds without guesses */
    pt_token_buffer with_history; /* in place of the ring's, if it has one */
    uint64_t joins;

    /* For the side that expands them: */
    pt_expansion expansion;
    uint8_t *start, *end; /* of the caller's buffer */
    uint64_t inflated;
    uint32_t checksum;

    piece pieces[]; /* the first is no guess: it stands where the stream has got to */
};

pt_inflater *pt_inflater_new(pt_context *context, pt_inflate_source source, size_t pieces,
                             size_t piece_bytes, pt_error **error) {
    pieces = pt_min(pieces, MAX_PIECES);
    size_t ring_size = pieces > 1 ? 2 * pieces : 1;
    size_t head = pt_round_up(sizeof(pt_inflater) + pieces * sizeof(piece), 64) + PT_MAX_DISTANCE;
    size_t buffers = ring_size * TOKEN_FACTOR * piece_bytes;
    size_t input = pieces * piece_bytes + (size_t)2 * PT_INPUT_MARGIN;
    pt_inflater *self = pt_alloc(head + buffers + input, 1, error);
    if (!self)
        return NULL;
    memset(self, 0, sizeof *self + sizeof(piece));
    self->context = context;
    self->most_pieces = pieces;
    self->piece_bytes = piece_bytes;
    self->buffers = (uint8_t *)self + head;
    self->expansion.window = self->buffers - PT_MAX_DISTANCE;
    self->ring_size = ring_size;
    self->source = source;
    self->input = self->buffers + buffers;
    self->checksum = 1;
    return self;
}

uint64_t pt_inflater_joins(const pt_inflater *self) {
    return self->joins;
}

/* Sees to it that the round's pieces lie in the input, from the stream's position on. */
static void read_input(pt_inflater *self) {
    pt_tokenizer *stream = &self->pieces[0].tokenizer;
    size_t used = stream->position / 8, kept = self->input_bytes - used;
    size_t wanted = self->piece_count * self->piece_bytes + PT_INPUT_MARGIN;
    if (self->input_ended || kept >= wanted)
        return;
    memmove(self->input, self->input + used, kept);
    stream->position %= 8;
    self->input_bytes =
        kept + self->source.read(self->source.user, self->input + kept, wanted - kept);
    self->input_ended = self->input_bytes < wanted;
    self->usable_bytes = self->input_ended ? self->input_bytes : wanted - PT_INPUT_MARGIN;
    if (self->input_ended)
        memset(self->input + self->input_bytes, 0, PT_INPUT_MARGIN);
}

typedef struct piece_job {
    pt_inflater *inflater;
    size_t first_byte;
} piece_job;

static void tokenize_piece(void *user, size_t index, unsigned worker) {
    (void)worker;
    const piece_job *work = user;
    pt_inflater *self = work->inflater;
    piece *own = &self->pieces[index];
    size_t first = work->first_byte + index * self->piece_bytes;
    size_t end = pt_min(first + self->piece_bytes, self->usable_bytes);
    own->start = NO_START;
    if (index && !pt_tokenizer_guess(&own->tokenizer, self->input, first, end))
        return;
    own->start = own->tokenizer.position;
    size_t slot = (self->ready + index) % self->ring_size, bytes = TOKEN_FACTOR * self->piece_bytes;
    pt_token_buffer buffer = self->with_history.history
                                 ? self->with_history
                                 : (pt_token_buffer){self->buffers + slot * bytes, bytes, NULL};
    self->ring[slot] = pt_tokenize(&own->tokenizer, self->input, self->usable_bytes,
                                   index + 1 < self->piece_count ? end : SIZE_MAX, buffer);
}

/* Drops the tokens of each piece that does not begin where the stream has got to. Where guesses
 * fail, as in one long block, ever more rounds go without. */
static void join_pieces(pt_inflater *self) {
    pt_tokenizer *stream = &self->pieces[0].tokenizer;
    const pt_tokenizer *last = stream;
    size_t joins = 0;
    for (size_t i = 1; i < self->piece_count; i++) {
        if (last->state == PT_STREAM_BLOCK_START && last->position == self->pieces[i].start) {
            last = &self->pieces[i].tokenizer;
            joins++;
        } else {
            self->ring[(self->ready + i) % self->ring_size] = (pt_tokens){0};
        }
    }
    if (joins)
        *stream = *last;
    self->joins += joins;
    self->pause = 4 * joins >= self->piece_count ? 0 : pt_min(4 * self->pause + 3, LONGEST_PAUSE);
    self->paused = 0;
}

static void make_tokens(pt_inflater *self) {
    pt_tokenizer *stream = &self->pieces[0].tokenizer;
    read_input(self);
    piece_job work = {self, stream->position / 8};
    pt_parallel_for(self->context, self->piece_count, tokenize_piece, &work);
    if (self->piece_count > 1)
        join_pieces(self);
    /* What was read past the end was the margin's zeros. */
    size_t end = 8 * self->input_bytes;
    if (self->input_ended && stream->position + (stream->state != PT_STREAM_ENDED) > end)
        stream->state = PT_STREAM_CUT_SHORT;
}

/* Takes note of the output from `part` on. */
static void count_output(pt_inflater *self, const uint8_t *part) {
    size_t bytes = (size_t)(self->expansion.next - part);
    self->checksum = pt_adler32(self->checksum, part, bytes);
    self->inflated += bytes;
}

static void expand_tokens(pt_inflater *self) {
    pt_expansion *out = &self->expansion;
    while (self->expanded < self->ready && out->next < self->end) {
        pt_tokens *tokens = &self->ring[self->expanded % self->ring_size];
        const uint8_t *part = out->next;
        out->end = out->next + pt_min((size_t)(self->end - out->next), PART_BYTES);
        pt_expand(out, tokens);
        count_output(self, part);
        self->expanded += tokens->first == tokens->end;
    }
}

static void run_side(void *user, size_t side, unsigned worker) {
    (void)worker;
    (side == 0 ? expand_tokens : make_tokens)(user);
}

/* Inflates on this thread alone, once all tokens are expanded. It writes in place where the
 * caller's buffer has the history and the room, and else to the first buffer, which follows the
 * window. */
static void inflate_alone(pt_inflater *self) {
    pt_expansion *out = &self->expansion;
    size_t room = (size_t)(self->end - out->next);
    bool in_place = out->next - self->start >= PT_MAX_DISTANCE && room >= LEAST_ROOM;
    if (!in_place)
        pt_expansion_remember(out);
    self->with_history = in_place
                             ? (pt_token_buffer){out->next, room, self->start}
                             : (pt_token_buffer){self->buffers, TOKEN_FACTOR * self->piece_bytes,
                                                 self->buffers - out->remembered};
    self->piece_count = 1;
    self->ready = self->expanded = 0;
    make_tokens(self);
    self->with_history.history = NULL;
    self->ready = !in_place;
    if (in_place) {
        out->next += self->ring[0].first->literals;
        count_output(self, self->with_history.data);
    }
}

/* Expands the tokens that are ready, while the ring's free buffers are filled. Until the window is
 * full a match may reach too far back, which only a tokenizer that has the history can tell. */
static void run_round(pt_inflater *self) {
    size_t waiting = self->ready - self->expanded, vacant = self->ring_size - waiting;
    bool is_alone = self->ring_size == 1 || self->inflated < PT_MAX_DISTANCE;
    bool is_over = self->pieces[0].tokenizer.state >= PT_STREAM_ENDED;
    if (waiting && (is_alone || is_over || 2 * vacant < self->most_pieces)) {
        expand_tokens(self);
        return;
    }
    if (is_alone) {
        inflate_alone(self);
        return;
    }
    self->piece_count = self->paused++ < self->pause ? 1 : pt_min(vacant, self->most_pieces);
    if (waiting)
        pt_parallel_for(self->context, 2, run_side, self);
    else
        make_tokens(self);
    self->ready += self->piece_count;
}

static pt_inflate_status last_status(const pt_inflater *self) {
    const pt_tokenizer *stream = &self->pieces[0].tokenizer;
    return stream->state == PT_STREAM_DAMAGED      ? PT_INFLATE_DAMAGED
           : stream->state == PT_STREAM_BAD_HEADER ? PT_INFLATE_BAD_HEADER
           : stream->state == PT_STREAM_CUT_SHORT  ? PT_INFLATE_CUT_SHORT
           : stream->checksum != self->checksum    ? PT_INFLATE_BAD_CHECKSUM
                                                   : PT_INFLATE_ENDED;
}

pt_inflate_status pt_inflate(pt_inflater *self, uint8_t *to, size_t bytes, size_t *given) {
    pt_expansion *out = &self->expansion;
    self->start = out->start = out->next = to;
    self->end = to + bytes;
    while (out->next < self->end &&
           (self->expanded < self->ready || self->pieces[0].tokenizer.state < PT_STREAM_ENDED))
        run_round(self);
    pt_expansion_remember(out);
    *given = (size_t)(out->next - to);
    return *given == bytes ? PT_INFLATE_FULL : last_status(self);
}
