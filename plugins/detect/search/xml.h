/* An XML document as a tree of names and text. Attributes and comments are dropped. */
#ifndef PT_DETECT_XML_H
#define PT_DETECT_XML_H

#include <pixtally/error.h>

/* Elements lie in one array in document order, so links are distances, and 0 is none. */
typedef struct pt_element {
    const char *name;
    char *text;      /* empty if it has children */
    uint32_t offset; /* in the file */
    uint32_t children;
    uint32_t to_next;
} pt_element;

typedef struct pt_xml {
    pt_element *root;
    char *strings;
} pt_xml;

/* Messages start with the line. The caller frees the document, even after a failure. */
bool pt_cascade_xml_parse(pt_xml *document, const char *bytes, size_t size, pt_error **error);
void pt_xml_free(pt_xml *document);

/* Counted only when a message needs it, as that takes another pass over the file. */
unsigned pt_element_line(const pt_element *element, const char *bytes);

static inline const pt_element *pt_element_first(const pt_element *parent) {
    return parent->children ? parent + 1 : NULL;
}

static inline const pt_element *pt_element_next(const pt_element *element) {
    return element->to_next ? element + element->to_next : NULL;
}

/* The first child of that name, or NULL. */
const pt_element *pt_element_find(const pt_element *parent, const char *name);

#endif
