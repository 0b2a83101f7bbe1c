/* Writes OME's XML: the source's, with whatever concerns the pixels made anew from the result. It
 * names no file, so it stays true under any name. */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/metadata/stack.h"
#include "io/metadata/units.h"
#include "io/metadata/xml.h"

enum { MAX_CHANGES = 24 };

static const char *const type_names[PT_TYPE_COUNT] = {
    [PT_U8] = "uint8",   [PT_I8] = "int8",   [PT_U16] = "uint16", [PT_I16] = "int16",
    [PT_U32] = "uint32", [PT_I32] = "int32", [PT_F32] = "float",  [PT_F64] = "double"};

/* One Image element on its way. */
typedef struct image {
    const pt_stack_result *result;
    bool keeps_planes; /* every page is where the source has it */
    uint64_t index, first_page, pages;
} image;

/* Attributes for pt_xml_open. */
typedef struct changes {
    const char *list[2 * MAX_CHANGES + 1];
    char texts[MAX_CHANGES][PT_REAL_TEXT_SIZE];
    size_t count;
} changes;

static void set_text(changes *to, const char *key, const char *value) {
    to->list[2 * to->count] = key;
    to->list[2 * to->count++ + 1] = value;
}

static void set_count(changes *to, const char *key, uint64_t value) {
    snprintf(to->texts[to->count], PT_REAL_TEXT_SIZE, "%" PRIu64, value);
    set_text(to, key, to->texts[to->count]);
}

static void set_measure(changes *to, const char *key, double value, const char *unit_key,
                        const char *unit) {
    bool is_known = value > 0 && unit;
    set_text(to, key, is_known ? pt_real_text(value, to->texts[to->count]) : NULL);
    set_text(to, unit_key, is_known ? unit : NULL);
}

static uint64_t source_image(const pt_stack_result *result, uint64_t page) {
    const pt_plane *planes = (const pt_plane *)result->source->planes.data;
    return planes[result->pages[page].origin].at[PT_PLANE_IMAGE];
}

static bool keeps_planes(const pt_stack_result *result) {
    return !result->bare && !result->source->foreign && pt_stack_keeps_axes(result);
}

/* An outermost axis without a name runs over the images. */
static uint64_t count_images(const pt_stack_result *result) {
    const pt_meaning *meaning = &result->meaning;
    return meaning->axis_count && meaning->axes[0].letter == 'Q' ? meaning->axes[0].length : 1;
}

bool pt_ome_can_hold(const pt_stack_result *result) {
    const pt_meaning *meaning = &result->meaning;
    for (uint64_t page = 0; page < result->count; page++)
        if (!type_names[result->pages[page].format.type])
            return false;
    if (keeps_planes(result))
        return true;
    for (uint32_t i = 0; i < meaning->axis_count; i++)
        if (!strchr(i ? "TZC" : "QTZC", meaning->axes[i].letter))
            return false;
    uint64_t step = result->count / count_images(result);
    for (uint64_t page = 0; page < result->count; page += step)
        if (source_image(result, page) == UINT32_MAX ||
            (page && source_image(result, page) <= source_image(result, page - step)))
            return false;
    return (meaning->axis_count || result->count == 1) && pt_stack_is_uniform(result);
}

static void set_axes(changes *to, const image *self) {
    const pt_stack_result *result = self->result;
    char *order = to->texts[to->count];
    size_t length = g_strlcpy(order, "XY", PT_REAL_TEXT_SIZE);
    for (size_t i = 0; i < result->meaning.axis_count + 3; i++) {
        size_t named = result->meaning.axis_count;
        char letter = i < named ? result->meaning.axes[named - 1 - i].letter : "CZT"[i - named];
        if (letter != 'Q' && !memchr(order, letter, length))
            order[length++] = letter;
    }
    order[length] = '\0';
    set_text(to, "DimensionOrder", order);
    pt_stack_axis z = pt_stack_axis_of(result, 'Z'), t = pt_stack_axis_of(result, 'T');
    set_count(to, "SizeZ", z.length);
    set_count(to, "SizeT", t.length);
    set_count(to, "SizeC", pt_stack_axis_of(result, 'C').length * result->pages[0].format.channels);
    set_measure(to, "PhysicalSizeZ", z.spacing, "PhysicalSizeZUnit",
                pt_unit_in_ome(result->meaning.unit));
    set_measure(to, "TimeIncrement", t.spacing, "TimeIncrementUnit", "s");
}

