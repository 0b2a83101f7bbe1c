/* Expat checks the packet and says where each tag lies. What must go is overwritten with a byte
 * that XML forbids, and squeezed out at the end. */
#include "io/metadata/xmp.h"

#include <glib.h>
#include <string.h>

#include "base/expat_version.h"
#include "base/sizes.h"

enum { MAX_DEPTH = 64, MAX_ALIASES = 32, NAME_SIZE = 96, REMOVED = 1 };

static const struct {
    const char *prefix, *uri;
} namespaces[] = {
    {"dc", "http://purl.org/dc/elements/1.1/"},
    {"exif", "http://ns.adobe.com/exif/1.0/"},
    {"exifEX", "http://cipa.jp/exif/1.0/"},
    {"aux", "http://ns.adobe.com/exif/1.0/aux/"},
    {"geo", "http://www.w3.org/2003/01/geo/wgs84_pos#"},
    {"Iptc4xmpCore", "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"},
    {"Iptc4xmpExt", "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"},
    {"photoshop", "http://ns.adobe.com/photoshop/1.0/"},
    {"tiff", "http://ns.adobe.com/tiff/1.0/"},
    {"xmp", "http://ns.adobe.com/xap/1.0/"},
    {"xmpGImg", "http://ns.adobe.com/xap/1.0/g/img/"},
    {"xmpNote", "http://ns.adobe.com/xmp/note/"},
    {"hdrgm", "http://ns.adobe.com/hdr-gain-map/1.0/"},
    {"Container", "http://ns.google.com/photos/1.0/container/"},
    {"Device", "http://ns.google.com/photos/dd/1.0/device/"},
    {"HDRGainMap", "http://ns.apple.com/HDRGainMap/1.0/"},
    {"apdi", "http://ns.apple.com/pixeldatainfo/1.0/"},
    {"GCamera", "http://ns.google.com/photos/1.0/camera/"},
    {"GDepth", "http://ns.google.com/photos/1.0/depthmap/"},
    {"GImage", "http://ns.google.com/photos/1.0/image/"},
};

static const char *const picture_starts[] = {"/9j/", "iVBORw0KGgo"};

typedef struct editor {
    XML_Parser parser;
    const pt_xmp_edit *edit;
    char *text; /* NULL when only reading */
    /* Expat's own handling of namespaces would refuse packets that leave a prefix undeclared. */
    struct {
        char declared[NAME_SIZE];
        const char *customary;
    } aliases[MAX_ALIASES];
    size_t alias_count;
    struct {
        size_t tag, content;
    } open[MAX_DEPTH];
    size_t depth;
    bool root_closed;
    size_t rdf_depth; /* of rdf:RDF, whose children are descriptions; 0 outside it */
    bool has_kept;
    /* For reading: */
    const char *wanted;
    size_t wanted_depth; /* 0 outside that property */
    pt_bytes *found;
} editor;

static void note_namespace(editor *self, const char *prefix, const char *uri) {
    for (size_t i = 0; i < PT_COUNT(namespaces) && self->alias_count < MAX_ALIASES; i++) {
        if (strcmp(uri, namespaces[i].uri) != 0 || strcmp(prefix, namespaces[i].prefix) == 0)
            continue;
        g_snprintf(self->aliases[self->alias_count].declared, NAME_SIZE, "%s:", prefix);
        self->aliases[self->alias_count++].customary = namespaces[i].prefix;
    }
}

bool pt_mentions(const void *text, size_t bytes, const char *word) {
    size_t length = strlen(word);
    for (size_t at = 0; at + length <= bytes; at++)
        if (g_ascii_strncasecmp((const char *)text + at, word, length) == 0)
            return true;
    return false;
}

static bool is_named(const editor *self, const char *name, const char *property) {
    if (*property == '*')
        return !g_str_has_prefix(name, "xmlns") && pt_mentions(name, strlen(name), property + 1);
    char customary[NAME_SIZE];
    for (size_t i = self->alias_count; i-- && name != customary;) {
        if (g_str_has_prefix(name, self->aliases[i].declared)) {
            g_snprintf(customary, NAME_SIZE, "%s%s", self->aliases[i].customary, strchr(name, ':'));
            name = customary;
        }
    }
    size_t length = strcspn(property, "*");
    return strncmp(name, property, length) == 0 && (property[length] || !name[length]);
}

