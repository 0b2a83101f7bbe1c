#include "scans/page/clusters.h"

#include <pixtally/host.h>

#include "base/sizes.h"

scan_box scan_box_join(scan_box a, scan_box b) {
    return (scan_box){pt_min(a.left, b.left), pt_min(a.top, b.top), pt_max(a.right, b.right),
                      pt_max(a.bottom, b.bottom)};
}

bool scan_clusters_begin(scan_clusters *self, size_t width, size_t height, pt_error **error) {
    *self = (scan_clusters){width, height, pt_alloc_zeroed(width * height, sizeof(bool), error),
                            .cells = pt_alloc(width * height, sizeof(uint32_t), error)};
    return self->marked && self->cells;
}

static void take(scan_clusters *self, size_t cell) {
    if (self->marked[cell])
        self->cells[self->count++] = (uint32_t)cell;
    self->marked[cell] = false;
}

bool scan_clusters_next(scan_clusters *self) {
    self->count = 0;
    self->box = SCAN_NO_BOX;
    size_t width = self->width;
    while (!self->count && self->next < width * self->height)
        take(self, self->next++);
    for (size_t i = 0; width && i < self->count; i++) {
        size_t x = self->cells[i] % width, y = self->cells[i] / width;
        self->box = scan_box_join(self->box, (scan_box){x, y, x + 1, y + 1});
        for (size_t row = y - (y > 0); row < pt_min(y + 2, self->height); row++)
            for (size_t column = x - (x > 0); column < pt_min(x + 2, width); column++)
                take(self, row * width + column);
    }
    return self->count;
}

void scan_clusters_clear(scan_clusters *self) {
    pt_free(self->marked);
    pt_free(self->cells);
}
