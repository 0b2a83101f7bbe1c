/* Everything that a job reads, writes and deletes, checked as a whole before any work. Files are
 * told apart by what they are, whatever names and links lead to them. */
#ifndef PT_JOBS_FILE_LIST_H
#define PT_JOBS_FILE_LIST_H

#include <glib.h>
#include <pixtally/error.h>

typedef enum pt_file_use {
    PT_READS,
    PT_CONSULTS,   /* a sidecar, which the writer may remove when it is no longer true */
    PT_REPLACES,   /* with a new file under its name, so its other hard links are safe */
    PT_OVERWRITES, /* as a log does */
    PT_DELETES,
} pt_file_use;

typedef struct pt_file_list pt_file_list;

pt_file_list *pt_file_list_new(void);
void pt_file_list_free(pt_file_list *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pt_file_list, pt_file_list_free)

/* `path` is copied, and NULL adds nothing. `owner` is NULL, or the name of the input that the file
 * is for; it is compared by address and must outlive the list. With `is_own_image`, this is that
 * input or the image made of it, and only those two may be one file. */
void pt_file_list_add(pt_file_list *list, pt_file_use use, const char *path, const char *owner,
                      bool is_own_image);

/* Whether anything that exists already is to be written or deleted. */
bool pt_file_list_changes_a_file(const pt_file_list *list);

/* Refuses a file that would be written twice, or written or deleted though it is read. */
bool pt_file_list_check(pt_file_list *list, pt_error **error);

/* Whether replacing this file would change what the job reads. */
bool pt_file_list_reads(pt_file_list *list, const char *path);

/* Whether the job writes this file: for that input, or else for anything but that input. */
bool pt_file_list_writes_for(pt_file_list *list, const char *path, const char *owner);
bool pt_file_list_writes_for_other(pt_file_list *list, const char *path, const char *owner);

#endif
