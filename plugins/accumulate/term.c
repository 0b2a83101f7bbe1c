#include "term.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <pixtally/host.h>

#include "base/sizes.h"
#include "base/text.h"
#include "shared/doubles.h"

enum { MAX_DEPTH = 64, MAX_MULTIPLIED_POWER = 16, LINE_BYTES = 128 };

/* Longer signs come first. A higher rank binds tighter. */
static const struct infix {
    const char *sign, *code;
    int rank;
} infixes[] = {
    {"<=", "<=", 1}, {">=", ">=", 1}, {"==", "==", 1},  {"!=", "!=", 1},  {"<", "<", 1},
    {">", ">", 1},   {"+", "+", 2},   {"-", "-", 2},    {"**", "pow", 4}, {"^", "pow", 4},
    {"*", "*", 3},   {"/", "/", 3},   {"%", "fmod", 3},
};
enum { POWER_RANK = 4 };

static const struct function {
    const char *name, *code;
    int operands;
} functions[] = {
    {"abs", "fabs", 1},    {"sqrt", "sqrt", 1},   {"exp", "exp", 1},     {"log", "log", 1},
    {"log2", "log2", 1},   {"log10", "log10", 1}, {"sin", "sin", 1},     {"cos", "cos", 1},
    {"tan", "tan", 1},     {"asin", "asin", 1},   {"acos", "acos", 1},   {"atan", "atan", 1},
    {"tanh", "tanh", 1},   {"erf", "erf", 1},     {"floor", "floor", 1}, {"ceil", "ceil", 1},
    {"round", "rint", 1},  {"min", "fmin", 2},    {"max", "fmax", 2},    {"pow", "pow", 2},
    {"atan2", "atan2", 2}, {"hypot", "hypot", 2},
};

/* Each parsing function leaves its result in the last node. */
typedef struct parser {
    const char *text, *at;
    pt_term *term;
    int depth;
    pt_error **error;
} parser;

static bool parse_from_rank(parser *p, int rank);

static bool fail_here(const parser *p, const char *problem) {
    if (!*p->at)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "%s at the end", problem);
    return pt_fail(p->error, PT_ERROR_ARGUMENT, "%s at character %td", problem,
                   p->at - p->text + 1);
}

static void skip_space(parser *p) {
    while (g_ascii_isspace(*p->at))
        p->at++;
}

static bool take(parser *p, char sign) {
    skip_space(p);
    bool found = *p->at == sign;
    p->at += found;
    return found;
}

static int last_node(const parser *p) {
    return p->term->node_count - 1;
}

static bool add_node(parser *p, pt_term_node node) {
    if (p->term->node_count == PT_TERM_MAX_NODES)
        return fail_here(p, "the expression is too long");
    p->term->nodes[p->term->node_count++] = node;
    return true;
}

static bool add_operation(parser *p, const char *code, int left, int right) {
    /* A device's pow is slow and may be inexact, where squares and cubes need be neither. */
    if (strcmp(code, "pow") == 0 && p->term->nodes[right].kind == PT_TERM_NUMBER) {
        double power = p->term->nodes[right].number;
        if (power >= 2 && power <= MAX_MULTIPLIED_POWER && power == (int)power) {
            bool ok = add_operation(p, "*", left, left);
            for (int i = 2; ok && i < power; i++)
                ok = add_operation(p, "*", last_node(p), left);
            return ok;
        }
    }
    bool call = right < 0 || g_ascii_isalpha(*code);
    return add_node(p, (pt_term_node){call ? PT_TERM_CALL : PT_TERM_INFIX, code, 0, {left, right}});
}

static bool parse_number(parser *p) {
    char *end, text[PT_TERM_NAME_SIZE];
    g_ascii_strtod(p->at, &end);
    pt_term_node node = {.kind = PT_TERM_NUMBER};
    size_t length = (size_t)(end - p->at);
    snprintf(text, sizeof text, "%.*s", (int)pt_min(length, sizeof text - 1), p->at);
    if (length >= sizeof text || !pt_parse_real(text, &node.number))
        return fail_here(p, "expected a finite decimal number");
    p->at = end;
    return add_node(p, node);
}

