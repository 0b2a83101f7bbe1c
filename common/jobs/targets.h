/* Where a job's image and tables go. */
#ifndef PT_JOBS_TARGETS_H
#define PT_JOBS_TARGETS_H

#include "jobs/job.h"

/* Fills in the job's `targets` and `image`, once it has its inputs. */
bool pt_targets_choose(pt_job *job, pt_error **error);

/* The file for this input, which may be NULL for PT_ONE_FILE. The caller frees it with g_free. */
char *pt_target_path(const pt_job *job, const pt_target *target, const pt_named_input *input);

/* Where the pattern has {page}, that is the file of the first frame, and this of any. */
char *pt_target_page_path(const pt_job *job, const pt_target *target, const pt_named_input *input,
                          uint64_t frame);

/* Refuses work in place on a format that cannot be written. Its result would get another extension,
 * and the input would stay, with all that was to be dropped. */
bool pt_target_check_replaceable(const pt_job *job, const pt_named_input *input, pt_error **error);

/* Whether the file for this input is there already. */
bool pt_target_exists(const pt_job *job, const pt_target *target, const pt_named_input *input);

/* Creates the folders on the way to such a file. */
bool pt_target_make_room(const pt_target *target, const char *path, pt_error **error);

/* Opens the writer of an input's image, with the chain's encoding options. It takes its metadata
 * from `model`, unless that is NULL. */
pt_writer *pt_target_open_writer(const pt_job *job, const pt_named_input *input, uint64_t frame,
                                 pt_reader *model, pt_error **error);

/* `input` is NULL for a table of all inputs. */
bool pt_target_write_table(const pt_job *job, const pt_target *target, pt_rowset *rows,
                           const pt_named_input *input, pt_error **error);
bool pt_target_write_document(const pt_job *job, const pt_target *target, const void *bytes,
                              size_t size, const pt_named_input *input, pt_error **error);

#endif
