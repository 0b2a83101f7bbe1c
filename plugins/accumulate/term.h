/* The expression of `--term`. Nothing that the user typed reaches a compiler: code is written from
 * the parsed nodes alone. */
#ifndef PT_ACCUMULATE_TERM_H
#define PT_ACCUMULATE_TERM_H

#include <pixtally/error.h>

#define PT_TERM_MAX_NODES 512
#define PT_TERM_MAX_NAMES 32
#define PT_TERM_NAME_SIZE 64

typedef struct pt_term_node {
    enum { PT_TERM_NUMBER, PT_TERM_NAME, PT_TERM_INFIX, PT_TERM_CALL } kind;
    const char *code; /* static: an operator or function of OpenCL C */
    double number;
    int operands[2]; /* earlier nodes, or -1; for a name, its index */
} pt_term_node;

/* Each node comes after its operands, and the last is the whole. */
typedef struct pt_term {
    pt_term_node nodes[PT_TERM_MAX_NODES];
    int node_count;
    char names[PT_TERM_MAX_NAMES][PT_TERM_NAME_SIZE]; /* in lower case */
    int name_count;
} pt_term;

bool pt_term_parse(const char *text, pt_term *term, pt_error **error);

/* Statements of OpenCL C that return the value, where name n stands for the code `values[n]`. The
 * caller frees it with pt_free. */
char *pt_term_code(const pt_term *term, const char *const *values, pt_error **error);

#endif
