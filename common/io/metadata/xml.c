#include "io/metadata/xml.h"

#include <glib.h>
#include <string.h>

#include "base/expat_version.h"

#define NO_ELEMENT SIZE_MAX

/* For each element, `strings` holds its name, its keys and values, an empty key, and its text. */
typedef struct parser {
    XML_Parser expat;
    const char *source;
    pt_draft elements, strings;
    size_t count, current;
    bool in_text;
} parser;

static bool has_failed(const parser *self) {
    return self->elements.error || self->strings.error;
}

static void end_text(parser *self) {
    if (self->in_text)
        pt_draft_add(&self->strings, "", 1);
    self->in_text = false;
}

static void on_start(void *user, const char *name, const char **attributes) {
    parser *self = user;
    end_text(self);
    const char *start = self->source + XML_GetCurrentByteIndex(self->expat);
    pt_xml_element element = {.start = start,
                              .content = start + XML_GetCurrentByteCount(self->expat),
                              .parent = self->current,
                              .strings_at = self->strings.bytes.size};
    pt_draft_add(&self->elements, &element, sizeof element);
    self->current = self->count++;
    pt_draft_add(&self->strings, name, strlen(name) + 1);
    for (; *attributes; attributes++)
        pt_draft_add(&self->strings, *attributes, strlen(*attributes) + 1);
    pt_draft_add(&self->strings, "", 1);
    self->in_text = true;
}

static void on_text(void *user, const char *text, int length) {
    parser *self = user;
    if (self->in_text)
        pt_draft_add(&self->strings, text, (size_t)length);
}

static void on_end(void *user, const char *name) {
    (void)name;
    parser *self = user;
    end_text(self);
    if (has_failed(self))
        return;
    pt_xml_element *element = (pt_xml_element *)self->elements.bytes.data + self->current;
    element->content_end = self->source + XML_GetCurrentByteIndex(self->expat);
    element->end = element->content_end + XML_GetCurrentByteCount(self->expat);
    element->descendants = self->count - self->current - 1;
    self->current = element->parent;
}

/* Elements that come from entities would have no place in the source. */
static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((parser *)user)->expat, XML_FALSE);
}

static const char *after(const char *string) {
    return string + strlen(string) + 1;
}

static void point_to_strings(pt_xml_element *element, const char *strings) {
    element->full_name = strings + element->strings_at;
    const char *colon = strchr(element->full_name, ':'), *key = after(element->full_name);
    element->name = colon ? colon + 1 : element->full_name;
    while (*key)
        key = after(after(key));
    element->text = key + 1;
}

bool pt_xml_parse(pt_xml *xml, const char *source, pt_error **error) {
    /* Some microscopes write a Latin-1 micro sign, whatever the declaration says. */
    const char *encoding = g_utf8_validate(source, -1, NULL) ? NULL : "ISO-8859-1";
    parser self = {.expat = XML_ParserCreate(encoding), .source = source, .current = NO_ELEMENT};
    if (!self.expat)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    XML_SetUserData(self.expat, &self);
    XML_SetElementHandler(self.expat, on_start, on_end);
    XML_SetCharacterDataHandler(self.expat, on_text);
    XML_SetStartDoctypeDeclHandler(self.expat, on_doctype);
    bool parsed = XML_Parse(self.expat, source, (int)strlen(source), XML_TRUE) == XML_STATUS_OK;
    if (XML_GetErrorCode(self.expat) == XML_ERROR_NO_MEMORY)
        pt_fail(&self.strings.error, PT_ERROR_MEMORY, "out of memory");
    XML_ParserFree(self.expat);
    *xml = (pt_xml){.elements = self.elements.bytes, .strings = self.strings.bytes};
    pt_error_move(&self.strings.error, &self.elements.error);
    if (!pt_error_move(error, &self.strings.error))
        return false;
    pt_xml_element *elements = (pt_xml_element *)xml->elements.data;
    for (size_t i = 0; parsed && i < self.count; i++)
        point_to_strings(&elements[i], (const char *)xml->strings.data);
    xml->root = parsed ? elements : NULL;
    return true;
}

void pt_xml_clear(pt_xml *xml) {
    pt_bytes_clear(&xml->elements);
    pt_bytes_clear(&xml->strings);
    xml->root = NULL;
}

bool pt_xml_is(const pt_xml_element *element, const char *name) {
    return element && strcmp(element->name, name) == 0;
}

const pt_xml_element *pt_xml_child(const pt_xml_element *parent, const pt_xml_element *previous,
                                   const char *name) {
    if (!parent)
        return NULL;
    for (const pt_xml_element *child = previous ? previous + previous->descendants + 1 : parent + 1;
         child <= parent + parent->descendants; child += child->descendants + 1)
        if (!name || pt_xml_is(child, name))
            return child;
    return NULL;
}

const pt_xml_element *pt_xml_nth_child(const pt_xml_element *parent, uint64_t index,
                                       const char *name) {
    const pt_xml_element *child = pt_xml_child(parent, NULL, name);
    for (; child && index; index--)
        child = pt_xml_child(parent, child, name);
    return child;
}

const char *pt_xml_get(const pt_xml_element *element, const char *key) {
    for (const char *own = after(element->full_name); *own; own = after(after(own)))
        if (strcmp(own, key) == 0)
            return after(own);
    return "";
}

void pt_xml_copy(pt_draft *to, const pt_xml_element *element) {
    pt_draft_add(to, element->start, (size_t)(element->end - element->start));
}

/* In ASCII, which suits whatever encoding the source declares. */
static void write_attribute(pt_draft *to, const char *key, const char *value) {
    pt_draft_print(to, " %s=\"", key);
    for (; *value; value = g_utf8_next_char(value)) {
        if (g_ascii_isprint(*value) && !strchr("<>&\"", *value))
            pt_draft_add(to, value, 1);
        else
            pt_draft_print(to, "&#%u;", g_utf8_get_char(value));
    }
    pt_draft_add(to, "\"", 1);
}

void pt_xml_open(pt_draft *to, const pt_xml_element *element, const char *const *changes) {
    pt_draft_print(to, "<%s", element->full_name);
    for (const char *key = after(element->full_name); *key; key = after(after(key))) {
        const char *const *change = changes;
        while (change && *change && strcmp(*change, key) != 0)
            change += 2;
        if (!change || !*change)
            write_attribute(to, key, after(key));
    }
    for (; changes && *changes; changes += 2)
        if (changes[1])
            write_attribute(to, changes[0], changes[1]);
    pt_draft_add(to, ">", 1);
}

void pt_xml_close(pt_draft *to, const pt_xml_element *element) {
    pt_draft_print(to, "</%s>", element->full_name);
}

void pt_xml_edit(pt_draft *to, const pt_xml_element *element, const char *const *changes,
                 pt_xml_editor edit, const void *user) {
    pt_xml_open(to, element, changes);
    const char *copied = element->content;
    for (const pt_xml_element *child = NULL; (child = pt_xml_child(element, child, NULL));) {
        pt_draft_add(to, copied, (size_t)(child->start - copied));
        edit(to, child, user);
        copied = child->end;
    }
    pt_draft_add(to, copied, (size_t)(element->content_end - copied));
    pt_xml_close(to, element);
}
