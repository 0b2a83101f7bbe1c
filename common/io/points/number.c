#include "number.h"

#include <math.h>

#include "base/sizes.h"
#include "base/text.h"
#include "shared/doubles.h"

enum { LONGEST = 400 };

static double power_of_two(int exponent) {
    return pt_bits_double((uint64_t)(exponent + 1023) << 52);
}

double pt_number_scale(uint64_t digits, int exponent) {
    /* clang-format off */
    static const uint64_t fives[PT_NUMBER_MAX_SCALE + 1] = {
        1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
        1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
        19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
        59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125};
    /* clang-format on */
    if (exponent >= 0 || digits == 0)
        return (double)((__uint128_t)digits * fives[exponent < 0 ? 0 : exponent]) *
               power_of_two(exponent);
    /* A quotient of 62 bits or more, with any remainder kept in its last, rounds as the whole does.
     */
    int up = __builtin_clzll(digits), down = __builtin_clzll(fives[-exponent]);
    __uint128_t dividend = (__uint128_t)(digits << up) << 62;
    uint64_t divisor = fives[-exponent] << down;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint64_t)dividend != quotient * divisor;
    return (double)(int64_t)quotient * power_of_two(exponent + down - up - 62);
}

/* Copies the text with typographic signs and spaces made plain. Spaces become apostrophes, as both
 * can only group digits. */
static bool make_plain(const char *text, const char *end, char plain[LONGEST + 1]) {
    static const struct {
        const char *from;
        char to;
    } forms[] = {{"\u2212", '-'},  {"\u2013", '-'},  {"\u00a0", '\''}, {"\u202f", '\''},
                 {"\u2009", '\''}, {"\u2019", '\''}, {" ", '\''}};
    size_t length = 0;
    while (text < end) {
        if (length == LONGEST || !*text)
            return false;
        char letter = *text;
        size_t bytes = 1;
        for (size_t i = 0; (letter == ' ' || letter & 0x80) && i < PT_COUNT(forms); i++) {
            size_t size = strlen(forms[i].from);
            if (size <= (size_t)(end - text) && memcmp(text, forms[i].from, size) == 0) {
                letter = forms[i].to;
                bytes = size;
                break;
            }
        }
        plain[length++] = letter;
        text += bytes;
    }
    plain[length] = 0;
    return true;
}

/* Whether `mark` parts the text into thousands. */
static bool is_grouped(const char *text, const char *end, char mark) {
    size_t lead = (size_t)(end - text) % 4;
    if (lead == 0 || *text == '0')
        return false;
    for (size_t i = 0; text + i < end; i++)
        if (i % 4 == lead ? text[i] != mark : !pt_is_digit(text[i]))
            return false;
    return true;
}

pt_number pt_number_read(const char *text, const char *end, pt_notation notation) {
    pt_number number = {.status = PT_NUMBER_BAD};
    char plain[LONGEST + 1] = {0};
    if (!make_plain(text, end, plain))
        return number;
    char *first = plain + (*plain == '-' || *plain == '+');
    char *last = first + strspn(first, "0123456789.,'");
    if (*last && (*last | 0x20) != 'e')
        return number;

    char *first_mark = first + strspn(first, "0123456789"), *decimal = NULL;
    for (char *at = first_mark; at < last; at++)
        if (!pt_is_digit(*at))
            decimal = at;
    char groups = 0;
    if (decimal && (*decimal == '\'' || (decimal != first_mark && *decimal == *first_mark))) {
        groups = number.groups = *decimal;
        decimal = NULL;
    } else if (decimal && decimal != first_mark) {
        groups = number.groups = *first_mark;
        number.decimal = *decimal;
    } else if (decimal && !*last && is_grouped(first, last, *decimal)) {
        pt_mark_role role = *decimal == '.' ? notation.point : notation.comma;
        if (role == PT_MARK_UNKNOWN)
            return (pt_number){.status = PT_NUMBER_AMBIGUOUS};
        if (role == PT_MARK_GROUPS) {
            groups = *decimal;
            decimal = NULL;
        }
    } else if (decimal) {
        number.decimal = *decimal;
    }
    if (groups && !is_grouped(first, decimal ? decimal : last, groups))
        return number;
    if (decimal && *decimal == ',' && !pt_is_digit(decimal[1]))
        return number;

    char *to = first;
    for (const char *from = first; *from; from++)
        if (from >= last || from == decimal || pt_is_digit(*from))
            *to++ = from == decimal ? '.' : *from;
    *to = 0;
    if (pt_parse_real(plain, &number.value))
        number.status = PT_NUMBER_OK;
    else if (isinf(number.value))
        number.status = PT_NUMBER_HUGE;
    return number;
}
