#include "io/settings.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/derive.h"

enum { DEFAULT_QUALITY = 90, MAX_TILE_SIZE = 8192 };

pt_writer_settings pt_writer_settings_default(pt_context *context) {
    return (pt_writer_settings){.encoding = {.context = context, .quality = DEFAULT_QUALITY}};
}

static const pt_compression *find_compression(const pt_codec *codec, const char *name,
                                              size_t length) {
    for (const pt_compression *known = codec->compressions; known->name; known++)
        if (strlen(known->name) == length && g_ascii_strncasecmp(name, known->name, length) == 0)
            return known;
    return NULL;
}

static bool refuse_compression(const pt_codec *codec, const char *value, pt_error **error) {
    char choices[256] = "";
    for (const pt_compression *known = codec->compressions; known->name; known++) {
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, known->max_level ? "%s%s[:1-%d]" : "%s%s",
                 used ? ", " : "", known->name, known->max_level);
    }
    return pt_fail(error, PT_ERROR_ARGUMENT, "{{compression}} for %s takes %s; not '%s'",
                   codec->title, choices, value);
}

/* "lzw", "zstd:9", or a level alone for deflate. */
static bool set_compression(pt_encoding *encoding, const pt_codec *codec, const char *value,
                            pt_error **error) {
    static const char *const synonyms[][2] = {
        {"zip", "deflate"}, {"group4", "g4"}, {"small", "lossless"}};
    int64_t level = 0;
    const pt_compression *found = NULL;
    if (value) {
        const char *colon = strchr(value, ':');
        const char *name = !pt_parse_int(value, &level) ? value : level ? "deflate" : "none";
        size_t length = strcspn(name, ":");
        found = find_compression(codec, name, length);
        for (size_t i = 0; !found && i < PT_COUNT(synonyms); i++)
            if (strlen(synonyms[i][0]) == length &&
                g_ascii_strncasecmp(name, synonyms[i][0], length) == 0)
                found = find_compression(codec, synonyms[i][1], strlen(synonyms[i][1]));
        if (!found || (colon && (!pt_parse_int(colon + 1, &level) || !level)) || level < 0 ||
            level > found->max_level)
            return refuse_compression(codec, value, error);
    }
    encoding->compression = found ? found->name : NULL;
    encoding->compression_given = found != NULL;
    encoding->level = (int)level;
    return true;
}

static bool set_quality(pt_encoding *encoding, const char *value, pt_error **error) {
    int64_t quality = DEFAULT_QUALITY;
    if (value && (!pt_parse_int(value, &quality) || quality < 1 || quality > 100))
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{quality}} runs from 1 to 100, not '%s'", value);
    encoding->quality = (int)quality;
    encoding->quality_given = value != NULL;
    return true;
}

static bool set_tile_size(pt_encoding *encoding, const char *value, pt_error **error) {
    int64_t size = 0;
    if (value &&
        (!pt_parse_int(value, &size) || size < 0 || size > MAX_TILE_SIZE || size % PT_TILE_UNIT))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{tile-size}} is a multiple of %d up to %d, or 0 for strips; not '%s'",
                       PT_TILE_UNIT, MAX_TILE_SIZE, value);
    encoding->tile_size = (uint32_t)size;
    encoding->tile_size_given = value != NULL;
    return true;
}

static bool set_pyramid(pt_encoding *encoding, const char *value, pt_error **error) {
    encoding->pyramid = value ? pt_pyramid_by_name(value) : PT_PYRAMID_UNSET;
    return !value || encoding->pyramid ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{pyramid}} takes mean, max, min, nearest or none; not '%s'", value);
}

static bool check_tiles(const pt_encoding *encoding, const pt_codec *codec, pt_error **error) {
    bool has_levels = encoding->pyramid > PT_PYRAMID_NONE;
    if ((has_levels || encoding->tile_size) && codec != pt_codec_by_name("tiff"))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       has_levels ? "%s cannot hold a {{pyramid}}; write TIFF"
                                  : "%s has no tiles; write TIFF, or leave out {{tile-size}}",
                       codec->title);
    return !has_levels || encoding->tile_size || !encoding->tile_size_given ||
           pt_fail(error, PT_ERROR_ARGUMENT, "a {{pyramid}} is tiled; leave out {{tile-size=0}}");
}

static bool set_flag(bool *flag, const char *key, const char *value, pt_error **error) {
    return pt_parse_bool(value ? value : "false", flag) ||
           pt_fail(error, PT_ERROR_ARGUMENT, "%s is true or false, not '%s'", key, value);
}

bool pt_writer_settings_set(pt_writer_settings *settings, const pt_codec *codec, const char *key,
                            const char *value, pt_error **error) {
    pt_encoding *encoding = &settings->encoding;
    if (strcmp(key, "compression") == 0)
        return set_compression(encoding, codec, value, error);
    if (strcmp(key, "quality") == 0)
        return set_quality(encoding, value, error);
    if (strcmp(key, "tile-size") == 0)
        return set_tile_size(encoding, value, error) && check_tiles(encoding, codec, error);
    if (strcmp(key, "pyramid") == 0)
        return set_pyramid(encoding, value, error) && check_tiles(encoding, codec, error);
    if (strcmp(key, "drop") == 0)
        return pt_drops_parse(value, &encoding->drops, error);
    if (strcmp(key, "strip") == 0)
        return set_flag(&settings->strip, key, value, error);
    if (strcmp(key, "keep-time") == 0)
        return set_flag(&settings->keep_time, key, value, error);
    return pt_fail(error, PT_ERROR_ARGUMENT, "a writer has no setting '%s'", key);
}
