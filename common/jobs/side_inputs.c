#include "jobs/side_inputs.h"

#include <string.h>

#include "base/error.h"
#include "base/value.h"
#include "jobs/paths.h"

static bool names_file(const pt_param *param) {
    return param->type == PT_PARAM_IMAGE ||
           (param->type == PT_PARAM_TEXT && param->flags & PT_PARAM_PAIRED);
}

static bool check_side(const pt_job *job, const pt_side_input *side, pt_error **error) {
    if (side->pattern.has_page)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{%s}} cannot have a file for each page; give it one with as many pages",
                       side->param->key);
    if (side->pattern.kind == PT_ONE_FILE)
        return true;
    if (job->generates ||
        (job->together && job->inputs.several && side->param->type != PT_PARAM_IMAGE))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{%s}} must name one file here, as all inputs go into one run",
                       side->param->key);
    return pt_pattern_check(side->pattern, &job->inputs, error);
}

static size_t count_pipes(const pt_job *job) {
    size_t pipes = g_strcmp0(pt_setting(job->settings, "files-from"), "-") == 0;
    for (size_t i = 0; i < job->inputs.list->len; i++)
        pipes += pt_path_is_standard(pt_inputs_at(&job->inputs, i)->path);
    for (size_t i = 0; i < job->sides->len; i++)
        pipes += pt_path_is_standard(g_array_index(job->sides, pt_side_input, i).pattern.text);
    return pipes;
}

bool pt_side_inputs_list(pt_job *job, pt_error **error) {
    for (size_t step = 0; step < pt_chain_length(job->given); step++) {
        const pt_filter *filter = pt_chain_filter(job->given, step);
        for (const pt_param *const *param = pt_job_filter(job, step)->params; *param; param++) {
            const char *text = pt_filter_text(filter, (*param)->key);
            job->upright |=
                (*param)->flags & PT_PARAM_OVERLAYS && pt_filter_has(filter, (*param)->key);
            if (!text || !names_file(*param))
                continue;
            pt_side_input side = {step, *param, pt_pattern_of(text), NULL};
            if (!check_side(job, &side, error))
                return false;
            g_array_append_val(job->sides, side);
        }
    }
    return count_pipes(job) < 2 ||
           pt_fail(error, PT_ERROR_ARGUMENT, "standard input (-) can be read only once");
}

static pt_reader *open_image(const pt_job *job, const pt_side_input *side, const char *path,
                             pt_error **error) {
    return pt_open_side_image(job->context, side->param->key, path,
                              pt_chain_get(job->given, "page"), error);
}

bool pt_side_inputs_attach(pt_job *job, pt_error **error) {
    for (size_t i = 0; i < job->sides->len; i++) {
        pt_side_input *side = &g_array_index(job->sides, pt_side_input, i);
        if (side->pattern.kind != PT_ONE_FILE || side->param->type != PT_PARAM_IMAGE)
            continue;
        side->reader = open_image(job, side, side->pattern.text, error);
        if (!side->reader ||
            !pt_filter_set_input(pt_chain_filter(job->chain, side->step), side->param->key,
                                 pt_reader_input(side->reader), error))
            return false;
    }
    return true;
}

/* Leaves `*found` NULL if there is no file with any of the extensions. */
static bool find_among(const pt_side_input *side, const pt_named_input *input,
                       const char *const *extensions, bool capitals, char **found,
                       pt_error **error) {
    for (; *extensions; extensions++) {
        g_autofree char *extension =
            capitals ? g_ascii_strup(*extensions, -1) : g_strdup(*extensions);
        g_autofree char *path = pt_pattern_path(side->pattern, input, extension, 0);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (*found)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "both %s and %s could be its {{%s}}; remove one, or give a template "
                           "with the extension",
                           *found, path, side->param->key);
        *found = g_steal_pointer(&path);
    }
    return true;
}

