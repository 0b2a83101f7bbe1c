/* Numbers as spreadsheets and programs write them, correctly rounded. The usual form is parsed
 * here, because accumulating a file takes three to six times as long with g_ascii_strtod. */
#ifndef PT_POINTS_NUMBER_H
#define PT_POINTS_NUMBER_H

#include <string.h>

#include "base/simd.h"

/* What the lone mark in "1.234" or "1,234" stands for. */
typedef enum pt_mark_role { PT_MARK_UNKNOWN, PT_MARK_DECIMAL, PT_MARK_GROUPS } pt_mark_role;

typedef struct pt_notation {
    pt_mark_role point, comma;
} pt_notation;

typedef struct pt_number {
    enum { PT_NUMBER_OK, PT_NUMBER_BAD, PT_NUMBER_AMBIGUOUS, PT_NUMBER_HUGE } status;
    double value;
    char decimal, groups; /* the marks whose role the text alone proves, or 0 */
} pt_number;

/* Reads all of the text, in any notation. */
pt_number pt_number_read(const char *text, const char *end, pt_notation notation);

/* digits * 10^exponent, for an exponent within PT_NUMBER_MAX_SCALE of 0. */
double pt_number_scale(uint64_t digits, int exponent);

#define PT_NUMBER_MAX_SCALE 27

PT_INLINE bool pt_is_digit(char letter) {
    return (unsigned char)(letter - '0') < 10;
}

/* Appends a run of digits to `*digits`, eight at a time and without a branch on its length. */
PT_INLINE const char *pt_number_digits(const char *at, uint64_t *digits) {
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    unsigned count;
    do {
        uint64_t word;
        memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        word = __builtin_bswap64(word);
#endif
        word ^= 0x3030303030303030U;
        uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
        count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
        *digits = *digits * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
        at += count;
    } while (count == 8);
    return at;
}

/* Reads the usual form, such as -12.5e3, and returns its end; NULL leaves it to pt_number_read. A
 * line feed must follow somewhere, with eight readable bytes behind it. */
PT_INLINE const char *pt_number_read_plain(const char *at, char mark, double *value) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[] = {1, -1};
    bool negative = *at == '-';
    const char *first = at + negative;
    uint64_t digits = 0;
    at = pt_number_digits(first, &digits);
    ptrdiff_t length = at - first, exponent = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = pt_number_digits(fraction, &digits);
        exponent = fraction - at;
        length -= exponent;
    }
    if (length == 0)
        return NULL;
    for (; length > 19; first++) {
        if (*first != '0' && *first != mark)
            return NULL;
        length -= *first == '0';
    }
    if ((*at | 0x20) == 'e') {
        bool down = at[1] == '-';
        at += down || at[1] == '+' ? 2 : 1;
        if (!pt_is_digit(*at))
            return NULL;
        int power = *at++ - '0';
        if (pt_is_digit(*at))
            power = power * 10 + (*at++ - '0');
        exponent += down ? -power : power;
    }
    if (digits <= (uint64_t)1 << 53 && exponent <= 0 && exponent >= -22)
        *value = signs[negative] * ((double)(int64_t)digits / tens[-exponent]);
    else if (exponent >= -PT_NUMBER_MAX_SCALE && exponent <= PT_NUMBER_MAX_SCALE)
        *value = signs[negative] * pt_number_scale(digits, (int)exponent);
    else
        return NULL;
    return at;
}

#endif