static void set_samples(changes *to, const image *self, const pt_xml_element *pixels) {
    const pt_stack_result *result = self->result;
    const pt_stack_page *page = &result->pages[self->first_page];
    const char *unit = pt_unit_in_ome(result->meaning.unit);
    set_text(to, "Type", page->bits == 1 ? "bit" : type_names[page->format.type]);
    set_count(to, "SizeX", page->format.width);
    set_count(to, "SizeY", page->format.height);
    set_text(to, "BigEndian", PT_HOST_IS_BIG ? "true" : "false");
    set_text(to, "Interleaved", page->format.channels > 1 ? "true" : NULL);
    if (result->change.values || result->change.type)
        set_text(to, "SignificantBits", NULL);
    if (page->pixel_width > 0 || result->change.moved) {
        set_measure(to, "PhysicalSizeX", page->pixel_width, "PhysicalSizeXUnit", unit);
        set_measure(to, "PhysicalSizeY", page->pixel_height, "PhysicalSizeYUnit", unit);
    }
    if (self->keeps_planes && result->change.channels) {
        uint64_t channels = 0;
        for (const pt_xml_element *at = NULL; (at = pt_xml_child(pixels, at, "Channel"));)
            channels++;
        set_count(to, "SizeC", pt_max(channels, 1) * page->format.channels);
    }
}

static void copy_child(pt_draft *to, const pt_xml_element *element, const void *user) {
    (void)user;
    pt_xml_copy(to, element);
}

static void write_channel(pt_draft *to, const pt_xml_element *channel, const image *self,
                          const char *id) {
    changes changed = {0};
    set_count(&changed, "SamplesPerPixel", self->result->pages[self->first_page].format.channels);
    if (id)
        set_text(&changed, "ID", id);
    pt_xml_edit(to, channel, changed.list, copy_child, NULL);
}

static void edit_kept_planes(pt_draft *to, const pt_xml_element *element, const void *user) {
    const image *self = user;
    if (pt_xml_is(element, "Channel")) {
        write_channel(to, element, self, NULL);
    } else if (pt_xml_is(element, "TiffData")) {
        pt_xml_open(to, element, NULL);
        pt_xml_close(to, element);
    } else if (pt_xml_is(element, "Plane") && self->result->change.pixels) {
        /* Its child is a hash of the pixels, and the stage's position is that of the whole. */
        static const char *const unplaced[] = {"PositionX", NULL, "PositionY", NULL, NULL};
        pt_xml_open(to, element, self->result->change.cropped ? unplaced : NULL);
        pt_xml_close(to, element);
    } else {
        pt_xml_copy(to, element);
    }
}

static void write_new_planes(pt_draft *to, const pt_xml_element *pixels, const image *self) {
    const pt_stack_result *result = self->result;
    int prefix = (int)(pixels->name - pixels->full_name);
    for (uint64_t c = 0; c < pt_stack_axis_of(result, 'C').length; c++) {
        char id[64];
        snprintf(id, sizeof id, "Channel:%" PRIu64 ":%" PRIu64, self->index, c);
        const pt_xml_element *channel = pt_xml_nth_child(
            pixels, pt_stack_source_channel(result, self->first_page, c), "Channel");
        if (channel)
            write_channel(to, channel, self, id);
        else
            pt_draft_print(to, "<%.*sChannel ID=\"%s\" SamplesPerPixel=\"%u\"/>", prefix,
                           pixels->full_name, id, result->pages[0].format.channels);
    }
    pt_draft_print(to, "<%.*sTiffData IFD=\"%" PRIu64 "\" PlaneCount=\"%" PRIu64 "\"/>", prefix,
                   pixels->full_name, self->first_page, self->pages);
}

