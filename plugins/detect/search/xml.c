#include "detect/search/xml.h"

#include <limits.h>
#include <pixtally/host.h>
#include <string.h>

#include "base/expat_version.h"

enum { MAX_DEPTH = 32 };

typedef struct open_element {
    size_t index, last_child;
} open_element;

/* Both arrays are sized beforehand, so they never move. */
typedef struct builder {
    XML_Parser parser;
    pt_error *error;
    pt_element *elements;
    size_t count;
    char *strings;
    size_t used, capacity;
    open_element open[MAX_DEPTH];
    unsigned depth;
} builder;

static unsigned long current_line(const builder *tree) {
    return (unsigned long)XML_GetCurrentLineNumber(tree->parser);
}

static void refuse(builder *tree, const char *cause) {
    pt_fail(&tree->error, PT_ERROR_DATA, "line %lu: %s", current_line(tree), cause);
    XML_StopParser(tree->parser, XML_FALSE);
}

/* Leaves a terminator behind the text, which the next call overwrites. */
static void append(builder *tree, const char *text, size_t length) {
    if (length >= tree->capacity - tree->used) {
        refuse(tree, "the text is far longer than the file");
        return;
    }
    memcpy(tree->strings + tree->used, text, length);
    tree->used += length;
    tree->strings[tree->used] = '\0';
}

static void XMLCALL on_start(void *user, const XML_Char *name, const XML_Char **attributes) {
    (void)attributes;
    builder *tree = user;
    if (tree->depth == MAX_DEPTH)
        refuse(tree, "elements are nested too deeply for a cascade");
    if (tree->error)
        return;
    pt_element *elements = tree->elements;
    size_t index = tree->count++;
    if (tree->depth) {
        open_element *parent = &tree->open[tree->depth - 1];
        if (elements[parent->index].children++) {
            elements[parent->last_child].to_next = (uint32_t)(index - parent->last_child);
        } else {
            tree->used = (size_t)(elements[parent->index].text - tree->strings);
            append(tree, "", 1);
        }
        parent->last_child = index;
    }
    tree->open[tree->depth++].index = index;
    elements[index] = (pt_element){.name = tree->strings + tree->used,
                                   .offset = (uint32_t)XML_GetCurrentByteIndex(tree->parser)};
    append(tree, name, strlen(name) + 1);
    elements[index].text = tree->strings + tree->used;
}

static bool is_in_leaf(const builder *tree) {
    return !tree->error && tree->depth &&
           !tree->elements[tree->open[tree->depth - 1].index].children;
}

static void XMLCALL on_text(void *user, const XML_Char *text, int length) {
    if (is_in_leaf(user))
        append(user, text, (size_t)length);
}

static void XMLCALL on_end(void *user, const XML_Char *name) {
    (void)name;
    builder *tree = user;
    if (is_in_leaf(tree))
        append(tree, "", 1);
    if (!tree->error)
        tree->depth--;
}

/* Without a document type there are no entities, which could expand without bound. */
static void XMLCALL on_doctype(void *user, const XML_Char *name, const XML_Char *system,
                               const XML_Char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(user, "a cascade has no DOCTYPE");
}

static unsigned count_of(char wanted, const char *bytes, size_t size) {
    unsigned count = 0;
    for (size_t i = 0; i < size; i++)
        count += bytes[i] == wanted;
    return count;
}

unsigned pt_element_line(const pt_element *element, const char *bytes) {
    return 1 + count_of('\n', bytes, element->offset);
}

bool pt_cascade_xml_parse(pt_xml *document, const char *bytes, size_t size, pt_error **error) {
    *document = (pt_xml){0};
    if (size > INT_MAX / 2)
        return pt_fail(error, PT_ERROR_LIMIT, "too large for a cascade");
    /* Latin-1 doubles in UTF-8, and markup is longer than our terminators. */
    builder tree = {.capacity = 2 * size + 1};
    tree.strings = document->strings = pt_alloc(tree.capacity, 1, error);
    tree.elements = document->root =
        pt_alloc(count_of('<', bytes, size), sizeof *tree.elements, error);
    if (!tree.strings || !tree.elements)
        return false;
    tree.parser = XML_ParserCreate(NULL);
    if (!tree.parser)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory: could not start the XML parser");
    XML_SetUserData(tree.parser, &tree);
    XML_SetElementHandler(tree.parser, on_start, on_end);
    XML_SetCharacterDataHandler(tree.parser, on_text);
    XML_SetStartDoctypeDeclHandler(tree.parser, on_doctype);
    if (XML_Parse(tree.parser, bytes, (int)size, XML_TRUE) != XML_STATUS_OK) {
        enum XML_Error code = XML_GetErrorCode(tree.parser);
        pt_fail(&tree.error, code == XML_ERROR_NO_MEMORY ? PT_ERROR_MEMORY : PT_ERROR_DATA,
                "line %lu: not valid XML: %s", current_line(&tree), XML_ErrorString(code));
    }
    XML_ParserFree(tree.parser);
    return pt_error_move(error, &tree.error);
}

void pt_xml_free(pt_xml *document) {
    pt_free(document->root);
    pt_free(document->strings);
    *document = (pt_xml){0};
}

const pt_element *pt_element_find(const pt_element *parent, const char *name) {
    const pt_element *child = pt_element_first(parent);
    while (child && strcmp(child->name, name) != 0)
        child = pt_element_next(child);
    return child;
}
