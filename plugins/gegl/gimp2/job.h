/* One operation at work on the selected part of a drawable. */
#ifndef PT_GIMP2_JOB_H
#define PT_GIMP2_JOB_H

#include <gegl.h>

typedef struct pt_job {
    gint32 drawable;
    gint32 aux; /* a drawable, or -1 */
    GeglRectangle bounds;
    GeglNode *graph;
    GeglNode *filter;
    GObject *settings; /* has the operation's properties */
    char *failure;     /* why the last rendering left the picture as it was */
    char *note;        /* what else it had to say */
    guint log_handler;
} pt_job;

/* False, with nothing to end, if no part of the drawable is selected. */
gboolean pt_job_begin(pt_job *job, const char *operation, gint32 drawable);

/* Whether the filter reads a second image, from its aux pad. */
gboolean pt_takes_reference(GeglNode *filter);

/* A drawable that does not exist disconnects the pad. */
void pt_job_set_aux(pt_job *job, gint32 aux);

/* Changes the drawable as one step of undo, or sets `failure`. */
gboolean pt_job_apply(pt_job *job);

void pt_job_end(pt_job *job);

/* Shows the settings with a live preview. True if the user accepts them. */
gboolean pt_job_ask(pt_job *job);

#endif
