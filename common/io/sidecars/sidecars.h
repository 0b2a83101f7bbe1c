/* The files beside an image that GDAL reads with it: world files, .aux.xml, masks and overviews. */
#ifndef PT_IO_SIDECARS_H
#define PT_IO_SIDECARS_H

#include "io/codec.h"
#include "io/identity.h"

#define PT_MAX_SIDECARS 64

typedef enum pt_sidecar_kind {
    PT_SIDECAR_WORLD,     /* six numbers that place the picture */
    PT_SIDECAR_AUXILIARY, /* GDAL's XML */
    PT_SIDECAR_MASK,
    PT_SIDECAR_OVERVIEWS,
    PT_SIDECAR_ERDAS, /* overviews, and perhaps a place that we cannot read */
    PT_SIDECAR_MODEL, /* a place in a form that we cannot read */
} pt_sidecar_kind;

typedef struct pt_sidecar {
    char *path;
    pt_sidecar_kind kind;
    pt_identity identity;
} pt_sidecar;

/* Starts zeroed. */
typedef struct pt_sidecars {
    pt_sidecar list[PT_MAX_SIDECARS];
    size_t count;
} pt_sidecars;

/* Lists those that exist beside the image at `path` and, if that is a link, beside its target; none
 * if it is no regular file. For an output, they are all that its commit may remove or rewrite. */
void pt_sidecars_find(pt_sidecars *sidecars, const char *path);

/* Only the kinds that a reader uses, which takes fewer looks. */
void pt_sidecars_find_read(pt_sidecars *sidecars, const char *path);
void pt_sidecars_clear(pt_sidecars *sidecars);

/* The usual name of an image's world file, or NULL if it has no extension. For g_free. */
char *pt_world_file_name(const char *path);

/* The first of that kind, or NULL. */
const char *pt_sidecar_path(const pt_sidecars *sidecars, pt_sidecar_kind kind);

/* Appends a small file to `text`. */
bool pt_sidecar_load(const char *path, pt_bytes *text, pt_error **error);

/* What an input's sidecars say. Starts zeroed. */
typedef struct pt_side_notes {
    pt_transform world, auxiliary;
    pt_bytes nodata, system; /* texts */
} pt_side_notes;

/* A sidecar that makes no sense is passed over, as GDAL does. */
bool pt_side_notes_read(pt_side_notes *notes, const pt_sidecars *sidecars, pt_error **error);
bool pt_side_notes_apply(const pt_side_notes *notes, pt_page *page, pt_error **error);
void pt_side_notes_clear(pt_side_notes *notes);

/* How a new image relates to the one whose place it takes. */
typedef struct pt_replacement {
    bool in_place; /* it was made from that one */
    bool bare;
    bool needs_world_file; /* its format has no room for a place */
    pt_change change;
    pt_meaning meaning; /* without its profile */
    char *input;        /* the path of the image that it was made from, or NULL */
} pt_replacement;

/* Commits the image, after which nothing beside it describes the old pixels. */
bool pt_sidecars_commit(pt_file *image, const char *path, const pt_replacement *replacement,
                        pt_error **error);

#endif