bool pt_is_base64_picture(const char *value, size_t bytes) {
    for (; bytes && g_ascii_isspace(*value); bytes--)
        value++;
    for (size_t i = 0; i < PT_COUNT(picture_starts); i++)
        if (bytes >= strlen(picture_starts[i]) &&
            memcmp(value, picture_starts[i], strlen(picture_starts[i])) == 0)
            return true;
    return false;
}

bool pt_xmp_has_picture(const uint8_t *text, size_t bytes) {
    for (size_t at = 0; at < bytes; at++)
        if ((text[at] == '"' || text[at] == '\'' || text[at] == '>') &&
            pt_is_base64_picture((const char *)text + at + 1, bytes - at - 1))
            return true;
    return false;
}

static bool is_listed(const editor *self, const char *name, const char *const *properties) {
    while (properties && *properties)
        if (is_named(self, name, *properties++))
            return true;
    return false;
}

/* Whether a property at this depth is outside the list of what is kept. An attribute counts as its
 * element's child. */
static bool is_unlisted(editor *self, const char *name, size_t depth) {
    if (!self->edit->keep_only || !self->rdf_depth || depth != self->rdf_depth + 2 ||
        g_str_has_prefix(name, "xmlns"))
        return false;
    bool is_kept = is_listed(self, name, self->edit->keep_only);
    self->has_kept |= is_kept;
    return !is_kept;
}

/* The property runs from `start` to `end`, and its value from `value` to `value_end`. */
static void edit_property(editor *self, const char *name, char *start, char *value,
                          const char *value_end, const char *end) {
    const pt_xmp_edit *edit = self->edit;
    bool is_subject = strcmp(name, "rdf:about") == 0 && value == value_end;
    bool remove =
        (edit->remove_pictures && pt_is_base64_picture(value, (size_t)(value_end - value))) ||
        is_listed(self, name, edit->remove) ||
        (!is_subject && is_unlisted(self, name, self->depth + 1));
    if (remove)
        memset(start, REMOVED, (size_t)(end - start));
    else if (edit->make_upright && is_named(self, name, "tiff:Orientation"))
        for (; value < value_end; value++)
            *value = *value >= '2' && *value <= '8' ? '1' : *value;
}

/* In a well-formed tag, each pair of quotes holds the value of the next attribute. */
static void edit_attributes(editor *self, char *at, const XML_Char **attributes) {
    at += strcspn(at, " \t\r\n");
    for (; *attributes; attributes += 2) {
        char *quote = strpbrk(at, "\"'"), *close = strchr(quote + 1, *quote);
        edit_property(self, attributes[0], at, quote + 1, close, close + 1);
        at = close + 1;
    }
}

static void XMLCALL on_start(void *user, const XML_Char *name, const XML_Char **attributes) {
    editor *self = user;
    if (self->depth++ >= MAX_DEPTH) {
        XML_StopParser(self->parser, XML_FALSE);
        return;
    }
    for (const XML_Char **pair = attributes; *pair; pair += 2)
        if (g_str_has_prefix(pair[0], "xmlns:"))
            note_namespace(self, pair[0] + strlen("xmlns:"), pair[1]);
    if (!self->rdf_depth && g_str_has_suffix(name, ":RDF"))
        self->rdf_depth = self->depth;
    size_t at = (size_t)XML_GetCurrentByteIndex(self->parser);
    self->open[self->depth - 1].tag = at;
    self->open[self->depth - 1].content = at + (size_t)XML_GetCurrentByteCount(self->parser);
    if (self->text && *attributes)
        edit_attributes(self, self->text + at, attributes);
    if (self->wanted && is_named(self, name, self->wanted))
        self->wanted_depth = self->depth;
    for (; self->wanted && !self->found->size && *attributes; attributes += 2)
        if (is_named(self, attributes[0], self->wanted))
            pt_bytes_append(self->found, attributes[1], strlen(attributes[1]), NULL);
}

