#include "read/table/column_names.h"

#include "base/utf8.h"
#include "read/table/spelling.h"

void lineup_put_title(bagwise_buffer *out, const lineup *table, size_t index) {
    if (*table->all[index].name)
        bw_format(out, "\"%s\"", table->all[index].name);
    else
        bw_format(out, "column %zu", index + 1);
}

size_t lineup_find(const lineup *table, bagwise_text name, size_t *matches) {
    size_t found = NO_COLUMN;
    *matches = 0;
    for (int exact = 1; exact >= 0 && !*matches && name.size; exact--)
        for (size_t i = 0; i < table->width; i++)
            if (exact ? span_is(name, table->all[i].name) : names_match(name, table->all[i].name)) {
                found = i;
                ++*matches;
            }
    return found;
}

size_t lineup_find_untaken(const lineup *table, bagwise_text name) {
    size_t matches, index = lineup_find(table, name, &matches);
    return matches == 1 && !table->all[index].taken ? index : NO_COLUMN;
}

/* The size of the longest name with a comma in it that starts `list`, or 0. */
static size_t name_with_comma(const lineup *table, bagwise_text list) {
    size_t longest = 0;
    for (size_t i = 0; i < table->width; i++) {
        const char *name = table->all[i].name;
        if (!strchr(name, ',') || !span_starts_caseless(list, name))
            continue;
        bagwise_text rest = span_trim(span_after(list, strlen(name)));
        if (!rest.size || *rest.data == ',')
            longest = bw_max(longest, strlen(name));
    }
    return longest;
}

bagwise_text lineup_take_name(const lineup *table, bagwise_text *list) {
    size_t matches = 0;
    if (list->size <= LONGEST_NAME && memchr(list->data, ',', list->size))
        lineup_find(table, *list, &matches);
    bagwise_text all = span_trim(*list);
    bagwise_text first = span_trim(span_take_until(list, matches ? '\0' : ','));
    size_t size = matches ? 0 : name_with_comma(table, all);
    if (size && !span_find((bagwise_text){all.data, size}, ", "))
        lineup_find(table, first, &matches);
    if (!size || matches)
        return first;
    *list = span_after(all, size);
    span_take_until(list, ',');
    return (bagwise_text){all.data, size};
}

const char *lineup_list(const lineup *table, input *source, ranking *rank_of, int rank) {
    enum { LONGEST_LIST = 400, LONGEST_EXAMPLE = 24 };
    SCOPED_BUFFER list = {0};
    for (size_t i = 0; i < table->width; i++) {
        const table_column *each = &table->all[i];
        if (rank_of && rank_in_contest(table, rank_of, each) != rank)
            continue;
        if (list.count > LONGEST_LIST) {
            bw_put(&list, " and more");
            break;
        }
        bw_put(&list, list.count ? ", " : "");
        lineup_put_title(&list, table, i);
        size_t namesakes;
        lineup_find(table, bw_text_of(each->name), &namesakes);
        if (namesakes > 1)
            bw_format(&list, " (column %zu)", i + 1);
        bagwise_text start = bw_text_cut(bw_text_of(each->example), LONGEST_EXAMPLE);
        if (!*each->name && start.size)
            bw_format(&list, " (%.*s%s)", (int)start.size, start.data,
                      *span_end(start) ? "..." : "");
    }
    return store_keep(&source->strings, bw_buffer_text(&list)).data;
}

/* The name that is spelt most like `typed`, or else one that holds it. */
static const char *likely_name(const lineup *table, const char *typed) {
    suggestion nearest = {.typed = bw_text_of(typed)};
    for (size_t i = 0; i < table->width; i++)
        suggestion_offer(&nearest, table->all[i].name);
    for (size_t i = 0; i < table->width && !nearest.best; i++)
        if (*table->all[i].name && name_holds(table->all[i].name, typed))
            return table->all[i].name;
    return nearest.best;
}

bool lineup_find_given(const lineup *table, input *source, const char *option, bagwise_text given,
                       size_t *index, bagwise_error *error) {
    size_t matches, number = span_number(given);
    *index = lineup_find(table, given, &matches);
    if (matches == 1)
        return true;
    if (!matches && number >= 1 && number <= table->width) {
        *index = number - 1;
        return true;
    }
    const char *name = store_keep(&source->strings, given).data;
    if (matches)
        return fail(error, source->name, 0,
                    "%zu columns are named \"%s\"; give `%s` a number instead", matches, name,
                    option);
    const char *likely = number == SIZE_MAX ? likely_name(table, name) : NULL;
    return fail(error, source->name, 0, "there is no column \"%s\"%s; `%s` takes one of %s%s", name,
                likely ? store_format(&source->strings, " (did you mean \"%s\"?)", likely) : "",
                option, lineup_list(table, source, NULL, 0),
                table->named ? "" : "; add `header` if the first row names them");
}
