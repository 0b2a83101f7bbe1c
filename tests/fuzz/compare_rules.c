/* Any text as the rules file of a comparison. */
#include "jobs/compare/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    compare_rule_book book = {0};
    if (compare_rule_book_parse(&book, text, ".", NULL)) {
        compare_rules rules = compare_rules_for(&book, "charts/a b.png");
        compare_rules_clear(&rules);
    }
    compare_rule_book_clear(&book);
    return 0;
}
