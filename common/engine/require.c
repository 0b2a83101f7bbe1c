/* Filters that must find something in each file, such as redact. */
#include "engine/run.h"

#include "base/error.h"

/* The run keeps one for each file, by the input frame that the file starts at. */
typedef struct requirement {
    int64_t first_frame;
    bool met;
    pt_error *failure;
} requirement;

static void free_requirement(void *data) {
    pt_error_free(&((requirement *)data)->failure);
    g_free(data);
}

static int64_t first_frame_of(const pt_provenance *provenance) {
    return (int64_t)(provenance->origin - provenance->page);
}

void pt_step_require(pt_step *step, bool met, const char *format, ...) {
    pt_run_state *run = step->run;
    const pt_provenance *provenance = &step->source.provenance;
    if (run->queue->error)
        return;
    if (!run->requirements)
        run->requirements =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_requirement);
    requirement *known =
        g_hash_table_lookup(run->requirements, &(int64_t){first_frame_of(provenance)});
    if (!known) {
        known = g_new0(requirement, 1);
        known->first_frame = first_frame_of(provenance);
        g_hash_table_insert(run->requirements, &known->first_frame, known);
    }
    known->met |= met;
    if (known->met || known->failure)
        return;
    va_list values;
    va_start(values, format);
    pt_fail_with_list(&known->failure, PT_ERROR_DATA, format, values);
    va_end(values);
    pt_error_prefix(&known->failure, "%s: ", step->whole->descriptor->name);
    if (provenance->file)
        pt_error_name_file(&known->failure, provenance->file);
}

static gboolean is_unmet(void *key, void *known, void *user) {
    (void)key, (void)user;
    return !((const requirement *)known)->met;
}

static bool ends_file(const pt_source *source, uint64_t frame) {
    const pt_provenance *provenance = &source->provenance;
    const pt_stack_axis *outer = provenance->meaning.axes;
    if (provenance->meaning.axis_count && outer->letter == 'F')
        return (frame + 1) % (source->frames / outer->length) == 0;
    return provenance->page + 1 == provenance->pages;
}

void pt_run_check_requirements(pt_run_state *run, const pt_source *source, uint64_t frame) {
    if (!run->requirements)
        return;
    requirement *known = NULL;
    if (frame + 1 == source->frames)
        known = g_hash_table_find(run->requirements, is_unmet, NULL);
    else if (ends_file(source, frame))
        known =
            g_hash_table_lookup(run->requirements, &(int64_t){first_frame_of(&source->provenance)});
    if (known && !known->met)
        pt_error_copy(&run->queue->error, known->failure);
}

void pt_run_forget_requirements(pt_run_state *run) {
    g_clear_pointer(&run->requirements, g_hash_table_unref);
}
