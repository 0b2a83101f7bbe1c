#include "jobs/compare/colors.h"

#include <string.h>

#include "base/profile.h"
#include "io/metadata/color.h"
#include "io/reader.h"

static bool are_same_bytes(const pt_bytes *a, const pt_bytes *b) {
    return a->size == b->size && (!a->size || memcmp(a->data, b->data, a->size) == 0);
}

static pt_profile profile_of(const pt_metadata *metadata) {
    return (pt_profile){metadata->profile.data, metadata->profile.size};
}

/* Whether PNG's chunks say something that no profile does. */
static bool depends_on_chunks(const pt_metadata *metadata) {
    return pt_color_needs_png(metadata) ||
           (metadata->png_color_chunks.size && !metadata->profile.size);
}

static bool is_srgb(const pt_page *page) {
    return !page->metadata.profile.size && !page->metadata.png_color_chunks.size &&
           page->format.color != PT_CMYK;
}

static bool find_reason(pt_page *pages, char **reason, pt_error **error) {
    pt_metadata *a = &pages[COMPARE_EXPECTED].metadata, *b = &pages[COMPARE_ACTUAL].metadata;
    if (are_same_bytes(&a->profile, &b->profile) &&
        are_same_bytes(&a->png_color_chunks, &b->png_color_chunks))
        return true;
    if (!pt_color_drop_srgb(a, error) || !pt_color_drop_srgb(b, error))
        return false;
    bool alike = depends_on_chunks(a) || depends_on_chunks(b)
                     ? are_same_bytes(&a->png_color_chunks, &b->png_color_chunks) &&
                           depends_on_chunks(a) == depends_on_chunks(b)
                     : pt_profiles_look_alike(profile_of(a), profile_of(b));
    if (!alike)
        *reason = g_strconcat("the colour profiles display differently",
                              is_srgb(&pages[COMPARE_EXPECTED]) ? ": only the expected one is sRGB"
                              : is_srgb(&pages[COMPARE_ACTUAL]) ? ": only the actual one is sRGB"
                                                                : "",
                              NULL);
    return true;
}

bool compare_color_descriptions(pt_reader *const *readers, uint64_t page, char **reason,
                                pt_error **error) {
    pt_page pages[COMPARE_SIDES] = {0};
    bool ok = pt_reader_page(readers[0], page, &pages[0], error) &&
              pt_reader_page(readers[1], page, &pages[1], error) &&
              find_reason(pages, reason, error);
    for (int side = 0; side < COMPARE_SIDES; side++)
        pt_metadata_clear(&pages[side].metadata);
    return ok;
}
