#include "io/signatures.h"

#include <glib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/bytes.h"

#define SIGNATURE(name, pattern)                                                                   \
    { name, pattern, sizeof(pattern) - 1 }

/* In a pattern, * stands for any byte. */
static const struct {
    const char *name, *pattern;
    size_t bytes;
} signatures[] = {
    SIGNATURE("GIF", "GIF8*a"),
    SIGNATURE("BMP", "BM*************\0\0\0"),
    SIGNATURE("WebP", "RIFF****WEBP"),
    SIGNATURE("JPEG XL", "\xff\x0a"),
    SIGNATURE("JPEG XL", "\0\0\0\x0cJXL "),
    SIGNATURE("JPEG 2000", "\0\0\0\x0cjP  "),
    SIGNATURE("JPEG 2000", "\xff\x4f\xff\x51"),
    SIGNATURE("Photoshop", "8BPS"),
    SIGNATURE("GIMP", "gimp xcf"),
    SIGNATURE("OpenEXR", "v/1\x01"),
    SIGNATURE("Radiance HDR", "#?RADIANCE"),
    SIGNATURE("QOI", "qoif"),
    SIGNATURE("FITS", "SIMPLE  ="),
    SIGNATURE("PDF", "%PDF-"),
    SIGNATURE("Fujifilm raw", "FUJIFILMCCD-RAW"),
    SIGNATURE("Olympus raw", "IIRO"),
    SIGNATURE("Panasonic raw", "IIU\0"),
};

/* The more specific come first, as an AVIF or HEIC file also lists HEIF's own brands. */
static const struct {
    const char *name, *brand;
} brands[] = {{"AVIF", "avif"}, {"AVIF", "avis"}, {"Canon raw", "crx "}, {"HEIF", "heic"},
              {"HEIF", "heix"}, {"HEIF", "hevc"}, {"HEIF", "mif1"},      {"HEIF", "msf1"}};

static bool matches(const uint8_t *head, const char *pattern, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (pattern[i] != '*' && (uint8_t)pattern[i] != head[i])
            return false;
    return true;
}

/* The first box has a size, a name, a major brand, a version, and then further brands. */
static const char *name_by_brand(const uint8_t head[PT_MAGIC_BYTES]) {
    size_t end = pt_min(pt_load(head, 4, true), PT_MAGIC_BYTES);
    for (size_t i = 0; i < PT_COUNT(brands); i++)
        for (size_t at = 8; at + 4 <= end; at += 4)
            if (memcmp(head + at, brands[i].brand, 4) == 0)
                return brands[i].name;
    return NULL;
}

const char *pt_signature_name(const uint8_t head[PT_MAGIC_BYTES]) {
    if (memcmp(head + 4, "ftyp", 4) == 0)
        return name_by_brand(head);
    if (head[0] == 'P' && head[1] >= '1' && head[1] <= '7' && head[2] && strchr(" \r\n", head[2]))
        return "Netpbm";
    for (size_t i = 0; i < PT_COUNT(signatures); i++)
        if (matches(head, signatures[i].pattern, signatures[i].bytes))
            return signatures[i].name;
    return NULL;
}

bool pt_is_webp(const uint8_t head[PT_MAGIC_BYTES]) {
    return g_strcmp0(pt_signature_name(head), "WebP") == 0;
}

bool pt_is_avif(const uint8_t head[PT_MAGIC_BYTES]) {
    return g_strcmp0(pt_signature_name(head), "AVIF") == 0;
}

bool pt_is_heif(const uint8_t head[PT_MAGIC_BYTES]) {
    return g_strcmp0(pt_signature_name(head), "HEIF") == 0;
}