static void write_pixels(pt_draft *to, const pt_xml_element *pixels, const image *self) {
    changes changed = {0};
    set_samples(&changed, self, pixels);
    if (self->keeps_planes) {
        pt_xml_edit(to, pixels, changed.list, edit_kept_planes, self);
        return;
    }
    set_axes(&changed, self);
    pt_xml_open(to, pixels, changed.list);
    write_new_planes(to, pixels, self);
    pt_xml_close(to, pixels);
}

static bool keeps_regions(const image *self) {
    return self->keeps_planes && !self->result->change.moved;
}

static void edit_image(pt_draft *to, const pt_xml_element *element, const void *user) {
    if (pt_xml_is(element, "Pixels"))
        write_pixels(to, element, user);
    else if (!pt_xml_is(element, "ROIRef") || keeps_regions(user))
        pt_xml_copy(to, element);
}

/* Finds the pages that come from image `self->index` of the source. */
static bool find_pages(image *self) {
    const pt_stack_result *result = self->result;
    uint64_t step = self->keeps_planes ? 1 : self->pages;
    /* The images nearly always come in order, so the search goes on from the last one. */
    for (uint64_t tried = 0; tried < result->count; tried += step) {
        if (source_image(result, self->first_page) == self->index)
            return true;
        self->first_page = (self->first_page + step) % result->count;
    }
    return false;
}

static void write_root(pt_draft *to, const pt_xml_element *root, image *self) {
    pt_draft_print(to, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    pt_xml_open(to, root, (const char *const[]){"UUID", NULL, NULL});
    bool keeps_images =
        !self->result->source->foreign && (self->keeps_planes || count_images(self->result) > 1 ||
                                           !pt_xml_nth_child(root, 1, "Image"));
    for (const pt_xml_element *child = NULL; (child = pt_xml_child(root, child, NULL));) {
        if (pt_xml_is(child, "Image")) {
            if (find_pages(self))
                pt_xml_edit(to, child, NULL, edit_image, self);
            self->index++;
        } else if (pt_xml_is(child, "ROI") ? keeps_regions(self)
                                           : keeps_images || child->descendants == 0 ||
                                                 pt_xml_is(child, "Instrument") ||
                                                 pt_xml_is(child, "StructuredAnnotations")) {
            pt_xml_copy(to, child);
        }
    }
    pt_xml_close(to, root);
}

/* As many empty images as the result refers to. */
static void write_skeleton(pt_draft *to, const pt_stack_result *result) {
    uint64_t last = source_image(result, result->count - result->count / count_images(result));
    pt_draft_print(to, "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\">");
    for (uint64_t i = 0; i <= last; i++)
        pt_draft_print(
            to, "<Image ID=\"Image:%" PRIu64 "\"><Pixels ID=\"Pixels:%" PRIu64 "\"/></Image>", i,
            i);
    pt_draft_print(to, "</OME>");
}

bool pt_ome_write(const pt_stack_result *result, pt_fields *fields, pt_error **error) {
    pt_draft skeleton = {0}, draft = {0};
    pt_xml xml = {0};
    if (result->bare)
        write_skeleton(&skeleton, result);
    const char *source =
        result->bare ? (const char *)skeleton.bytes.data : pt_stack_description(result->source);
    if (pt_error_move(&draft.error, &skeleton.error) && pt_xml_parse(&xml, source, &draft.error) &&
        xml.root)
        write_root(&draft, xml.root,
                   &(image){.result = result,
                            .keeps_planes = keeps_planes(result),
                            .pages = result->count / count_images(result)});
    pt_xml_clear(&xml);
    pt_bytes_clear(&skeleton.bytes);
    return pt_draft_to_field(&draft, fields, TIFFTAG_IMAGEDESCRIPTION, error);
}