static bool parse_call(parser *p, const char *name) {
    const struct function *function = functions;
    while (function < functions + PT_COUNT(functions) && strcmp(function->name, name) != 0)
        function++;
    if (function == functions + PT_COUNT(functions)) {
        char known[PT_COUNT(functions) * 8] = "";
        for (size_t i = 0; i < PT_COUNT(functions); i++)
            snprintf(known + strlen(known), sizeof known - strlen(known), " %s", functions[i].name);
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "there is no function %s; there are:%s", name,
                       known);
    }
    int operands[2] = {-1, -1};
    for (int i = 0; i < function->operands; i++) {
        if (i && !take(p, ','))
            return fail_here(p, "expected a comma and a second argument");
        if (!parse_from_rank(p, 0))
            return false;
        operands[i] = last_node(p);
    }
    return take(p, ')') ? add_operation(p, function->code, operands[0], operands[1])
                        : fail_here(p, "expected )");
}

static bool parse_name(parser *p) {
    char name[PT_TERM_NAME_SIZE] = "";
    for (size_t length = 0; g_ascii_isalnum(*p->at) || *p->at == '_'; length++) {
        if (length + 1 == sizeof name)
            return fail_here(p, "the name is too long");
        name[length] = g_ascii_tolower(*p->at++);
    }
    if (take(p, '('))
        return parse_call(p, name);
    pt_term *term = p->term;
    int index = 0;
    while (index < term->name_count && strcmp(term->names[index], name) != 0)
        index++;
    if (index == PT_TERM_MAX_NAMES)
        return fail_here(p, "there are too many names");
    if (index == term->name_count)
        memcpy(term->names[term->name_count++], name, sizeof name);
    return add_node(p, (pt_term_node){.kind = PT_TERM_NAME, .operands = {index, -1}});
}

static bool parse_operand(parser *p) {
    if (take(p, '-'))
        return parse_from_rank(p, POWER_RANK) && add_operation(p, "-", last_node(p), -1);
    if (take(p, '+'))
        return parse_from_rank(p, POWER_RANK);
    if (take(p, '('))
        return parse_from_rank(p, 0) && (take(p, ')') || fail_here(p, "expected )"));
    if (g_ascii_isdigit(*p->at) || *p->at == '.')
        return parse_number(p);
    if (g_ascii_isalpha(*p->at) || *p->at == '_')
        return parse_name(p);
    return fail_here(p, "expected a number, a name or (");
}

static const struct infix *peek_infix(parser *p) {
    skip_space(p);
    for (size_t i = 0; i < PT_COUNT(infixes); i++)
        if (strncmp(p->at, infixes[i].sign, strlen(infixes[i].sign)) == 0)
            return &infixes[i];
    return NULL;
}

static bool parse_from_rank(parser *p, int rank) {
    if (++p->depth > MAX_DEPTH)
        return fail_here(p, "the expression is nested too deeply");
    bool ok = parse_operand(p), compared = false;
    for (const struct infix *infix; ok && (infix = peek_infix(p)) && infix->rank >= rank;) {
        /* a < b < c means one thing in C and another in Python. */
        if (infix->rank == 1 && compared)
            return fail_here(p, "comparisons do not chain; write (a<b)*(b<c)");
        compared |= infix->rank == 1;
        int left = last_node(p);
        p->at += strlen(infix->sign);
        ok = parse_from_rank(p, infix->rank + (infix->rank != POWER_RANK)) &&
             add_operation(p, infix->code, left, last_node(p));
    }
    p->depth--;
    return ok;
}

bool pt_term_parse(const char *text, pt_term *term, pt_error **error) {
    parser p = {.text = text, .at = text, .term = term, .error = error};
    term->node_count = term->name_count = 0;
    return parse_from_rank(&p, 0) && (!*p.at || fail_here(&p, "expected an operator"));
}

char *pt_term_code(const pt_term *term, const char *const *values, pt_error **error) {
    char *code = pt_alloc((size_t)term->node_count + 1, LINE_BYTES, error), *at = code;
    for (int n = 0; code && n < term->node_count; n++) {
        const pt_term_node *node = &term->nodes[n];
        int left = node->operands[0], right = node->operands[1];
        char value[LINE_BYTES / 2];
        if (node->kind == PT_TERM_NUMBER)
            snprintf(value, sizeof value, "as_double(0x%" PRIx64 "UL)",
                     pt_double_bits(node->number));
        else if (node->kind == PT_TERM_NAME)
            snprintf(value, sizeof value, "%s", values[left]);
        else if (node->kind == PT_TERM_INFIX)
            snprintf(value, sizeof value, "t%d %s t%d", left, node->code, right);
        else if (right < 0)
            snprintf(value, sizeof value, "%s(t%d)", node->code, left);
        else
            snprintf(value, sizeof value, "%s(t%d, t%d)", node->code, left, right);
        at += snprintf(at, LINE_BYTES, "double t%d = %s;\n", n, value);
    }
    if (code)
        snprintf(at, LINE_BYTES, "return t%d;\n", term->node_count - 1);
    return code;
}
