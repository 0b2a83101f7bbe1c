/* Any bytes as a point file. What is read must be finite, and the same for any batch size. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pixtally/points.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { WANTED = 2, CAPACITY = 64, MAX_COLUMNS = 4096 };

/* A hash of the values; 0 if the file is refused. */
static uint64_t read_all(const pt_points *points, size_t capacity) {
    static double values[WANTED][CAPACITY], *targets[MAX_COLUMNS] = {values[0], values[1]};
    const char *const *names;
    uint32_t columns;
    void *cursor;
    if (!points->open(points->user, &names, &columns, &cursor, NULL))
        return 0;
    uint64_t hash = 1;
    for (size_t count = 1; count && hash;) {
        if (!points->read(cursor, targets, capacity, &count, NULL))
            hash = 0;
        for (size_t i = 0; hash && i < count; i++) {
            for (uint32_t column = 0; column < WANTED && column < columns; column++) {
                uint64_t bits;
                memcpy(&bits, &values[column][i], sizeof bits);
                if (!isfinite(values[column][i]))
                    abort();
                hash = (hash * 0x9e3779b97f4a7c15U + bits) | 1;
            }
        }
    }
    points->close(cursor);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("points", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    pt_context *context = pt_context_new(NULL);
    pt_point_reader *reader =
        context ? pt_point_reader_open(context, (const char *[]){path}, 1, NULL) : NULL;
    if (!reader || read_all(pt_point_reader_points(reader), CAPACITY) !=
                       read_all(pt_point_reader_points(reader), 1))
        abort();
    pt_point_reader_close(&reader);
    pt_context_free(&context);
    close(file);
    return 0;
}
