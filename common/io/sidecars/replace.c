/* Brings the sidecars of a replaced image up to date, or removes them. */
#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <string.h>

#include "base/meaning.h"
#include "base/text.h"
#include "io/metadata/xml.h"
#include "io/sidecars/sidecars.h"

typedef enum fate { KEEP, REWRITE, REMOVE, REFUSE } fate;

static void write_numbers(pt_draft *to, const double numbers[6], const char *between) {
    char text[PT_REAL_TEXT_SIZE];
    for (size_t i = 0; i < 6; i++)
        pt_draft_print(to, "%s%s", i ? between : "", pt_real_text(numbers[i], text));
}

static void write_world(pt_draft *to, pt_transform t) {
    write_numbers(to,
                  (const double[]){t.xx, t.yx, t.xy, t.yy, t.x0 + t.xx / 2 + t.xy / 2,
                                   t.y0 + t.yx / 2 + t.yy / 2},
                  "\n");
    pt_draft_print(to, "\n");
}

static void write_control_point(pt_draft *to, const pt_xml_element *point, pt_transform to_input) {
    pt_transform t = pt_transform_invert(to_input);
    double x = g_ascii_strtod(pt_xml_get(point, "Pixel"), NULL);
    double y = g_ascii_strtod(pt_xml_get(point, "Line"), NULL);
    char pixel[PT_REAL_TEXT_SIZE], line[PT_REAL_TEXT_SIZE];
    pt_xml_open(to, point,
                (const char *const[]){"Pixel", pt_real_text(t.xx * x + t.xy * y + t.x0, pixel),
                                      "Line", pt_real_text(t.yx * x + t.yy * y + t.y0, line),
                                      NULL});
    pt_xml_close(to, point);
}

static bool is_stale(const pt_xml_element *element, const pt_replacement *replacement) {
    static const char *const about_values[] = {
        "Scale", "Offset", "UnitType", "ColorTable", "CategoryNames", "GDALRasterAttributeTable",
        NULL};
    const pt_change *change = &replacement->change;
    uint32_t flags = replacement->meaning.flags;
    return pt_xml_is(element, "Histograms") ||
           g_str_has_prefix(pt_xml_get(element, "key"), "STATISTICS_") ||
           (change->moved && strcmp(pt_xml_get(element, "domain"), "RPC") == 0) ||
           (pt_xml_is(element, "PAMRasterBand") && (change->channels || change->color)) ||
           (pt_xml_is(element, "GeoTransform") && !(flags & PT_MEANING_PLACED)) ||
           (pt_xml_is(element, "GCPList") && !pt_transform_is_known(change->to_input)) ||
           (pt_xml_is(element, "NoDataValue") && !(flags & PT_MEANING_NODATA)) ||
           (g_strv_contains(about_values, element->name) && (change->values || change->type));
}

static void edit_auxiliary(pt_draft *to, const pt_xml_element *element, const void *user) {
    const pt_replacement *replacement = user;
    pt_transform t = replacement->meaning.to_world;
    char text[PT_REAL_TEXT_SIZE];
    if (is_stale(element, replacement))
        return;
    if (pt_xml_is(element, "GeoTransform")) {
        pt_xml_open(to, element, NULL);
        write_numbers(to, (const double[]){t.x0, t.xx, t.xy, t.y0, t.yx, t.yy}, ", ");
        pt_xml_close(to, element);
    } else if (pt_xml_is(element, "NoDataValue") && replacement->change.nodata) {
        pt_draft_print(to, "<NoDataValue>%s</NoDataValue>",
                       pt_real_text(replacement->meaning.nodata, text));
    } else if (pt_xml_is(element, "GCP")) {
        write_control_point(to, element, replacement->change.to_input);
    } else if (g_strv_contains((const char *const[]){"PAMRasterBand", "Metadata", "GCPList", NULL},
                               element->name)) {
        pt_xml_edit(to, element, NULL, edit_auxiliary, user);
    } else {
        pt_xml_copy(to, element);
    }
}

static void write_auxiliary(pt_draft *to, const char *path, const pt_replacement *replacement) {
    pt_bytes text = {0};
    pt_xml xml = {0};
    if (pt_sidecar_load(path, &text, &to->error) &&
        pt_xml_parse(&xml, (const char *)text.data, &to->error)) {
        if (xml.root)
            pt_xml_edit(to, xml.root, NULL, edit_auxiliary, replacement);
        else
            pt_draft_add(to, text.data, text.size);
    }
    pt_xml_clear(&xml);
    pt_bytes_clear(&text);
}

static fate choose_fate(pt_sidecar_kind kind, const pt_replacement *replacement) {
    const pt_change *change = &replacement->change;
    bool is_placed = replacement->meaning.flags & PT_MEANING_PLACED;
    bool is_same = !change->pixels && !change->nodata;
    if (kind == PT_SIDECAR_WORLD && is_placed)
        return REWRITE;
    if (!replacement->in_place || replacement->bare)
        return REMOVE;
    switch (kind) {
    case PT_SIDECAR_AUXILIARY:
        return is_same ? KEEP : REWRITE;
    case PT_SIDECAR_OVERVIEWS:
        return is_same ? KEEP : REMOVE;
    case PT_SIDECAR_ERDAS:
        return is_same ? KEEP : REFUSE;
    case PT_SIDECAR_MODEL:
        return change->moved ? REFUSE : KEEP;
    case PT_SIDECAR_WORLD:
        return change->moved ? REMOVE : KEEP;
    case PT_SIDECAR_MASK:
        break;
    }
    return REMOVE; /* The mask is now inside the image. */
}

