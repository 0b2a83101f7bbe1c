#include "cascade/train/learn.h"

#include "base/sizes.h"
#include "cascade/train/boost.h"

#include <stdlib.h>

/* Strokes are held out in squares, as a pixel is too like its neighbours to test anything. */
#define HELD_OUT_SIDE 32
#define SQUARES_A_HELD_OUT 5
/* An exit may overturn the final decision for one pixel in this many. */
#define PIXELS_A_WRONG_EXIT 400

/* An exit leaves at least this much room for doubt, once the scores have spread that far. After
 * this many trees they move less, and the room shrinks. */
#define DOUBT 96
#define DOUBTFUL_TREES 24
/* A stage is worth its compaction if it settles this share of the pixels that reach it. */
#define FIRST_SETTLED_SHARE 0.5
#define SETTLED_SHARE 0.1
/* Until this many trees, the first stage waits for the larger share. */
#define PATIENT_TREES 8

/* After how many trees a stage may end. */
static const uint32_t stage_ends[] = {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128};
enum { STAGES = PT_COUNT(stage_ends) };

typedef struct learning {
    const train_samples *samples;
    trained_model *model;
    uint8_t *held_out, *undecided;
    train_booster *boosters[2]; /* the model's, and its twin's if strokes are held out */
    uint32_t stage;
    int16_t *stage_scores; /* of the samples after each stage */
    int16_t *sorted;
} learning;

/* True if some strokes of each label are held out, but no more than half. */
static bool hold_out_squares(const train_samples *samples, uint32_t side, uint8_t *held_out) {
    size_t counts[2][2] = {0};
    for (size_t i = 0; i < samples->count; i++) {
        train_pixel pixel = samples->pixels[i];
        held_out[i] =
            train_is_stroke(samples, i) &&
            !(train_hash(~pixel.frame, pixel.x / side, pixel.y / side) % SQUARES_A_HELD_OUT);
        if (train_is_stroke(samples, i))
            counts[pixel.label][held_out[i]]++;
    }
    return counts[0][1] && counts[1][1] && counts[0][1] <= counts[0][0] &&
           counts[1][1] <= counts[1][0];
}

static bool start(learning *self, pt_error **error) {
    const train_samples *samples = self->samples;
    if (!(self->held_out = pt_alloc(samples->count, 1, error)) ||
        !(self->undecided = pt_alloc(samples->count, 1, error)) ||
        !(self->stage_scores = pt_alloc(STAGES * samples->count, sizeof(int16_t), error)) ||
        !(self->sorted = pt_alloc(samples->count, sizeof(int16_t), error)) ||
        !(self->boosters[0] = train_booster_new(samples, self->model, NULL, error)))
        return false;
    for (uint32_t side = HELD_OUT_SIDE; side > 0; side /= 2)
        if (hold_out_squares(samples, side, self->held_out))
            return (self->boosters[1] =
                        train_booster_new(samples, self->model, self->held_out, error)) != NULL;
    return true;
}

static void grow_stage(void *user, size_t booster, unsigned thread) {
    (void)thread;
    const learning *self = user;
    trained_tree of_twin;
    for (uint32_t i = self->stage ? stage_ends[self->stage - 1] : 0; i < stage_ends[self->stage];
         i++)
        train_booster_grow(self->boosters[booster], booster ? &of_twin : &self->model->trees[i]);
}

