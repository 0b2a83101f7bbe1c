/* The file has a line of JSON for each event, which names a file by a digest of its resolved path:
 *
 *   makes      the file is an output, and was no input
 *   rows       a part of a table, for the next "replacing" of this file in the same try
 *   replacing  the file, with this stamp, is about to be replaced
 *   replaced   it was, and now has this stamp
 *   try        another try begins */
#include "jobs/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "jobs/journal_place.h"
#include "jobs/paths.h"
#include "jobs/table/packed.h"
#include "jobs/targets.h"

typedef struct record {
    bool is_made;
    char *before, *after; /* stamps */
    GArray *rows;         /* the offsets of its lines of rows */
} record;

typedef struct pt_journal {
    char *name, *path;
    FILE *file;
    bool resumes, has_replaced;
    pthread_mutex_t lock;
    GHashTable *records; /* by key */
} pt_journal;

static char *key_of(const char *path) {
    enum { DIGITS = 24 };
    g_autofree char *real = pt_path_resolve(path);
    char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
    key[DIGITS] = '\0';
    return key;
}

/* With kept times, an input and its result may differ in their bytes alone. */
static char *digest_if_needed(const pt_job *job, const char *path) {
    bool keeps_time = false;
    const char *setting = pt_chain_get(job->given, "keep-time");
    FILE *file =
        setting && pt_parse_bool(setting, &keeps_time) && keeps_time ? fopen(path, "re") : NULL;
    if (!file)
        return g_strdup("");
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    guchar part[1 << 15];
    for (size_t got; (got = fread(part, 1, sizeof part, file)) > 0;)
        g_checksum_update(sum, part, (gssize)got);
    fclose(file);
    return g_strconcat(g_checksum_get_string(sum), " ", NULL);
}

/* The inode comes last, since not every file system keeps it from one mount to the next. */
static char *stamp_of(const pt_job *job, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    g_autofree char *digest = digest_if_needed(job, path);
    return g_strdup_printf("%jd %jd.%09ld %s#%ju", (intmax_t)status.st_size,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, digest,
                           (uintmax_t)status.st_ino);
}

static void free_record(void *data) {
    record *entry = data;
    g_free(entry->before);
    g_free(entry->after);
    g_array_unref(entry->rows);
    g_free(entry);
}

static record *record_for(GHashTable *records, const char *key) {
    record *entry = g_hash_table_lookup(records, key);
    if (!entry) {
        entry = g_new0(record, 1);
        entry->rows = g_array_new(false, false, sizeof(off_t));
        g_hash_table_insert(records, g_strdup(key), entry);
    }
    return entry;
}

static GHashTable *new_records(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_record);
}

static void note_stamp(pt_journal *journal, const char *event, const char *key, const char *stamp) {
    record *entry = record_for(journal->records, key);
    bool is_before = strcmp(event, "replacing") == 0;
    g_free(entry->after);
    entry->after = is_before ? NULL : g_strdup(stamp);
    if (is_before) {
        g_free(entry->before);
        entry->before = g_strdup(stamp);
    }
    journal->has_replaced = true;
}

/* `pending` holds rows until their file is replaced. A line that a kill cut short says nothing. */
static void replay(pt_journal *journal, GHashTable *pending, const char *line, off_t offset) {
    json_auto_t *entry = json_loads(line, 0, NULL);
    const char *event, *key = "", *stamp = "";
    if (json_unpack(entry, "{ss s?s s?s}", "event", &event, "file", &key, "stamp", &stamp) != 0)
        return;
    if (strcmp(event, "try") == 0)
        g_hash_table_remove_all(pending);
    else if (strcmp(event, "makes") == 0)
        record_for(journal->records, key)->is_made = true;
    else if (strcmp(event, "rows") == 0)
        g_array_append_val(record_for(pending, key)->rows, offset);
    else
        note_stamp(journal, event, key, stamp);
    if (strcmp(event, "replacing") == 0) {
        record *kept = record_for(journal->records, key);
        g_array_unref(kept->rows);
        kept->rows = g_array_ref(record_for(pending, key)->rows);
    }
}

