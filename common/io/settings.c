#include "io/settings.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include <pixtally/chain.h>

#include "base/text.h"
#include "base/value.h"
#include "io/derive.h"

enum { DEFAULT_QUALITY = 90 };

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

static bool set_tile_size(pt_encoding *encoding, int64_t size, bool is_given, pt_error **error) {
    if (size % PT_TILE_UNIT)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{tile-size}} is a multiple of %d, or 0 for strips; not %d", PT_TILE_UNIT,
                       (int)size);
    encoding->tile_size = (uint32_t)size;
    encoding->tile_size_given = is_given;
    return true;
}

static bool check_tiles(const pt_encoding *encoding, const pt_codec *codec, pt_error **error) {
    bool has_levels = encoding->pyramid > PT_PYRAMID_NONE;
    if ((has_levels || encoding->tile_size) && codec != &pt_tiff_codec)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       has_levels ? "%s cannot hold a {{pyramid}}; write TIFF"
                                  : "%s has no tiles; write TIFF, or leave out {{tile-size}}",
                       codec->title);
    return !has_levels || encoding->tile_size || !encoding->tile_size_given ||
           pt_fail(error, PT_ERROR_ARGUMENT, "a {{pyramid}} is tiled; leave out {{tile-size=0}}");
}

bool pt_writer_settings_set(pt_writer_settings *settings, const pt_codec *codec, const char *key,
                            const char *value, pt_error **error) {
    pt_encoding *encoding = &settings->encoding;
    const pt_param *option = pt_option_find(pt_chain_options(PT_CHAIN_ENCODING), key);
    pt_value parsed = {0};
    if (!option)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a writer has no setting '%s'", key);
    if (value && !pt_value_parse(option, value, &parsed, error))
        return false;
    if (strcmp(key, "compression") == 0 && !codec->compressions)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s has no {{compression}} to choose",
                       codec->title);
    if (strcmp(key, "compression") == 0)
        return set_compression(encoding, codec, value, error);
    if (strcmp(key, "drop") == 0)
        return pt_drops_parse(value, &encoding->drops, error);
    if (strcmp(key, "tile-size") == 0)
        return set_tile_size(encoding, parsed.whole, value != NULL, error) &&
               check_tiles(encoding, codec, error);
    if (strcmp(key, "pyramid") == 0) {
        encoding->pyramid = value ? pt_pyramid_by_name(value) : PT_PYRAMID_UNSET;
        return check_tiles(encoding, codec, error);
    }
    if (strcmp(key, "quality") == 0) {
        encoding->quality = value ? (int)parsed.whole : DEFAULT_QUALITY;
        encoding->quality_given = value != NULL;
    } else if (strcmp(key, "strip") == 0) {
        settings->strip = parsed.whole;
    } else if (strcmp(key, "keep-time") == 0) {
        settings->keep_time = parsed.whole;
    }
    return true;
}
