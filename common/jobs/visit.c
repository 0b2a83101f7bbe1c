/* Opening each input of a job for the caller. */
#include "base/os.h"
#include "base/value.h"
#include "jobs/inputs.h"

typedef struct tour {
    pt_context *context;
    const char *const *settings;
    pt_input_visitor visit;
    void *user;
    pt_inputs inputs;
} tour;

static bool visit_one(const tour *self, size_t index, pt_error **error) {
    const pt_named_input *input = pt_inputs_at(&self->inputs, index);
    pt_reader *reader = pt_input_check_format(input, error)
                            ? pt_open_image(self->context, input->path, self->settings, error)
                            : NULL;
    bool done = reader && self->visit(self->user, input->path, reader, error);
    pt_reader_close(&reader);
    return done;
}

static bool visit_many(const tour *self, pt_error **error) {
    pt_reporter *reporter = self->inputs.reporter;
    double start = pt_os_seconds();
    size_t failed = 0;
    pt_progress_begin(reporter, self->inputs.list->len);
    for (size_t i = 0; i < self->inputs.list->len; i++) {
        if (reporter->cancelled)
            return pt_fail(error, PT_ERROR_CANCELLED, "cancelled");
        pt_error *cause = NULL;
        if (!visit_one(self, i, &cause)) {
            pt_report(reporter, PT_REPORT_FAILURE, "%s", pt_error_message(cause));
            failed++;
        }
        pt_error_free(&cause);
        pt_progress_file_ended(reporter, false);
    }
    return pt_inputs_summarize(&self->inputs, failed, 0, pt_os_seconds() - start, error);
}

bool pt_visit_inputs(pt_context *context, const char *const *inputs, const char *const *settings,
                     pt_input_visitor visit, void *user, const pt_job_observer *observer,
                     pt_error **error) {
    const pt_param *const *lists[] = {pt_job_options(PT_JOB_INPUTS),
                                      pt_chain_options(PT_CHAIN_READING), NULL};
    pt_reporter reporter;
    pt_reporter_init(&reporter, observer);
    tour self = {context, settings, visit, .user = user};
    pt_inputs_init(&self.inputs, &reporter);
    bool done = pt_settings_check(settings, lists, error) &&
                pt_inputs_gather(&self.inputs, inputs, settings, NULL, error) &&
                (self.inputs.list->len ||
                 pt_fail(error, PT_ERROR_ARGUMENT, "this needs an input: a file or a folder")) &&
                pt_inputs_shard(&self.inputs, pt_setting(settings, "shard"), error) &&
                (self.inputs.several ? visit_many(&self, error)
                                     : !self.inputs.list->len || visit_one(&self, 0, error));
    pt_inputs_free(&self.inputs);
    pt_reporter_destroy(&reporter);
    return done;
}
