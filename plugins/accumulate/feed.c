#include "accumulate.h"

#include <stdio.h>

static const pt_scatter_shape *shape_of(const pt_step *step) {
    const pt_accumulate_settings *settings = pt_filter_prepared(pt_step_filter(step));
    return &settings->shape;
}

static bool lacks_header(const pt_point_feed *feed) {
    return feed->columns && strcmp(feed->names[0], "1") == 0;
}

bool pt_point_feed_open(pt_point_feed *feed, pt_step *step) {
    const pt_points *points = pt_filter_points(pt_step_filter(step), "points");
    pt_error **error = pt_step_error(step);
    *feed = (pt_point_feed){.step = step};
    if (!points)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "accumulate needs a file of points, or {{particles}} with {{term}}");
    feed->cursor = points->user;
    if (!points->open(points->user, &feed->names, &feed->columns, &feed->cursor, error))
        return false;
    feed->points = points;
    feed->targets = pt_alloc_zeroed(feed->columns, sizeof *feed->targets, error);
    return feed->targets != NULL;
}

void pt_point_feed_close(pt_point_feed *feed) {
    if (feed->points && feed->points->close)
        feed->points->close(feed->cursor);
    pt_free(feed->targets);
}

int pt_point_feed_find(const pt_point_feed *feed, const char *name) {
    static const char *const flat[] = {"x", "y", "weight"}, *const deep[] = {"x", "y", "z",
                                                                             "weight"};
    const char *const *names = feed->names;
    if (lacks_header(feed) && feed->columns <= 4)
        names = feed->columns == 4 || shape_of(feed->step)->axes == 3 ? deep : flat;
    for (uint32_t column = 0; column < feed->columns; column++)
        if (strcmp(names[column], name) == 0)
            return (int)column;
    return -1;
}

void pt_point_feed_lacks(const pt_point_feed *feed, const char *name, const char *remedy) {
    pt_error **error = pt_step_error(feed->step);
    const char *file = feed->points->name ? feed->points->name : "the points";
    if (lacks_header(feed)) {
        pt_fail(error, PT_ERROR_DATA,
                "%s: it has no header, and none of its %u columns is known to be %s; add a first "
                "line that names them",
                file, feed->columns, name);
        return;
    }
    char known[200] = "";
    for (uint32_t column = 0; column < feed->columns; column++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", column ? ", " : "",
                 feed->names[column]);
    pt_fail(error, PT_ERROR_DATA, "%s: it has no column named %s, only %s; %s", file, name, known,
            remedy);
}

size_t pt_point_feed_read(pt_point_feed *feed, size_t capacity) {
    size_t count = 0;
    bool ok =
        pt_step_continue(feed->step) && feed->points->read(feed->cursor, feed->targets, capacity,
                                                           &count, pt_step_error(feed->step));
    feed->count += count;
    return ok ? count : 0;
}
