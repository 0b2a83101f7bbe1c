/* The rows of one page of a file. */
#ifndef PT_JOBS_COMPARE_PAGE_H
#define PT_JOBS_COMPARE_PAGE_H

#include <pixtally/files.h>
#include <pixtally/store.h>

typedef struct compare_page {
    const pt_input *input; /* NULL unless it is open */
    uint64_t index;
    pt_frame frame;
    void *cursor;
    uint64_t next_row;
    pt_store *held;
} compare_page;

bool compare_page_open(compare_page *page, const pt_input *input, uint64_t index, pt_error **error);
void compare_page_close(compare_page *page);

/* Decodes the page once, for one that is to be read several times. */
bool compare_page_hold(compare_page *page, pt_context *context, pt_error **error);

/* Packed rows, from top to bottom. Starting at the top again reopens a page that is not held. */
bool compare_page_read(compare_page *page, uint64_t top, uint64_t rows, uint8_t *pixels,
                       pt_error **error);

#endif