/* The score of this rank among `count`, from the lowest. */
static int32_t score_at(const int16_t *scores, size_t count, size_t rank) {
    int32_t low = INT16_MIN, high = INT16_MAX;
    while (low < high) {
        int16_t middle = (int16_t)((low + high) >> 1);
        uint32_t not_above = 0;
        for (size_t i = 0; i < count; i++)
            not_above += scores[i] <= middle;
        if (not_above > rank)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Gathers a stage's scores, times `sign`, of the samples whose final score has that sign. */
static size_t gather(const learning *self, uint32_t stage, int sign, bool of_strokes) {
    const train_samples *samples = self->samples;
    const int16_t *final = train_booster_scores(self->boosters[0]);
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (samples->present[i] && train_is_stroke(samples, i) == of_strokes &&
            (final[i] > 0) == (sign > 0))
            self->sorted[count++] =
                (int16_t)(sign * self->stage_scores[stage * samples->count + i]);
    return count;
}

/* Times `sign`, the score below which a pixel will hardly end with that sign. Other images are less
 * clear than these, so it is also well on the way to the usual score of the other side. */
static int32_t exit_from(const learning *self, uint32_t stage, int sign) {
    double doubt = DOUBT * fmin(1, (double)DOUBTFUL_TREES / stage_ends[stage]);
    size_t others = gather(self, stage, -sign, true);
    int32_t usual = score_at(self->sorted, others, others / 2);
    int32_t lowest = -(int32_t)fmin(abs(usual) / 2.0, doubt);
    for (int of_strokes = 0; of_strokes < 2; of_strokes++) {
        size_t count = gather(self, stage, sign, of_strokes);
        int32_t low = score_at(self->sorted, count, count / PIXELS_A_WRONG_EXIT);
        lowest = low < lowest ? low : lowest;
    }
    return sign * lowest;
}

/* The share of the undecided pixels that a stage's exits settle. With `marks`, they then count as
 * decided. */
static double settle(const learning *self, uint32_t stage, trained_exits exits, bool marks) {
    const int16_t *scores = self->stage_scores + stage * self->samples->count;
    size_t reached = 0, settled = 0;
    for (size_t i = 0; i < self->samples->count; i++) {
        bool exits_here = scores[i] < exits.reject || scores[i] > exits.accept;
        reached += self->undecided[i];
        settled += self->undecided[i] && exits_here;
        self->undecided[i] &= !(marks && exits_here);
    }
    return reached ? (double)settled / (double)reached : 1;
}

static void choose_stages(const learning *self) {
    trained_model *model = self->model;
    for (size_t i = 0; i < self->samples->count; i++)
        self->undecided[i] =
            self->samples->present[i] && self->samples->pixels[i].label == TRAIN_UNLABELLED;
    for (uint32_t stage = 0; stage < STAGES; stage++) {
        trained_exits exits = {exit_from(self, stage, 1), exit_from(self, stage, -1)};
        double worthwhile = model->stage_count || stage_ends[stage] >= PATIENT_TREES
                                ? SETTLED_SHARE
                                : FIRST_SETTLED_SHARE;
        if (stage + 1 < STAGES && settle(self, stage, exits, false) < worthwhile)
            continue;
        settle(self, stage, exits, true);
        model->stages[model->stage_count++] =
            (trained_stage){model->tree_count, stage_ends[stage], exits};
        model->tree_count = stage_ends[stage];
    }
}

static trained_accuracy test_twin(const learning *self) {
    const train_samples *samples = self->samples;
    const int16_t *scores = train_booster_scores(self->boosters[1]);
    double tested[2] = {0}, right[2] = {0};
    for (size_t i = 0; i < samples->count; i++) {
        train_label label = samples->pixels[i].label;
        if (self->held_out[i]) {
            tested[label]++;
            right[label] += (scores[i] > 0) == (label == TRAIN_LIGHT);
        }
    }
    const double *drawn = samples->drawn;
    return (trained_accuracy){.pixels = (uint64_t)(tested[0] + tested[1]),
                              .all = (right[0] / drawn[0] + right[1] / drawn[1]) /
                                     (tested[0] / drawn[0] + tested[1] / drawn[1]),
                              .light = right[TRAIN_LIGHT] / tested[TRAIN_LIGHT],
                              .dark = right[TRAIN_DARK] / tested[TRAIN_DARK]};
}

static bool grow_stages(learning *self, pt_step *step) {
    size_t count = self->samples->count;
    for (; self->stage < STAGES; self->stage++) {
        pt_parallel_for(pt_queue_context(pt_step_queue(step)), self->boosters[1] ? 2 : 1,
                        grow_stage, self);
        memcpy(self->stage_scores + self->stage * count, train_booster_scores(self->boosters[0]),
               count * sizeof(int16_t));
        if (!pt_step_progress(step, (double)stage_ends[self->stage] / stage_ends[STAGES - 1]))
            return false;
    }
    return true;
}

bool train_learn(pt_step *step, const train_samples *samples, trained_model *model,
                 trained_accuracy *held_out) {
    learning self = {.samples = samples, .model = model};
    bool has_learnt = start(&self, pt_step_error(step)) && grow_stages(&self, step);
    if (has_learnt) {
        choose_stages(&self);
        *held_out = self.boosters[1] ? test_twin(&self) : (trained_accuracy){0};
        trained_model_prune(model);
    }
    train_booster_free(self.boosters[0]);
    train_booster_free(self.boosters[1]);
    pt_free(self.sorted);
    pt_free(self.stage_scores);
    pt_free(self.undecided);
    pt_free(self.held_out);
    return has_learnt;
}
