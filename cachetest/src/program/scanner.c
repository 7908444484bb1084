#include "program/scanner.h"

#include "base/text.h"
#include "contract/model.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

void ct_scan_fail(ct_scanner *s, const char *format, ...)
{
    char cause[200];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    ct_format(s->problem, s->capacity, "line %zu: %s", s->line, cause);
    longjmp(s->exit, 1);
}

/* The end of the text reads as the end of a line. */
static int peek(const ct_scanner *s, size_t ahead)
{
    return ahead < (size_t)(s->end - s->at) ? (unsigned char)s->at[ahead] : '\n';
}

static bool ends_line(int letter)
{
    return letter == '\n' || letter == '\r';
}

static void skip_spaces(ct_scanner *s)
{
    while (isblank(peek(s, 0)))
        s->at++;
}

bool ct_scan_at_line_end(ct_scanner *s)
{
    skip_spaces(s);
    return ends_line(peek(s, 0)) || peek(s, 0) == '#';
}

void ct_scan_fail_expecting(ct_scanner *s, const char *wanted)
{
    char found[32] = "the end of the line";
    if (!ct_scan_at_line_end(s)) {
        size_t length = 0;
        while (!isspace(peek(s, length)) && length < sizeof found)
            length++;
        ct_quote(found, sizeof found, s->at, length);
    }
    ct_scan_fail(s, "expected %s, not %s", wanted, found);
}

bool ct_scan_to_next_line(ct_scanner *s)
{
    while (ct_scan_at_line_end(s)) {
        while (!ends_line(peek(s, 0)))
            s->at++;
        if (s->at == s->end)
            return false;
        s->line += peek(s, 0) == '\n' || peek(s, 1) != '\n';
        s->at++;
    }
    return true;
}

static bool comes_next(ct_scanner *s, const char *text)
{
    skip_spaces(s);
    return (size_t)(s->end - s->at) >= strlen(text) && strncasecmp(s->at, text, strlen(text)) == 0;
}

bool ct_scan_mark(ct_scanner *s, const char *mark)
{
    bool found = comes_next(s, mark);
    s->at += found ? strlen(mark) : 0;
    return found;
}

bool ct_scan_word(ct_scanner *s, const char *word)
{
    if (!comes_next(s, word))
        return false;
    int next = peek(s, strlen(word));
    return !isalnum(next) && next != '_' && ct_scan_mark(s, word);
}

bool ct_scan_sees(ct_scanner *s, const char *characters)
{
    skip_spaces(s);
    return peek(s, 0) && strchr(characters, toupper(peek(s, 0)));
}

void ct_scan_letters(ct_scanner *s, char *word, size_t capacity, const char *alphabet)
{
    skip_spaces(s);
    size_t length = 0;
    for (; length + 1 < capacity && isalpha(peek(s, length)); length++)
        word[length] = (char)toupper(peek(s, length));
    word[length] = '\0';
    if (length == 0 || strspn(word, alphabet) < length || isalnum(peek(s, length))) {
        char wanted[64];
        CT_FORMAT(wanted, "up to %zu of the letters %s", capacity - 1, alphabet);
        ct_scan_fail_expecting(s, wanted);
    }
    s->at += length;
}

uint64_t ct_scan_number(ct_scanner *s, uint64_t least, uint64_t most)
{
    skip_spaces(s);
    uint64_t number = 0;
    size_t digits = 0;
    for (; isdigit(peek(s, digits)) && number <= most; digits++)
        number = number * 10 + (uint64_t)(peek(s, digits) - '0');
    if (digits == 0 || number < least || number > most) {
        char wanted[64];
        CT_FORMAT(wanted, "a number from %" PRIu64 " to %" PRIu64, least, most);
        ct_scan_fail_expecting(s, wanted);
    }
    s->at += digits;
    return number;
}

static int hex_value(int digit)
{
    return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

static uint8_t scan_escape(ct_scanner *s)
{
    static const char letters[] = "\"\\nrt";
    const char *found = memchr(letters, peek(s, 1), sizeof letters - 1);
    if (found) {
        s->at += 2;
        return (uint8_t) "\"\\\n\r\t"[found - letters];
    }
    if (tolower(peek(s, 1)) != 'x' || !isxdigit(peek(s, 2)) || !isxdigit(peek(s, 3)))
        ct_scan_fail(s, "the escapes are \\\", \\\\, \\n, \\r, \\t, and \\x with two hex digits");
    int byte = hex_value(peek(s, 2)) * 16 + hex_value(peek(s, 3));
    s->at += 4;
    return (uint8_t)byte;
}

size_t ct_scan_string(ct_scanner *s, uint8_t *bytes, size_t most)
{
    if (!ct_scan_mark(s, "\""))
        ct_scan_fail_expecting(s, "a string in double quotes");
    size_t size = 0;
    while (peek(s, 0) != '"') {
        if (ends_line(peek(s, 0)))
            ct_scan_fail(s, "the string has no closing quote");
        if (size == most)
            ct_scan_fail(s, "this string has at most %zu bytes", most);
        bytes[size++] = peek(s, 0) == '\\' ? scan_escape(s) : (uint8_t)*s->at++;
    }
    s->at++;
    return size;
}

int64_t ct_scan_length(ct_scanner *s)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"ms", 1}, {"s", CT_SECOND}, {"m", CT_MINUTE}, {"h", CT_HOUR}, {"d", CT_DAY}};

    int64_t count = (int64_t)ct_scan_number(s, 0, CT_LAST_TIME);
    for (size_t i = 0; i < CT_COUNT(units); i++) {
        if (ct_scan_mark(s, units[i].name))
            return CT_MIN(count, CT_LAST_TIME / units[i].size + 1) * units[i].size;
    }
    ct_scan_fail_expecting(s, "ms, s, m, h or d");
}

int64_t ct_scan_offset(ct_scanner *s)
{
    int64_t time = 0;
    for (int sign; (sign = ct_scan_mark(s, "+") ? 1 : -ct_scan_mark(s, "-"));) {
        do {
            time += sign * ct_scan_length(s);
            if (imaxabs(time) > CT_LAST_TIME)
                ct_scan_fail(s, "a time is at most 230 years from T");
        } while (isdigit(peek(s, 0)));
    }
    return time;
}

int64_t ct_scan_time(ct_scanner *s)
{
    if (!ct_scan_word(s, "T"))
        ct_scan_fail_expecting(s, "a time such as T or T+2s");
    return ct_scan_offset(s);
}
