/* Any text as the expression of --term. The code made from it must stay a list of statements. */
#include <stdlib.h>
#include <string.h>

#include <pixtally/host.h>

#include "accumulate/term.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pt_term term;
    const char *values[PT_TERM_MAX_NAMES];
    for (int n = 0; n < PT_TERM_MAX_NAMES; n++)
        values[n] = "p";
    char *text = strndup((const char *)data, size);
    if (text && pt_term_parse(text, &term, NULL)) {
        char *code = pt_term_code(&term, values, NULL);
        int statements = 0;
        for (const char *at = code; at && *at; at++)
            statements += *at == ';';
        if (!code || strpbrk(code, "#{}[]\"'\\") || statements != term.node_count + 1)
            abort();
        pt_free(code);
    }
    free(text);
    return 0;
}
