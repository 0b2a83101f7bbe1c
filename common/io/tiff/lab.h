/* CIELab of 16 bits, which libtiff does not convert. */
#ifndef PT_IO_TIFF_LAB_H
#define PT_IO_TIFF_LAB_H

#include <pixtally/error.h>

/* Threads may share it. */
typedef struct pt_lab pt_lab;

/* For pixels of L, a, b and this many further samples, which are left alone. */
pt_lab *pt_lab_new(uint32_t extras, pt_error **error);
void pt_lab_free(pt_lab **lab);

/* In place. */
void pt_lab_to_srgb(const pt_lab *lab, uint16_t *pixels, size_t count);

#endif
