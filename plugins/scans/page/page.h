/* What a thumbnail shows of a page: its paper, the marks on it, and whether it is a page at all. */
#ifndef PT_SCANS_PAGE_PAGE_H
#define PT_SCANS_PAGE_PAGE_H

#include "primitives/thumbnail/thumbnail.h"

/* Brings an A4 page to 75 cells an inch, whether it has 150, 300 or 600 pixels. */
#define SCAN_MOST_CELLS 1500000

/* Lengths are in cells. */
typedef struct scan_page {
    pt_plane luma;
    pt_plane background; /* the luma with its marks filled in */
    size_t radius;       /* of the closing that fills them */
    double stroke;       /* the marks' usual width */
    double ink;          /* how much darker than their background they usually are */
    double grain;        /* anything less deep is no mark */
    double paper;        /* the background's usual level */
} scan_page;

/* The shift of a page's thumbnail. Pure. */
uint32_t scan_page_shift(const pt_format *format);

/* Takes over `luma`, in which the marks are dark. A radius of 0 is chosen to suit them. Returns
 * false once there is an error; the caller clears the page either way. */
bool scan_page_measure(scan_page *page, pt_plane luma, uint32_t shift, size_t radius,
                       pt_error **error);

/* The usual depth of the marks, among depths that are mostly grain. Pure. */
double scan_usual_depth(pt_plane depths);

/* Whether it has no marks, or only the faintest. Pure. */
bool scan_page_is_blank(const scan_page *page);

/* The skewness of the fine detail: near -2 for dark writing, 2 for light, and 0 for a photograph.
 */
double scan_page_skewness(const scan_page *page, pt_error **error);
#define SCAN_WRITING_SKEWNESS 0.9

void scan_page_clear(scan_page *page);

#endif