static bool open_file(pt_journal *journal, int flags, pt_error **error) {
    int descriptor = open(journal->path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    if (descriptor < 0)
        return (!flags && errno == ENOENT) || pt_fail_on_path(journal->path, "open", error);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        journal->file = fdopen(descriptor, "a+");
    if (journal->file)
        return true;
    close(descriptor);
    return pt_fail(error, PT_ERROR_IO, "%s: the same job is at work on this folder already",
                   journal->path);
}

static bool is_no_result(void *journal, const pt_named_input *input) {
    g_autofree char *key = key_of(input->path);
    const record *entry = g_hash_table_lookup(((pt_journal *)journal)->records, key);
    return !entry || !entry->is_made;
}

static bool read_file(pt_journal *journal, pt_error **error) {
    g_autoptr(GHashTable) pending = new_records();
    char *line = NULL;
    size_t capacity = 0;
    rewind(journal->file);
    for (off_t offset = 0; getline(&line, &capacity, journal->file) > 0;
         offset = ftello(journal->file))
        replay(journal, pending, line, offset);
    free(line);
    journal->resumes = true;
    return feof(journal->file) || pt_fail_on_path(journal->path, "read", error);
}

bool pt_journal_find(pt_job *job, pt_error **error) {
    g_autofree char *folder = pt_journal_folder(job);
    if (!folder)
        return true;
    pt_journal *journal = job->journal = g_new0(pt_journal, 1);
    pthread_mutex_init(&journal->lock, NULL);
    journal->records = new_records();
    journal->name = pt_journal_name(job);
    journal->path = g_strdup_printf("%s/%s.journal", folder, journal->name);
    if (!open_file(journal, 0, error) || (journal->file && !read_file(journal, error)))
        return false;
    if (journal->resumes)
        pt_inputs_keep(&job->inputs, is_no_result, journal);
    return true;
}

/* Takes over `entry`. Each line starts with its line end, which parts it from one that was cut
 * short. */
static bool append(pt_journal *journal, json_t *entry, bool durably, pt_error **error) {
    g_autoptr(GString) line = g_string_new("\n");
    pt_append_json(line, entry);
    int descriptor = fileno(journal->file);
    errno = ENOSPC; /* a short write sets none */
    pthread_mutex_lock(&journal->lock);
    bool written = write(descriptor, line->str, line->len) == (ssize_t)line->len;
    pthread_mutex_unlock(&journal->lock);
    return (written && (!durably || fdatasync(descriptor) == 0)) ||
           pt_fail_on_path(journal->path, "write", error);
}

static bool flush_folder_of(const char *path, pt_error **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    return pt_path_flush(folder, error);
}

bool pt_journal_note_result(const pt_job *job, const char *path, pt_error **error) {
    g_autofree char *key = job->journal ? key_of(path) : NULL;
    return !key ||
           append(job->journal, json_pack("{ss ss}", "event", "makes", "file", key), false, error);
}

static bool note_outputs(const pt_job *job, const pt_named_input *input, pt_error **error) {
    for (size_t t = 0; t < job->targets->len && !input->is_foreign; t++) {
        const pt_target *target = pt_job_target(job, t);
        if (target->pattern.kind == PT_ONE_FILE || (!target->table && input->in_place))
            continue;
        g_autofree char *path = pt_target_path(job, target, input);
        if (!pt_journal_note_result(job, path, error))
            return false;
    }
    return true;
}

bool pt_journal_start(pt_job *job, pt_error **error) {
    pt_journal *journal = job->journal;
    if (!journal)
        return true;
    if (!journal->file && !open_file(journal, O_CREAT | O_EXCL, error))
        return false;
    for (size_t i = 0; i < job->inputs.list->len; i++)
        if (!note_outputs(job, pt_inputs_at(&job->inputs, i), error))
            return false;
    return append(journal, json_pack("{ss}", "event", "try"), false, error) &&
           flush_folder_of(journal->path, error);
}

bool pt_journal_resumes(const pt_job *job) {
    return job->journal && job->journal->resumes;
}

static bool is_journalled(const pt_job *job, const pt_named_input *input) {
    return job->journal && input && input->in_place;
}

bool pt_journal_has_replaced(const pt_job *job, const pt_named_input *input) {
    if (!is_journalled(job, input))
        return false;
    g_autofree char *key = key_of(input->path), *now = stamp_of(job, input->path);
    pthread_mutex_lock(&job->journal->lock);
    const record *entry = g_hash_table_lookup(job->journal->records, key);
    /* A file that someone has changed since is a new input. */
    bool replaced = entry && entry->before && strcmp(now, entry->before) != 0 &&
                    (!entry->after || strncmp(now, entry->after, strcspn(now, "#")) == 0);
    pthread_mutex_unlock(&job->journal->lock);
    return replaced;
}

static char *backup_path(const pt_job *job, const pt_named_input *input) {
    g_autofree char *real = pt_path_resolve(input->path), *folder = g_path_get_dirname(real),
                    *key = key_of(real);
    return g_strdup_printf("%s/%s-%s", folder, job->journal->name, key);
}

char *pt_journal_original(const pt_job *job, const pt_named_input *input) {
    return job->together && pt_journal_has_replaced(job, input) ? backup_path(job, input)
                                                                : g_strdup(input->path);
}

bool pt_journal_add_rows(const pt_job *job, size_t target, const pt_table_origin *origin,
                         const pt_table *part, pt_error **error) {
    const pt_named_input *input = job->together ? NULL : pt_inputs_at(&job->inputs, origin->input);
    if (!is_journalled(job, input))
        return true;
    g_autofree char *key = key_of(input->path);
    json_t *columns = pt_table_to_json(part, error);
    return columns &&
           append(job->journal,
                  json_pack("{ss ss sI sI sb so}", "event", "rows", "file", key, "target",
                            (json_int_t)target, "page", (json_int_t)origin->page, "paged",
                            origin->paged, "columns", columns),
                  false, error);
}

static bool restore_line(const pt_job *job, size_t input, off_t offset, pt_error **error) {
    pt_journal *journal = job->journal;
    pthread_mutex_lock(&journal->lock);
    json_auto_t *entry = fseeko(journal->file, offset, SEEK_SET) == 0
                             ? json_loadf(journal->file, JSON_DISABLE_EOF_CHECK, NULL)
                             : NULL;
    pthread_mutex_unlock(&journal->lock);
    json_int_t target, page;
    int paged;
    json_t *columns;
    if (json_unpack(entry, "{sI sI sb so}", "target", &target, "page", &page, "paged", &paged,
                    "columns", &columns) != 0)
        return pt_fail(error, PT_ERROR_DATA, "%s: the journal is damaged", journal->path);
    pt_rowset *rows =
        (uint64_t)target < job->targets->len ? pt_job_target(job, (size_t)target)->rows : NULL;
    pt_table_origin origin = {input, pt_inputs_at(&job->inputs, input)->path, (uint64_t)page,
                              paged};
    return !rows || pt_rowset_add_json(rows, &origin, columns, error) ||
           pt_error_prefix(error, "%s: ", journal->path);
}

bool pt_journal_restore_rows(const pt_job *job, size_t input, pt_error **error) {
    g_autofree char *key = key_of(pt_inputs_at(&job->inputs, input)->path);
    pthread_mutex_lock(&job->journal->lock);
    const GArray *offsets = record_for(job->journal->records, key)->rows;
    pthread_mutex_unlock(&job->journal->lock);
    for (size_t i = 0; i < offsets->len; i++)
        if (!restore_line(job, input, g_array_index(offsets, off_t, i), error))
            return false;
    return true;
}

static bool add_stamp(const pt_job *job, const char *event, const pt_named_input *input,
                      bool durably, pt_error **error) {
    pt_journal *journal = job->journal;
    g_autofree char *key = key_of(input->path), *stamp = stamp_of(job, input->path);
    pthread_mutex_lock(&journal->lock);
    note_stamp(journal, event, key, stamp);
    pthread_mutex_unlock(&journal->lock);
    return append(journal, json_pack("{ss ss ss}", "event", event, "file", key, "stamp", stamp),
                  durably, error);
}

static bool keep_original(const pt_job *job, const pt_named_input *input, pt_error **error) {
    g_autofree char *backup = backup_path(job, input);
    unlink(backup);
    /* Memory cards have no hard links. */
    return (linkat(AT_FDCWD, input->path, AT_FDCWD, backup, AT_SYMLINK_FOLLOW) == 0 ||
            (pt_copy_whole_file(input->path, backup, error) && pt_path_flush(backup, error))) &&
           flush_folder_of(backup, error);
}

bool pt_journal_before_replacing(const pt_job *job, const pt_named_input *input, pt_error **error) {
    return !is_journalled(job, input) || ((!job->together || keep_original(job, input, error)) &&
                                          add_stamp(job, "replacing", input, true, error));
}

bool pt_journal_after_replacing(const pt_job *job, const pt_named_input *input, pt_error **error) {
    return !is_journalled(job, input) || add_stamp(job, "replaced", input, false, error);
}

static void remove_files(const pt_job *job) {
    for (size_t i = 0; job->together && i < job->inputs.list->len; i++) {
        const pt_named_input *input = pt_inputs_at(&job->inputs, i);
        g_autofree char *backup = input->in_place ? backup_path(job, input) : NULL;
        if (backup)
            unlink(backup);
    }
    unlink(job->journal->path);
}

void pt_journal_close(pt_job *job, bool finished) {
    pt_journal *journal = job->journal;
    if (!journal)
        return;
    bool is_needed =
        !finished && (journal->has_replaced || journal->resumes || job->reporter.cancelled);
    if (journal->file && !is_needed)
        remove_files(job);
    else if (journal->has_replaced)
        pt_report(&job->reporter, PT_REPORT_NOTE,
                  "repeat the job to finish it: %s records which files are done", journal->path);
    if (journal->file)
        fclose(journal->file);
    pthread_mutex_destroy(&journal->lock);
    g_hash_table_unref(journal->records);
    g_free(journal->name);
    g_free(journal->path);
    g_clear_pointer(&job->journal, g_free);
}
