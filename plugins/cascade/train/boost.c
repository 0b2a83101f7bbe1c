#include "cascade/train/boost.h"

#include "base/sizes.h"
#include "cascade/trained/trees.h"

#define LEARNING_RATE 0.2
#define ROWS_A_TREE 4000
#define FEATURES_A_SPLIT 0.12 /* as a share of the candidates */
/* Leaves are drawn towards 0 as if by this share of the weight, or of the rarer label's if that is
 * less: else a rare label could not be learnt. */
#define LEAF_PRIOR 0.004
#define RARE_LEAF_PRIOR 0.03
#define NEW_FEATURE_DISCOUNT 0.9
#define EARLY_PRICE 0.002 /* as a share of the gain at the root */
#define MOST_MADE_UP 4
/* After these trees the varied samples take over, so that the model suits other images too. They do
 * not if they are this many times as wrong, as the classes then differ by a slight shade. */
#define PLAIN_TREES 32
#define MOST_VARIED_ERROR 1.5
#define EARLY_TREES 8
/* Past this score the loss is as good as flat. */
#define FLAT_SCORE (12 * TRAINED_SCORE_UNIT)
/* The weight of all samples together, so that sums of gradients fit into 32 bits. */
#define TOTAL_WEIGHT 0x1p29

/* The loss's first and second derivatives by the score, the first negated. */
typedef struct slopes {
    int32_t gradient, hessian;
} slopes;

typedef struct row {
    uint32_t sample;
    slopes slopes;
} row;

/* A sample that is learnt from. */
typedef struct member {
    uint32_t sample;
    train_label label;
    float weight;
} member;

struct train_booster {
    const train_samples *samples;
    const trained_model *candidates;
    uint32_t tree_count, used_count;
    bool is_used[TRAINED_MAX_CANDIDATES];
    float wrong[2 * FLAT_SCORE + 1]; /* the chance of the other label, by the score for its own */
    member *members;
    size_t member_count;
    int16_t *plain_scores, *varied_scores;
    const int8_t *bytes; /* these two are for the next tree */
    const int16_t *scores;
    row *rows;
    double leaf_prior, root_gain;
};

/* The C library's exp differs from one machine to the next, but this series does not. */
static void fill_logistic(float *wrong) {
    double factor = 1, term = 1, odds = 1;
    for (int i = 1; i < 8; i++)
        factor += term /= i * TRAINED_SCORE_UNIT;
    for (int score = 0; score <= FLAT_SCORE; score++) {
        wrong[FLAT_SCORE + score] = (float)(1 / (1 + odds));
        wrong[FLAT_SCORE - score] = (float)(odds / (1 + odds));
        odds *= factor;
    }
}

/* A label weighs what it would if all its pixels had been drawn. An image with few strokes is made
 * up towards the average, so that a large one does not drown it. */
static void weigh(train_booster *self) {
    const train_samples *samples = self->samples;
    member *members = self->members;
    size_t count = self->member_count, images = 1;
    for (size_t i = 1; i < count; i++)
        images += samples->pixels[members[i].sample].frame !=
                  samples->pixels[members[i - 1].sample].frame;
    double total = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t frame = samples->pixels[members[first].sample].frame;
        while (end < count && samples->pixels[members[end].sample].frame == frame)
            end++;
        double factor = fmin((double)count / (double)(images * (end - first)), MOST_MADE_UP);
        for (size_t i = first; i < end; i++)
            total += members[i].weight = (float)(factor / samples->drawn[members[i].label]);
    }
    double weights[2] = {0};
    for (size_t i = 0; i < count; i++) {
        members[i].weight = (float)(members[i].weight * TOTAL_WEIGHT / total);
        weights[members[i].label] += members[i].weight;
    }
    self->leaf_prior =
        fmin(LEAF_PRIOR * TOTAL_WEIGHT, RARE_LEAF_PRIOR * fmin(weights[0], weights[1]));
}

static void enrol(train_booster *self, const uint8_t *held_out) {
    const train_samples *samples = self->samples;
    for (uint32_t i = 0; i < samples->count; i++)
        if (train_is_stroke(samples, i) && !(held_out && held_out[i]))
            self->members[self->member_count++] = (member){i, samples->pixels[i].label, 0};
    weigh(self);
}

