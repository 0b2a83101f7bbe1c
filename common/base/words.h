/* The grammar of chains and of the command line: names joined by `then`, options, and operands. */
#ifndef PT_BASE_WORDS_H
#define PT_BASE_WORDS_H

#include "base/value.h"

typedef struct pt_grammar {
    void *user;
    /* The lists of options that may stand anywhere; ends with NULL. A name's own options hide them.
     */
    const pt_param *const *const *shared;
    /* For a one-letter option; may be NULL. */
    const pt_param *(*option_of_letter)(char letter);
    /* Takes the first word that is no option, and each one after `then`. NULL is a failure. */
    const pt_descriptor *(*take_name)(void *user, const char *name, pt_error **error);
    /* `value` is one of the words, the end of one, or static. It is NULL only for a table whose
     * option stands alone. */
    bool (*take_option)(void *user, const pt_param *option, bool is_own, const char *value,
                        pt_error **error);
    bool (*take_operand)(void *user, const char *word, pt_error **error);
} pt_grammar;

/* `words` ends with NULL. */
bool pt_words_parse(const pt_grammar *grammar, const char *const *words, pt_error **error);

#endif
