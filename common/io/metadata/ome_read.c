/* Finds out from OME's XML which plane each page of this file is, and then which axes they form.
 * The order of the pages need not be the one that the XML names. */
#include <glib.h>
#include <string.h>

#include "base/meaning.h"
#include "io/metadata/stack.h"
#include "io/metadata/units.h"
#include "io/metadata/xml.h"

#define UNCLAIMED UINT32_MAX

static const char letters[] = "QTZC"; /* of a plane's coordinates */

typedef struct image {
    uint32_t index;
    uint64_t sizes[PT_PLANE_COORDINATES], planes;
    size_t order[3]; /* coordinates, the fastest first */
} image;

static uint64_t get_count(const pt_xml_element *element, const char *key) {
    return g_ascii_strtoull(pt_xml_get(element, key), NULL, 10);
}

static bool read_image(image *to, const pt_xml_element *pixels, uint32_t samples) {
    const char *order = pt_xml_get(pixels, "DimensionOrder");
    const pt_xml_element *channel = pt_xml_child(pixels, NULL, "Channel");
    if (strlen(order) != 5 || !strchr(order + 2, 'T') || !strchr(order + 2, 'Z') ||
        !strchr(order + 2, 'C'))
        return false;
    if (channel && get_count(channel, "SamplesPerPixel"))
        samples = (uint32_t)pt_min(get_count(channel, "SamplesPerPixel"), UINT32_MAX);
    to->sizes[PT_PLANE_T] = get_count(pixels, "SizeT");
    to->sizes[PT_PLANE_Z] = get_count(pixels, "SizeZ");
    to->sizes[PT_PLANE_C] = pt_max(get_count(pixels, "SizeC") / pt_max(samples, 1), 1);
    to->planes = 1;
    for (size_t i = 0; i < 3; i++) {
        to->order[i] = (size_t)(strchr(letters, order[2 + i]) - letters);
        to->planes = pt_times(to->planes, to->sizes[to->order[i]]);
    }
    return to->planes && to->planes < UINT32_MAX;
}

/* Notes the planes that one TiffData element puts into this file. */
static void claim_pages(pt_stack *stack, uint64_t pages, const image *of,
                        const pt_xml_element *data, uint64_t *claimed) {
    static const char *const keys[] = {NULL, "FirstT", "FirstZ", "FirstC"};
    uint64_t first = 0, page = pt_min(get_count(data, "IFD"), UINT32_MAX);
    for (size_t i = 3; i--;)
        first =
            pt_plus(pt_times(first, of->sizes[of->order[i]]), get_count(data, keys[of->order[i]]));
    uint64_t count = pt_max(get_count(data, "PlaneCount"), get_count(data, "NumPlanes"));
    if (!count && !*pt_xml_get(data, "PlaneCount"))
        count = *pt_xml_get(data, "IFD") ? 1 : of->planes;
    count = pt_min(count, of->planes - pt_min(first, of->planes));
    if (count)
        stack->declared = pt_max(stack->declared, page + count);
    for (uint64_t i = 0; i < count && page + i < pages && *claimed < 2 * pages; i++, ++*claimed) {
        pt_plane *plane = (pt_plane *)stack->planes.data + page + i;
        plane->at[PT_PLANE_IMAGE] = of->index;
        for (uint64_t axis = 0, rest = first + i; axis < 3; rest /= of->sizes[of->order[axis++]])
            plane->at[of->order[axis]] = (uint32_t)(rest % of->sizes[of->order[axis]]);
    }
}

/* Without a UUID of its own, a file is taken to be the first that it names. */
static bool is_here(const pt_xml_element *data, const char **own_uuid) {
    const pt_xml_element *uuid = pt_xml_child(data, NULL, "UUID");
    if (uuid && !**own_uuid)
        *own_uuid = uuid->text;
    return !uuid || strstr(uuid->text, *own_uuid);
}

/* The one coordinate in which two planes differ, or -1. */
static int difference(const pt_plane *a, const pt_plane *b) {
    int found = -1;
    for (int i = 0; i < PT_PLANE_COORDINATES; i++) {
        if (a->at[i] != b->at[i] && found >= 0)
            return -1;
        if (a->at[i] != b->at[i])
            found = i;
    }
    return found;
}

/* False unless the planes form a regular grid. `spacings` has one for each coordinate. */
static bool find_axes(pt_stack *stack, uint64_t pages, const double *spacings) {
    const pt_plane *planes = (const pt_plane *)stack->planes.data;
    uint64_t steps[PT_PLANE_COORDINATES] = {0}, lengths[PT_PLANE_COORDINATES] = {0}, step = 1;
    int found[PT_PLANE_COORDINATES], count = 0;
    while (step < pages) {
        int axis = difference(&planes[0], &planes[step]);
        if (axis < 0 || steps[axis])
            return false;
        uint64_t length = 2;
        while (length * step < pages && difference(&planes[0], &planes[length * step]) == axis)
            length++;
        found[count++] = axis;
        steps[axis] = step;
        lengths[axis] = length;
        step *= length;
    }
    for (uint64_t page = 0; page < pages; page++)
        for (int i = 0; i < PT_PLANE_COORDINATES; i++)
            if (planes[page].at[i] !=
                planes[0].at[i] + (steps[i] ? page / steps[i] % lengths[i] : 0))
                return false;
    while (step == pages && count--)
        pt_stack_add_axis(stack, letters[found[count]], lengths[found[count]],
                          spacings[found[count]]);
    return step == pages;
}