train_booster *train_booster_new(const train_samples *samples, const trained_model *candidates,
                                 const uint8_t *held_out, pt_error **error) {
    train_booster *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self || !(self->members = pt_alloc(samples->count, sizeof *self->members, error)) ||
        !(self->plain_scores = pt_alloc_zeroed(samples->stride, sizeof(int16_t), error)) ||
        !(self->varied_scores = pt_alloc_zeroed(samples->stride, sizeof(int16_t), error)) ||
        !(self->rows = pt_alloc(samples->count + 1, sizeof *self->rows, error))) {
        train_booster_free(self);
        return NULL;
    }
    self->samples = samples;
    self->candidates = candidates;
    self->bytes = samples->bytes;
    self->scores = self->plain_scores;
    fill_logistic(self->wrong);
    enrol(self, held_out);
    return self;
}

void train_booster_free(train_booster *self) {
    if (!self)
        return;
    pt_free(self->members);
    pt_free(self->plain_scores);
    pt_free(self->varied_scores);
    pt_free(self->rows);
    pt_free(self);
}

const int16_t *train_booster_scores(const train_booster *self) {
    return self->plain_scores;
}

static float chance_of_error(const train_booster *self, const int16_t *scores, member of) {
    int32_t score = of.label == TRAIN_LIGHT ? scores[of.sample] : -scores[of.sample];
    score = score < -FLAT_SCORE ? -FLAT_SCORE : score > FLAT_SCORE ? FLAT_SCORE : score;
    return self->wrong[FLAT_SCORE + score];
}

static double total_error(const train_booster *self, const int16_t *scores) {
    double total = 0;
    for (size_t i = 0; i < self->member_count; i++)
        total += self->members[i].weight * chance_of_error(self, scores, self->members[i]);
    return total;
}

/* Most samples are soon right beyond doubt. So each is drawn with a chance that follows its
 * gradient, and weighs the more for being unlikely. Returns how many were drawn. */
static size_t draw_rows(train_booster *self) {
    double quantum = total_error(self, self->scores) / ROWS_A_TREE;
    double owed = quantum * train_hash(self->tree_count, 0, 0) * 0x1p-32;
    size_t count = 0;
    for (size_t i = 0; i < self->member_count; i++) {
        member next = self->members[i];
        float wrong = chance_of_error(self, self->scores, next);
        double size = next.weight * wrong;
        if (size < quantum) {
            if ((owed += size) < quantum)
                continue;
            owed -= quantum;
            size = quantum;
        }
        slopes sized = {(int32_t)(next.label == TRAIN_LIGHT ? size : -size),
                        (int32_t)(size * (1 - wrong))};
        self->rows[count++] = (row){next.sample, sized};
    }
    return count;
}

static double merit(const train_booster *self, slopes sum) {
    return (double)sum.gradient * sum.gradient / (sum.hessian + self->leaf_prior);
}

typedef struct split {
    double gain;
    uint32_t feature;
    int32_t threshold;
} split;

static split split_by(const train_booster *self, uint32_t feature, const row *rows, size_t count,
                      slopes all) {
    const int8_t *bytes = self->bytes + feature * self->samples->stride;
    slopes bins[256] = {0}, below = {0};
    for (size_t i = 0; i < count; i++) {
        slopes *bin = &bins[bytes[rows[i].sample] - INT8_MIN];
        bin->gradient += rows[i].slopes.gradient;
        bin->hessian += rows[i].slopes.hessian;
    }
    uint8_t filled[256];
    size_t filled_count = 0;
    for (size_t bin = 0; bin < 256; bin++) {
        filled[filled_count] = (uint8_t)bin;
        filled_count += (bins[bin].gradient | bins[bin].hessian) != 0;
    }
    split best = {merit(self, all), feature, 0};
    for (size_t i = 0; i + 1 < filled_count; i++) {
        below.gradient += bins[filled[i]].gradient;
        below.hessian += bins[filled[i]].hessian;
        double gain = merit(self, below) + merit(self, (slopes){all.gradient - below.gradient,
                                                                all.hessian - below.hessian});
        /* The threshold lies halfway to the next value, which leaves room for other images. */
        if (gain > best.gain)
            best = (split){gain, feature, (filled[i] + filled[i + 1] - 1) / 2 + INT8_MIN};
    }
    best.gain -= merit(self, all);
    return best;
}

