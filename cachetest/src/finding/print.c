#include "finding/counterexample.h"

#include "base/base.h"

#include <inttypes.h>
#include <string.h>

enum {
    PAGE_WIDTH = 100,
    MARGIN = 2,
    WIDEST_ALIGNED = 46, /* a longer cell pushes its own line along, and no other */
    ROOMY_RANKS = 8,     /* up to this many instants, each takes two characters of a bar */
    CELL_SIZE = 400
};

enum column {
    NUMBER,
    WHO,
    BAR,
    METHOD,
    KEY,
    ARGS,
    AT,
    ANSWER,
    COLUMN_COUNT
};

typedef struct layout {
    int width[COLUMN_COUNT]; /* 0 for a column that is left out */
    int left[COLUMN_COUNT];
    int remark_left;
} layout;

bool ct_line_is_note(const ct_line *line)
{
    return !line->method[0];
}

const ct_line *ct_failing_line(const ct_counterexample *counterexample)
{
    for (size_t i = 0; i < counterexample->count; i++) {
        if (counterexample->lines[i].failing)
            return &counterexample->lines[i];
    }
    return NULL;
}

/* Instants are numbered two to a line: its start, then its end. A note has none. */
static int64_t instant(const ct_counterexample *counterexample, size_t index)
{
    const ct_line *line = &counterexample->lines[index / 2];
    if (ct_line_is_note(line))
        return INT64_MAX;
    return index % 2 ? line->end : line->start;
}

size_t ct_counterexample_rank(const ct_counterexample *counterexample, int64_t time)
{
    size_t rank = 0;
    for (size_t i = 0; i < 2 * counterexample->count; i++) {
        size_t first = 0;
        while (instant(counterexample, first) != instant(counterexample, i))
            first++;
        rank += first == i && instant(counterexample, i) < time;
    }
    return rank;
}

static void draw_bar(char *text, const ct_counterexample *counterexample, const ct_line *line)
{
    size_t scale = ct_counterexample_rank(counterexample, INT64_MAX) <= ROOMY_RANKS ? 2 : 1;
    size_t from = scale * ct_counterexample_rank(counterexample, line->start);
    size_t to = scale * ct_counterexample_rank(counterexample, CT_MAX(line->start, line->end));
    memset(text, ' ', from);
    memset(text + from, '-', to - from);
    text[from] = '|';
    text[to] = line->end == INT64_MAX ? '>' : '|';
    text[to + 1] = '\0';
}

static const char *cell(char text[static CELL_SIZE], const ct_counterexample *counterexample,
                        const ct_line *line, enum column column)
{
    const char *plain[COLUMN_COUNT] = {[WHO] = line->who,
                                       [METHOD] = line->method,
                                       [KEY] = line->key,
                                       [ARGS] = line->args,
                                       [AT] = line->at};
    text[0] = '\0';
    if (column == NUMBER && line->number)
        ct_format(text, CELL_SIZE, "%" PRIu64, line->number);
    else if (column == BAR && counterexample->timeline)
        draw_bar(text, counterexample, line);
    else if (column == ANSWER && line->answer[0])
        ct_format(text, CELL_SIZE, "-> %s", line->answer);
    return plain[column] ? plain[column] : text;
}

static int column_width(const ct_counterexample *counterexample, enum column column)
{
    int width = 0;
    for (size_t i = 0; i < counterexample->count; i++) {
        char text[CELL_SIZE];
        if (ct_line_is_note(&counterexample->lines[i]))
            continue;
        int length = (int)strlen(cell(text, counterexample, &counterexample->lines[i], column));
        width = CT_MAX(width, length <= WIDEST_ALIGNED || column == BAR ? length : 1);
    }
    return width;
}

/* A key and its arguments read as one phrase. */
static int gap_after(enum column column)
{
    return column == KEY ? 1 : 2;
}

static layout lay_out(const ct_counterexample *counterexample)
{
    layout page = {0};
    int left = MARGIN;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        page.width[column] = column_width(counterexample, column);
        page.left[column] = left;
        if (page.width[column])
            left += page.width[column] + gap_after(column);
        if (column == ARGS && page.width[KEY] && !page.width[ARGS])
            left++;
    }
    page.remark_left = left + 2;
    return page;
}

/* Prints the text from the given column, or as near as what is already there allows. */
static int put(FILE *out, int used, int left, const char *text)
{
    int padding = CT_MAX(left - used, 1);
    fprintf(out, "%*s%s", padding, "", text);
    return used + padding + (int)strlen(text);
}

static void print_remark(FILE *out, const layout *page, int used, const char *remark)
{
    int left = CT_MAX(page->remark_left, used + 2);
    if (left + (int)strlen(remark) <= PAGE_WIDTH)
        put(out, used, left, remark);
    else
        fprintf(out, "\n%*s^ %s", page->left[METHOD], "", remark);
}

static void print_place(FILE *out, const layout *page, const char *lines)
{
    for (const char *mark = "^"; *lines; mark = " ") {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "\n%*s%s %.*s", page->left[METHOD], "", mark, length, lines);
        lines += length + (lines[length] != '\0');
    }
}

static void print_call(FILE *out, const ct_counterexample *counterexample, const layout *page,
                       const ct_line *line)
{
    int used = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        char buffer[CELL_SIZE];
        const char *text = cell(buffer, counterexample, line, column);
        int indent = column == NUMBER ? page->width[NUMBER] - (int)strlen(text) : 0;
        if (*text)
            used = put(out, used, page->left[column] + indent, text);
    }
    if (line->remark[0])
        print_remark(out, page, used, line->remark);
    print_place(out, page, line->place);
}

void ct_counterexample_print(FILE *out, const ct_counterexample *counterexample, bool colour)
{
    layout page = lay_out(counterexample);
    for (size_t i = 0; i < counterexample->count; i++) {
        const ct_line *line = &counterexample->lines[i];
        bool note = ct_line_is_note(line);
        bool coloured = colour && (line->failing || note);
        if (coloured)
            fputs(line->failing ? "\033[31m" : "\033[2m", out);
        if (note)
            put(out, 0, page.left[METHOD], line->args);
        else
            print_call(out, counterexample, &page, line);
        fputs(coloured ? "\033[0m\n" : "\n", out);
    }
    if (counterexample->legend[0])
        fprintf(out, "%*s%s\n", MARGIN, "", counterexample->legend);
}