static const char *unit_of(const pt_xml_element *pixels, const char *key) {
    return *pt_xml_get(pixels, key) ? pt_xml_get(pixels, key) : "um";
}

static double get_length(const pt_stack *stack, const pt_xml_element *pixels, const char *key,
                         const char *unit_key) {
    double length = pt_unit_convert(g_ascii_strtod(pt_xml_get(pixels, key), NULL),
                                    unit_of(pixels, unit_key), stack->unit);
    return length > 0 && length <= G_MAXDOUBLE ? length : 0;
}

static void read_scales(pt_stack *stack, const pt_xml_element *pixels, double *spacings) {
    if (*pt_xml_get(pixels, "PhysicalSizeX") || *pt_xml_get(pixels, "PhysicalSizeZ"))
        pt_unit_set(stack->unit, unit_of(pixels, "PhysicalSizeXUnit"));
    stack->pixel_width = get_length(stack, pixels, "PhysicalSizeX", "PhysicalSizeXUnit");
    stack->pixel_height = get_length(stack, pixels, "PhysicalSizeY", "PhysicalSizeYUnit");
    if (stack->pixel_height == 0)
        stack->pixel_height = stack->pixel_width;
    spacings[PT_PLANE_Z] = get_length(stack, pixels, "PhysicalSizeZ", "PhysicalSizeZUnit");
    spacings[PT_PLANE_T] = g_ascii_strtod(pt_xml_get(pixels, "TimeIncrement"), NULL) *
                           pt_unit_seconds(pt_xml_get(pixels, "TimeIncrementUnit"));
}

/* For a file of one image. Leaves none if they do not all fit. */
static void read_channel_names(pt_stack *stack, const pt_xml_element *pixels) {
    uint32_t axis = 0;
    while (axis < stack->axis_count && stack->axes[axis].letter != 'C')
        axis++;
    if (axis == stack->axis_count)
        return;
    uint64_t stride = pt_axis_stride(stack->axes, stack->axis_count, axis);
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint64_t c = 0; c < stack->axes[axis].length && names->len < PT_CHANNEL_NAMES_SIZE; c++) {
        const pt_plane *plane = (const pt_plane *)stack->planes.data + c * stride;
        const pt_xml_element *channel = pt_xml_nth_child(pixels, plane->at[PT_PLANE_C], "Channel");
        g_autofree char *name = g_strdup(channel ? pt_xml_get(channel, "Name") : "");
        g_string_append_printf(names, "%s%s", c ? "," : "", g_strdelimit(name, ",", ' '));
    }
    if (names->len < PT_CHANNEL_NAMES_SIZE && names->str[strspn(names->str, ",")])
        g_strlcpy(stack->channel_names, names->str, PT_CHANNEL_NAMES_SIZE);
}

static bool are_alike(const pt_xml_element *a, const pt_xml_element *b, const char *const *keys) {
    while (*keys && strcmp(pt_xml_get(a, *keys), pt_xml_get(b, *keys)) == 0)
        keys++;
    return !*keys;
}

static void read_images(pt_stack *stack, const pt_xml_element *root, const pt_format *stored,
                        uint64_t pages) {
    static const char *const shape[] = {"SizeX", "SizeY", "Type", NULL};
    static const char *const scale[] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeXUnit",
                                        NULL};
    const char *own_uuid = pt_xml_get(root, "UUID");
    const pt_xml_element *first = NULL;
    bool same_shape = true, same_scale = true;
    uint64_t claimed = 0;
    image current = {0};
    for (const pt_xml_element *element = NULL; (element = pt_xml_child(root, element, "Image"));
         current.index++) {
        const pt_xml_element *pixels = pt_xml_child(element, NULL, "Pixels");
        if (!pixels || !read_image(&current, pixels, stored->channels))
            continue;
        uint64_t before = claimed;
        for (const pt_xml_element *data = NULL; (data = pt_xml_child(pixels, data, "TiffData"));) {
            if (is_here(data, &own_uuid))
                claim_pages(stack, pages, &current, data, &claimed);
            else
                stack->foreign = true;
        }
        if (claimed == before)
            continue;
        first = first ? first : pixels;
        same_shape &= are_alike(first, pixels, shape);
        same_scale &= are_alike(first, pixels, scale);
    }
    double spacings[PT_PLANE_COORDINATES] = {0};
    stack->foreign |= !first;
    if (first && same_scale)
        read_scales(stack, first, spacings);
    if (same_shape && claimed == pages && find_axes(stack, pages, spacings) && current.index == 1)
        read_channel_names(stack, first);
}

bool pt_ome_read(pt_stack *stack, const pt_format *stored, uint64_t pages, pt_error **error) {
    pt_xml xml = {0};
    bool done = pt_xml_parse(&xml, pt_stack_description(stack), error) &&
                pt_bytes_extend(&stack->planes, pages * sizeof(pt_plane), error);
    if (done) {
        memset(stack->planes.data, (uint8_t)UNCLAIMED, stack->planes.size);
        if (pt_xml_is(xml.root, "OME"))
            read_images(stack, xml.root, stored, pages);
        else
            stack->foreign = true;
    }
    pt_xml_clear(&xml);
    return done;
}
