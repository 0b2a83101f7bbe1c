#include "io/deflate/expand.h"

#include "io/deflate/copies.h"

/* Stops at a token that comes near the output's end, or reaches into the window. */
PT_INLINE void expand_quickly_body(pt_expansion *self, pt_tokens *tokens) {
    uint8_t *to = self->next, *start = self->start, *end = self->end, *literal = tokens->literals;
    pt_token *next = tokens->first, *last = tokens->end;
    for (; next != last; next--) {
        pt_token token = *next;
        if ((size_t)token.literals + token.length + PT_COPY_MARGIN > (size_t)(end - to) ||
            token.distance > (size_t)(to - start) + token.literals)
            break;
        copy_literals(to, literal, token.literals);
        literal += token.literals;
        to += token.literals;
        copy_match(to, token.length, token.distance);
        to += token.length;
    }
    self->next = to;
    *tokens = (pt_tokens){literal, next, last};
}

PT_VECTORIZE(expand_quickly, (pt_expansion * self, pt_tokens *tokens), (self, tokens))

/* Leaves in the token what does not fit. */
static void expand_exactly(pt_expansion *self, pt_tokens *tokens) {
    pt_token *token = tokens->first;
    size_t count = pt_min(token->literals, (size_t)(self->end - self->next));
    memcpy(self->next, tokens->literals, count);
    tokens->literals += count;
    token->literals -= count;
    uint8_t *to = self->next += count;
    size_t length = pt_min(token->length, (size_t)(self->end - to)), distance = token->distance;
    size_t before = distance - pt_min(distance, (size_t)(to - self->start));
    size_t i = pt_min(before, length);
    memcpy(to, self->window + PT_MAX_DISTANCE - before, i);
    for (; i < length; i++)
        to[i] = *(to + i - distance);
    self->next += length;
    token->length -= length;
    tokens->first -= !token->literals && !token->length;
}

void pt_expand(pt_expansion *self, pt_tokens *tokens) {
    while (self->next < self->end) {
        expand_quickly(self, tokens);
        if (tokens->first == tokens->end)
            break;
        expand_exactly(self, tokens);
    }
}

void pt_expansion_remember(pt_expansion *self) {
    size_t fresh = pt_min((size_t)(self->next - self->start), PT_MAX_DISTANCE);
    size_t kept = pt_min(self->remembered, PT_MAX_DISTANCE - fresh);
    uint8_t *end = self->window + PT_MAX_DISTANCE;
    memmove(end - fresh - kept, end - kept, kept);
    memcpy(end - fresh, self->next - fresh, fresh);
    self->remembered = kept + fresh;
    self->start = self->next;
}