/* A world file whose numbers are still true keeps its bytes. */
static bool is_world_true(const pt_sidecar *sidecar, pt_transform to_world) {
    pt_side_notes notes = {0};
    return pt_side_notes_read(&notes, &(pt_sidecars){{*sidecar}, 1}, NULL) &&
           pt_transform_is_near(notes.world, to_world);
}

static bool belongs_to(const pt_sidecar *sidecar, const pt_sidecars *owner) {
    for (size_t i = 0; i < owner->count; i++)
        if (pt_identity_is_same(sidecar->identity, owner->list[i].identity))
            return true;
    return false;
}

static bool choose_fates(fate *fates, const pt_sidecars *found, const pt_replacement *replacement,
                         pt_error **error) {
    /* Images that differ only in their extensions can share a sidecar. */
    pt_sidecars inputs = {0};
    if (!replacement->in_place && replacement->input)
        pt_sidecars_find(&inputs, replacement->input);
    bool done = true;
    for (size_t i = 0; done && i < found->count; i++) {
        const pt_sidecar *sidecar = &found->list[i];
        fates[i] = belongs_to(sidecar, &inputs) ? KEEP : choose_fate(sidecar->kind, replacement);
        if (fates[i] == REWRITE && sidecar->kind == PT_SIDECAR_WORLD &&
            is_world_true(sidecar, replacement->meaning.to_world))
            fates[i] = KEEP;
        done = fates[i] != REFUSE ||
               pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "%s: it describes the old pixels and cannot be brought up to date; remove "
                       "it, or write the image under another name",
                       sidecar->path);
    }
    pt_sidecars_clear(&inputs);
    return done;
}

static pt_file *rewrite(const pt_sidecar *sidecar, const pt_replacement *replacement,
                        pt_error **error) {
    pt_draft draft = {0};
    if (sidecar->kind == PT_SIDECAR_WORLD)
        write_world(&draft, replacement->meaning.to_world);
    else
        write_auxiliary(&draft, sidecar->path, replacement);
    pt_file *file = draft.error ? NULL : pt_file_create(sidecar->path, &draft.error);
    if (file)
        pt_file_write(file, draft.bytes.data, draft.bytes.size, &draft.error);
    if (!pt_draft_end(&draft, error))
        pt_file_close(&file);
    return file;
}

static bool remove_sidecar(const pt_sidecar *sidecar, pt_error **error) {
    return g_unlink(sidecar->path) == 0 || errno == ENOENT ||
           pt_fail(error, PT_ERROR_IO, "%s: it describes the old image, and cannot be removed: %s",
                   sidecar->path, g_strerror(errno));
}

/* A picture that a world file placed gets one too, though never in the place of another file. */
static bool hand_on_world_file(const char *path, const pt_replacement *replacement,
                               pt_error **error) {
    if (!replacement->needs_world_file || replacement->bare || !replacement->input ||
        !(replacement->meaning.flags & PT_MEANING_PLACED))
        return true;
    g_autofree char *name = pt_world_file_name(path);
    pt_sidecars inputs = {0};
    pt_sidecars_find_read(&inputs, replacement->input);
    bool done = true;
    if (name && pt_sidecar_path(&inputs, PT_SIDECAR_WORLD) &&
        !g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_SYMLINK)) {
        pt_file *file =
            rewrite(&(pt_sidecar){.path = name, .kind = PT_SIDECAR_WORLD}, replacement, error);
        done = file && pt_file_commit(file, error);
        pt_file_close(&file);
    }
    pt_sidecars_clear(&inputs);
    return done;
}

/* Overviews can be made again, so they go first. All else changes only once the image has. */
bool pt_sidecars_commit(pt_file *image, const char *path, const pt_replacement *replacement,
                        pt_error **error) {
    pt_sidecars found = {0};
    fate fates[PT_MAX_SIDECARS] = {KEEP};
    pt_file *files[PT_MAX_SIDECARS] = {NULL};
    pt_sidecars_find(&found, path);
    bool done = !found.count || choose_fates(fates, &found, replacement, error);
    for (size_t i = 0; done && i < found.count; i++) {
        files[i] = fates[i] == REWRITE ? rewrite(&found.list[i], replacement, error) : NULL;
        done = files[i] || fates[i] != REWRITE;
    }
    for (size_t i = 0; done && i < found.count; i++)
        if (fates[i] == REMOVE && found.list[i].kind == PT_SIDECAR_OVERVIEWS)
            done = remove_sidecar(&found.list[i], error);
    done = done &&
           (pt_sidecar_path(&found, PT_SIDECAR_WORLD) ||
            hand_on_world_file(path, replacement, error)) &&
           pt_file_commit(image, error);
    for (size_t i = 0; i < found.count; i++) {
        if (done && fates[i] != KEEP)
            done =
                files[i] ? pt_file_commit(files[i], error) : remove_sidecar(&found.list[i], error);
        pt_file_close(&files[i]);
    }
    pt_sidecars_clear(&found);
    return done;
}
