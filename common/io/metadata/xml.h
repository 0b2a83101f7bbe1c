/* The elements of an XML text, and edited copies in which the rest stays byte for byte. */
#ifndef PT_IO_XML_H
#define PT_IO_XML_H

#include "io/metadata/draft.h"

typedef struct pt_xml_element {
    const char *name; /* without its prefix */
    const char *full_name;
    const char *text; /* up to its first child, with entities replaced */
    const char *start, *content, *content_end, *end; /* in the source */
    size_t descendants;                              /* they follow it in the list */
    size_t parent, strings_at;                       /* for the parser */
} pt_xml_element;

/* Starts zeroed, and borrows the source. */
typedef struct pt_xml {
    const pt_xml_element *root; /* NULL if the text is not well formed, or has a DTD */
    pt_bytes elements, strings;
} pt_xml;

/* Fails only for want of memory. Clear it whatever the outcome. */
bool pt_xml_parse(pt_xml *xml, const char *source, pt_error **error);
void pt_xml_clear(pt_xml *xml);

bool pt_xml_is(const pt_xml_element *element, const char *name);

/* The child of that name after `previous`, or the first if that is NULL. A `name` of NULL matches
 * any child, and a `parent` of NULL has none. */
const pt_xml_element *pt_xml_child(const pt_xml_element *parent, const pt_xml_element *previous,
                                   const char *name);
const pt_xml_element *pt_xml_nth_child(const pt_xml_element *parent, uint64_t index,
                                       const char *name);

/* Empty if the attribute is absent. */
const char *pt_xml_get(const pt_xml_element *element, const char *key);

void pt_xml_copy(pt_draft *to, const pt_xml_element *element);

/* Writes its opening tag. `changes` holds keys and values in turn and ends with NULL; a value of
 * NULL removes the attribute. `changes` may itself be NULL. */
void pt_xml_open(pt_draft *to, const pt_xml_element *element, const char *const *changes);
void pt_xml_close(pt_draft *to, const pt_xml_element *element);

/* Writes what is to become of one element. */
typedef void (*pt_xml_editor)(pt_draft *to, const pt_xml_element *element, const void *user);

/* Writes the whole element, with each child as `edit` has it. */
void pt_xml_edit(pt_draft *to, const pt_xml_element *element, const char *const *changes,
                 pt_xml_editor edit, const void *user);

#endif