char *pt_side_input_path(const pt_side_input *side, const pt_named_input *input, pt_error **error) {
    static const char *const images[] = {"png",  "tif",  "tiff", "npy", "jpg",
                                         "jpeg", "webp", "avif", NULL},
                             *const tables[] = {"csv", "json", NULL};
    bool is_image = side->param->type == PT_PARAM_IMAGE;
    g_autofree char *namesake = pt_pattern_path(
        side->pattern, input, is_image ? pt_path_extension(input->relative) : *tables, 0);
    if (!pt_pattern_takes_extension(side->pattern) || g_file_test(namesake, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&namesake);
    g_autofree char *found = NULL;
    bool is_clear = true;
    for (int capitals = 0; !found && capitals < 2; capitals++)
        is_clear = find_among(side, input, is_image ? images : tables, capitals, &found, error);
    if (found && is_clear)
        return g_steal_pointer(&found);
    if (!found)
        pt_fail(error, PT_ERROR_IO,
                "it has no {{%s}}: there is no %s, with this extension or another",
                side->param->key, namesake);
    pt_error_name_file(error, input->path);
    return NULL;
}

/* One image parameter's files for the inputs of a task. */
typedef struct paired_images {
    const pt_job *job;
    const pt_side_input *side;
    GPtrArray *paths;
    pt_sequence *sequence;
} paired_images;

static const char *name_paired(void *user, size_t file) {
    return ((const paired_images *)user)->paths->pdata[file];
}

static pt_reader *open_paired(void *user, size_t file, pt_error **error) {
    const paired_images *images = user;
    return open_image(images->job, images->side, name_paired(user, file), error);
}

static void free_paired(void *data) {
    paired_images *images = data;
    pt_sequence_close(images->sequence);
    g_ptr_array_unref(images->paths);
    g_free(images);
}

/* Pages that all inputs share go with the pages of each, unless there is one for each frame of all.
 */
static bool is_paired(const pt_side_input *side, const pt_sequence *sequence, size_t count) {
    if (side->pattern.kind != PT_ONE_FILE)
        return true;
    uint64_t pages = side->reader && count > 1 ? pt_reader_input(side->reader)->frames : 1;
    return pages > 1 && pages == pt_sequence_find(sequence, 0)->frames;
}

bool pt_pairing_open(pt_pairing *pairing, const pt_job *job, size_t first, size_t count,
                     const pt_sequence *sequence, pt_error **error) {
    for (size_t s = 0; s < job->sides->len; s++) {
        const pt_side_input *side = &g_array_index(job->sides, pt_side_input, s);
        if (!is_paired(side, sequence, count))
            continue;
        if (!pairing->chain)
            *pairing = (pt_pairing){pt_chain_copy(job->chain, error),
                                    g_ptr_array_new_with_free_func(free_paired)};
        if (!pairing->chain)
            return false;
        paired_images *images = g_new(paired_images, 1);
        *images = (paired_images){job, side, g_ptr_array_new_with_free_func(g_free), NULL};
        g_ptr_array_add(pairing->images, images);
        for (size_t i = 0; i < count; i++) {
            char *path = pt_side_input_path(side, pt_inputs_at(&job->inputs, first + i), error);
            if (!path)
                return false;
            g_ptr_array_add(images->paths, path);
        }
        pt_filter *filter = pt_chain_filter(pairing->chain, side->step);
        if (side->param->type != PT_PARAM_IMAGE) {
            if (!pt_filter_set(filter, side->param->key, name_paired(images, 0), error))
                return false;
            continue;
        }
        images->sequence =
            pt_sequence_open(&(pt_sequence_files){count, images, name_paired, open_paired,
                                                  count > 1 ? sequence : NULL},
                             error);
        if (!images->sequence || !pt_filter_set_input(filter, side->param->key,
                                                      pt_sequence_input(images->sequence), error))
            return false;
    }
    return true;
}

void pt_pairing_clear(pt_pairing *pairing) {
    pt_chain_free(&pairing->chain);
    g_clear_pointer(&pairing->images, g_ptr_array_unref);
}
