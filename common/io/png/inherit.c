/* The chunks that are no part of pt_metadata stay in a PNG that replaces its own source. */
#include <glib.h>
#include <string.h>

#include "io/derive.h"
#include "io/metadata/change.h"
#include "io/metadata/previews.h"
#include "io/png/chunks.h"

/* These are written anew, or tell how the old pixels were stored. */
#define NEVER_COPIED                                                                               \
    "tEXt zTXt iTXt iCCP eXIf pHYs tRNS hIST iDOT acTL fcTL IEND " PT_PNG_COLOR_CHUNKS

typedef enum verdict { DROP, KEEP, REFUSE } verdict;

static bool holds_picture(const pt_bytes *chunk) {
    return pt_find_jpeg(chunk->data, chunk->size) < chunk->size ||
           memmem(chunk->data, chunk->size, PT_PNG_SIGNATURE, PT_PNG_SIGNATURE_BYTES);
}

/* A fourth letter in lower case says that a chunk does not depend on the pixels. */
static verdict judge(const char *name, const pt_bytes *chunk, const pt_change *change,
                     bool same_layout, unsigned drops) {
    if (strstr(NEVER_COPIED, name) || !pt_chunk_crc_fits(chunk, name) ||
        (change->pixels && holds_picture(chunk)))
        return DROP;
    if (strcmp(name, "bKGD") == 0)
        return same_layout ? KEEP : DROP;
    if (strcmp(name, "sBIT") == 0)
        return same_layout && !change->pixels ? KEEP : DROP;
    if (strstr("sCAL oFFs vpAg caNv orNT", name))
        return change->moved ? DROP : KEEP;
    if (strcmp(name, "pCAL") == 0)
        return same_layout && !change->values ? KEEP : DROP;
    if (strstr("tIME sPLT", name))
        return KEEP;
    if (drops & PT_DROP_OPAQUE)
        return DROP;
    return g_ascii_islower(name[3]) || !change->pixels ? KEEP : REFUSE;
}

static bool copy_chunk(pt_bytes *to, const pt_bytes *chunk, const pt_change *change,
                       bool same_layout, unsigned drops, pt_error **error) {
    char name[5] = "";
    memcpy(name, chunk->data + 4, 4);
    verdict outcome = judge(name, chunk, change, same_layout, drops);
    if (outcome == REFUSE)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it is the input, whose chunk %s would be lost; write to another name, or "
                       "give {{strip}}",
                       name);
    return outcome == DROP || pt_bytes_append(to, chunk->data, chunk->size, error);
}

bool pt_png_inherit_chunks(pt_bytes *to, const pt_encoding *encoding, bool after_palette,
                           pt_error **error) {
    /* The header's depth and colour type. */
    enum { LAYOUT_AT = PT_PNG_SIGNATURE_BYTES + PT_CHUNK_HEAD + 8 };
    uint8_t old_layout[2];
    if (!encoding->replaces_source || encoding->source_codec != &pt_png_codec || encoding->bare)
        return true;
    const pt_contents *source = encoding->source;
    pt_change change = *encoding->change;
    change.moved |= encoding->source_page->adapted;
    change.pixels = !encoding->unchanged;
    bool done = pt_infile_read(source->source, LAYOUT_AT, old_layout, sizeof old_layout, error);
    bool same_layout = done && memcmp(to->data + LAYOUT_AT, old_layout, sizeof old_layout) == 0;
    const pt_palette *palette = encoding->packing ? &encoding->packing->palette : NULL;
    bool has_palette = palette && palette->count;
    if (has_palette)
        same_layout &= memcmp(palette, &encoding->source_page->expanded, sizeof *palette) == 0;
    pt_bytes chunk = {0};
    for (size_t i = 0; done && i < pt_png_chunk_count(source); i++)
        done = pt_chunk_read(source, i, &chunk, error) &&
               ((has_palette && memcmp(chunk.data + 4, "bKGD", 4) == 0) != after_palette ||
                copy_chunk(to, &chunk, &change, same_layout, encoding->drops, error));
    pt_bytes_clear(&chunk);
    return done;
}
