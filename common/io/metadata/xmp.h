/* Editing XMP in place. Whatever an edit does not touch keeps its bytes. */
#ifndef PT_IO_XMP_H
#define PT_IO_XMP_H

#include "io/bytes.h"

/* Properties are named by their customary prefix, whichever the packet itself uses. */
typedef struct pt_xmp_edit {
    /* Ends with NULL. "hdrgm:*" stands for all that start so, and "*gps" for all whose own name
     * has that word, in any letter case. */
    const char *const *remove;
    /* NULL, or named likewise: all other properties go, and so does a packet without these. */
    const char *const *keep_only;
    bool remove_pictures; /* any value that is a JPEG or PNG in base 64 */
    bool make_upright;    /* tiff:Orientation becomes 1 */
} pt_xmp_edit;

/* A packet that is not well-formed is dropped if it mentions anything that had to change. */
void pt_xmp_apply(pt_bytes *xmp, const pt_xmp_edit *edit);

/* Whether a picture in base 64 starts this value, or any value in this part of a packet. */
bool pt_is_base64_picture(const char *value, size_t bytes);
bool pt_xmp_has_picture(const uint8_t *text, size_t bytes);

/* Whether the text has this word, in any letter case. */
bool pt_mentions(const void *text, size_t bytes, const char *word);

/* Appends the first text of a property, if it has one. */
void pt_xmp_read(const pt_bytes *xmp, const char *property, pt_bytes *text);

#endif
