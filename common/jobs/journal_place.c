#include "jobs/journal_place.h"

#include <string.h>

#include "base/value.h"
#include "jobs/paths.h"
#include "jobs/targets.h"
#include "jobs/walk.h"

/* The resolved folder that a file really lies in. `known` has the answers so far, and owns them. */
static const char *real_folder(GHashTable *known, const char *path) {
    g_autofree char *target =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? pt_path_resolve(path) : NULL;
    g_autofree char *folder = g_path_get_dirname(target ? target : path);
    char *real = g_hash_table_lookup(known, folder);
    if (!real) {
        real = pt_path_resolve(folder);
        g_hash_table_insert(known, g_steal_pointer(&folder), real);
    }
    return real;
}

char *pt_journal_folder(const pt_job *job) {
    const pt_inputs *inputs = &job->inputs;
    if (!inputs->several || job->generates)
        return NULL;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) with_inputs = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->list->len; i++)
        g_hash_table_add(with_inputs, (void *)real_folder(known, pt_inputs_at(inputs, i)->path));
    const char *chosen = NULL;
    for (size_t t = 0; t < job->targets->len; t++) {
        const pt_target *target = pt_job_target(job, t);
        bool follows_input = g_str_has_prefix(target->pattern.text, "{dir}") &&
                             pt_setting_flag(job->settings, "recursive");
        for (size_t i = 0; target->pattern.kind != PT_ONE_FILE && i < inputs->list->len; i++) {
            g_autofree char *path = pt_target_path(job, target, pt_inputs_at(inputs, i));
            const char *folder = real_folder(known, path);
            const char *own =
                follows_input ? real_folder(known, pt_inputs_at(inputs, i)->path) : NULL;
            if (own && pt_path_is_within(folder, own))
                folder = own;
            /* The shallowest, since an earlier try may have added inputs below it. */
            if (g_hash_table_contains(with_inputs, folder) &&
                (!chosen || strlen(folder) < strlen(chosen)))
                chosen = folder;
        }
    }
    return g_strdup(chosen);
}

static void add_text(GChecksum *sum, const char *text) {
    text = text ? text : "";
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_value(GChecksum *sum, const char *key, const char *value) {
    if (!value)
        return;
    add_text(sum, key);
    add_text(sum, value);
}

char *pt_journal_name(const pt_job *job) {
    enum { DIGITS = 16 };
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t step = 0; step < pt_chain_length(job->given); step++) {
        add_text(sum, pt_job_filter(job, step)->name);
        for (const pt_param *const *param = pt_job_filter(job, step)->params; *param; param++)
            add_value(sum, (*param)->key,
                      pt_filter_text(pt_chain_filter(job->given, step), (*param)->key));
    }
    for (pt_chain_group group = PT_CHAIN_FORMAT; group <= PT_CHAIN_READING; group++)
        for (const pt_param *const *option = pt_chain_options(group); *option; option++)
            add_value(sum, (*option)->key, pt_chain_get(job->given, (*option)->key));
    add_value(sum, "shard", pt_setting(job->settings, "shard"));
    return g_strdup_printf(PT_OWN_FILE_PREFIX "%.*s", DIGITS, g_checksum_get_string(sum));
}