static void XMLCALL on_text(void *user, const XML_Char *text, int length) {
    editor *self = user;
    for (; length && !self->found->size && g_ascii_isspace(*text); length--)
        text++;
    if (self->wanted_depth && length)
        pt_bytes_append(self->found, text, (size_t)length, NULL);
}

static void XMLCALL on_end(void *user, const XML_Char *name) {
    editor *self = user;
    if (self->depth == self->wanted_depth || (self->found && self->found->size))
        self->wanted_depth = 0;
    if (self->depth == self->rdf_depth)
        self->rdf_depth = 0;
    if (--self->depth >= MAX_DEPTH)
        return;
    self->root_closed = !self->depth;
    if (!self->text)
        return;
    /* An empty element has no end tag, and its event no bytes. */
    size_t bytes = (size_t)XML_GetCurrentByteCount(self->parser);
    char *content = self->text + self->open[self->depth].content;
    char *end_tag = bytes ? self->text + XML_GetCurrentByteIndex(self->parser) : content;
    edit_property(self, name, self->text + self->open[self->depth].tag, content, end_tag,
                  end_tag + bytes);
}

/* XMP has no document type, and with one an entity could stand for tags that are not in place. */
static void XMLCALL on_doctype(void *user, const XML_Char *name, const XML_Char *system,
                               const XML_Char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((editor *)user)->parser, XML_FALSE);
}

/* Whether the packet is well-formed. Padding of any kind may follow its root. */
static bool parse(editor *self, const pt_bytes *xmp) {
    size_t length = strnlen((const char *)xmp->data, xmp->size);
    self->parser = XML_ParserCreate("UTF-8");
    /* Expat must have its own copy, as the text changes while it is parsed. */
    void *copy = self->parser ? XML_GetBuffer(self->parser, (int)length) : NULL;
    if (copy) {
        memcpy(copy, xmp->data, length);
        XML_SetUserData(self->parser, self);
        XML_SetElementHandler(self->parser, on_start, on_end);
        XML_SetCharacterDataHandler(self->parser, self->found ? on_text : NULL);
        XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
        XML_ParseBuffer(self->parser, (int)length, XML_TRUE);
    }
    XML_ParserFree(self->parser);
    return self->root_closed;
}

static bool mentions(const pt_bytes *xmp, const char *property) {
    if (*property == '*')
        return pt_mentions(xmp->data, xmp->size, property + 1);
    const char *local = strchr(property, ':') + 1, *word = *local == '*' ? property : local;
    return memmem(xmp->data, xmp->size, word, strcspn(word, "*")) != NULL;
}

static bool may_be_touched(const pt_bytes *xmp, const pt_xmp_edit *edit) {
    bool touched = (edit->remove_pictures && pt_xmp_has_picture(xmp->data, xmp->size)) ||
                   (edit->make_upright && mentions(xmp, "tiff:Orientation"));
    for (const char *const *property = edit->remove; property && *property; property++)
        touched |= mentions(xmp, *property);
    return touched;
}

/* Each run of removed bytes becomes one space. */
static void squeeze(pt_bytes *xmp) {
    size_t kept = 0;
    for (size_t at = 0; at < xmp->size; at++)
        if (xmp->data[at] != REMOVED || xmp->data[at + 1] != REMOVED)
            xmp->data[kept++] = xmp->data[at] == REMOVED ? ' ' : xmp->data[at];
    xmp->data[xmp->size = kept] = 0;
}

void pt_xmp_apply(pt_bytes *xmp, const pt_xmp_edit *edit) {
    if (!xmp->size)
        return;
    bool touched = may_be_touched(xmp, edit);
    editor self = {.edit = edit, .text = (char *)xmp->data};
    bool is_sound = parse(&self, xmp);
    if (edit->keep_only ? is_sound && self.has_kept : is_sound || !touched)
        squeeze(xmp);
    else
        pt_bytes_clear(xmp);
}

void pt_xmp_read(const pt_bytes *xmp, const char *property, pt_bytes *text) {
    if (xmp->size)
        parse(&(editor){.wanted = property, .found = text}, xmp);
}