/* A feature that no tree has yet must be measured as well, and for the first trees at every pixel.
 * So it must do better than the others. */
static double net_gain(const train_booster *self, split next, uint32_t node) {
    if (self->is_used[next.feature])
        return next.gain;
    if (self->used_count == TRAINED_MAX_FEATURES)
        return 0;
    bool pays = self->tree_count < EARLY_TREES && node > 1;
    return NEW_FEATURE_DISCOUNT * next.gain - (pays ? EARLY_PRICE * self->root_gain : 0);
}

/* As in a random forest, a split is offered only some of the features. */
static split best_split(const train_booster *self, uint32_t node, const row *rows, size_t count,
                        slopes all) {
    split best = {0};
    for (uint32_t feature = 0; feature < self->candidates->feature_count; feature++) {
        bool is_free = self->tree_count < EARLY_TREES && self->is_used[feature] && node > 1;
        if (!is_free && train_hash(self->tree_count, node, feature) * 0x1p-32 >= FEATURES_A_SPLIT)
            continue;
        split next = split_by(self, feature, rows, count, all);
        next.gain = net_gain(self, next, node);
        if (next.gain > best.gain)
            best = next;
    }
    return best;
}

/* Returns how many rows come first, as their feature is not above the threshold. */
static size_t partition(const train_booster *self, split by, row *rows, size_t count) {
    const int8_t *bytes = self->bytes + by.feature * self->samples->stride;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        row next = rows[i];
        rows[i] = rows[below];
        rows[below] = next;
        below += bytes[next.sample] <= by.threshold;
    }
    return below;
}

static void grow_node(train_booster *self, trained_tree *tree, uint32_t node, row *rows,
                      size_t count) {
    slopes all = {0};
    for (size_t i = 0; i < count; i++) {
        all.gradient += rows[i].slopes.gradient;
        all.hessian += rows[i].slopes.hessian;
    }
    split best = node < TRAINED_LEAVES ? best_split(self, node, rows, count, all) : (split){0};
    if (best.gain <= 0) {
        double step =
            LEARNING_RATE * TRAINED_SCORE_UNIT * all.gradient / (all.hessian + self->leaf_prior);
        trained_tree_set_leaf(tree, node, (int8_t)rint(fmin(fmax(step, -INT8_MAX), INT8_MAX)));
        return;
    }
    if (node == 1)
        self->root_gain = best.gain;
    self->used_count += !self->is_used[best.feature];
    self->is_used[best.feature] = true;
    tree->features[node] = (uint16_t)best.feature;
    tree->thresholds[node] = (int8_t)best.threshold;
    size_t below = partition(self, best, rows, count);
    grow_node(self, tree, 2 * node, rows, below);
    grow_node(self, tree, 2 * node + 1, rows + below, count - below);
}

void train_booster_grow(train_booster *self, trained_tree *tree) {
    const train_samples *samples = self->samples;
    if (self->tree_count == PLAIN_TREES &&
        total_error(self, self->varied_scores) <
            MOST_VARIED_ERROR * total_error(self, self->plain_scores)) {
        self->bytes = samples->varied;
        self->scores = self->varied_scores;
    }
    *tree = (trained_tree){0};
    grow_node(self, tree, 1, self->rows, draw_rows(self));
    self->tree_count++;
    uint32_t places[TRAINED_MAX_CANDIDATES];
    for (uint32_t i = 0; i < self->candidates->feature_count; i++)
        places[i] = (uint32_t)(i * samples->stride);
    trained_walk walk = trained_walk_of(tree, places);
    for (size_t i = 0; i < samples->stride; i += CELL_PIXELS) {
        trained_add_trees(&walk, 1, samples->bytes + i, self->plain_scores + i);
        trained_add_trees(&walk, 1, samples->varied + i, self->varied_scores + i);
    }
}
