/* Microscopy stacks: the descriptions of ImageJ, OME-TIFF and tifffile. */
#include <glib.h>
#include <string.h>

#include "io/metadata/change.h"

static char *description(const pt_fields *fields) {
    return pt_fields_get(fields, TIFFTAG_IMAGEDESCRIPTION, PT_FIELD_ASCII, NULL);
}

static bool is_imagej(const char *text) {
    return text && g_str_has_prefix(text, "ImageJ=");
}

static bool gives_shape(const char *text) {
    return text && (strstr(text, "<OME") || g_str_has_prefix(text, "{\"shape\":"));
}

void pt_stack_remove(pt_fields *fields) {
    if (is_imagej(description(fields)) || gives_shape(description(fields)))
        pt_fields_remove(fields, TIFFTAG_IMAGEDESCRIPTION);
}

uint64_t pt_imagej_pages(const pt_fields *fields) {
    static const char key[] = "\nimages=";
    const char *text = description(fields), *line = is_imagej(text) ? strstr(text, key) : NULL;
    return line ? g_ascii_strtoull(line + sizeof key - 1, NULL, 10) : 0;
}

bool pt_imagej_inherit(pt_fields *fields, const pt_fields *first_page, pt_error **error) {
    return description(fields) || !is_imagej(description(first_page)) ||
           pt_fields_set_text(fields, TIFFTAG_IMAGEDESCRIPTION, description(first_page), error);
}

static void remove_lines(pt_fields *fields, const char *const *keys) {
    char *text = description(fields), *kept = text;
    for (const char *line = text, *end; *line; line = end) {
        end = line + strcspn(line, "\n");
        end += *end == '\n';
        const char *const *key = keys;
        while (*key && !(g_str_has_prefix(line, *key) && line[strlen(*key)] == '='))
            key++;
        if (!*key) {
            memmove(kept, line, (size_t)(end - line));
            kept += end - line;
        }
    }
    *kept = '\0';
    pt_fields_find(fields, TIFFTAG_IMAGEDESCRIPTION)->count = (size_t)(kept - text) + 1;
}

/* ImageJ's own block follows the file's byte order, and we write the host's. It starts with a table
 * of kinds and their numbers of parts; a second field has each part's size. */
static bool swap_imagej_block(pt_fields *fields) {
    size_t parts, bytes;
    const uint32_t *sizes = pt_fields_get(fields, PT_TAG_IMAGEJ_COUNTS, PT_FIELD_LONG, &parts);
    uint8_t *block = pt_fields_get(fields, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, &bytes);
    if (!parts || !block || sizes[0] > bytes)
        return false;
    pt_swap_bytes(block, sizes[0] / 4, 4);
    size_t at = sizes[0], part = 1;
    for (size_t row = 4; row + 8 <= sizes[0]; row += 8) {
        char kind[5] = "";
        pt_put((uint8_t *)kind, 4, true, pt_load(block + row, 4, PT_HOST_IS_BIG));
        size_t item = strcmp(kind, "rang") == 0 ? 8 : strstr("info labl prop", kind) ? 2 : 1;
        for (uint64_t left = pt_load(block + row + 4, 4, PT_HOST_IS_BIG); left; left--) {
            if (part == parts || sizes[part] > bytes - at)
                return false;
            pt_swap_bytes(block + at, sizes[part] / item, item);
            at += sizes[part++];
        }
    }
    return true;
}

void pt_stack_correct(pt_metadata *metadata, const pt_change *change) {
    pt_fields *fields = &metadata->fields;
    const char *text = description(fields);
    bool moved = change->shrink > 1 || change->resized, rescaled = change->values || change->type;
    bool reshaped = moved || change->pages || change->channels;
    if (is_imagej(text)) {
        if (change->pages)
            remove_lines(fields,
                         (const char *const[]){"images", "channels", "slices", "frames",
                                               "hyperstack", "mode", "loop", "finterval", NULL});
        if (rescaled)
            remove_lines(fields, (const char *const[]){"min", "max", "cf", "c0", "c1", "c2", "c3",
                                                       "c4", "vunit", "zeroclip", NULL});
        if (moved)
            remove_lines(fields, (const char *const[]){"xorigin", "yorigin", NULL});
    } else if ((reshaped || change->type) && gives_shape(text)) {
        pt_fields_remove(fields, TIFFTAG_IMAGEDESCRIPTION);
    }
    /* The block holds display ranges, regions and a label for each page. */
    if (reshaped || rescaled || change->private ||
        (metadata->big_endian != PT_HOST_IS_BIG && !swap_imagej_block(fields))) {
        pt_fields_remove(fields, PT_TAG_IMAGEJ_COUNTS);
        pt_fields_remove(fields, PT_TAG_IMAGEJ_DATA);
    }
}
