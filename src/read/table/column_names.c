#include "read/table/column_names.h"

#include "base/spelling.h"
#include "base/utf8.h"

static void put_title(bagwise_buffer *out, const column_set *table, size_t index) {
    if (*table->all[index].name)
        bw_format(out, "\"%s\"", table->all[index].name);
    else
        bw_format(out, "column %zu", index + 1);
}

const char *column_titles(const column_set *table, input *source, column_indices some) {
    enum { MOST_SHOWN = 4 };
    bool many = some.count > MOST_SHOWN;
    SCOPED_BUFFER out = {0};
    for (size_t i = 0; i < some.count; i += many ? some.count - 1 : 1) {
        bw_put(&out, !i ? "" : many ? " to " : i + 1 == some.count ? " and " : ", ");
        put_title(&out, table, some.items[i]);
    }
    return store_take(&source->strings, &out).data;
}

const char *column_names(const column_set *table, input *source, column_indices some) {
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < some.count; i++)
        if (*table->all[some.items[i]].name)
            bw_format(&names, "%s%s", names.count ? "," : "", table->all[some.items[i]].name);
    return names.count ? store_take(&source->strings, &names).data : NULL;
}

const char *column_list(const column_set *table, input *source, column_job job, int rank) {
    enum { LONGEST_LIST = 400, LONGEST_EXAMPLE = 24 };
    SCOPED_BUFFER list = {0};
    for (size_t i = 0; i < table->width; i++) {
        const table_column *each = &table->all[i];
        if (rank && (each->taken || each->rank[job] < rank))
            continue;
        if (list.count > LONGEST_LIST) {
            bw_put(&list, " and more");
            break;
        }
        bw_put(&list, list.count ? ", " : "");
        put_title(&list, table, i);
        bagwise_text start = bw_text_cut(bw_text_of(each->example), LONGEST_EXAMPLE);
        if (*each->name && !column_named(table, bw_text_of(each->name), NULL))
            bw_format(&list, " (column %zu)", i + 1);
        if (!*each->name && start.size)
            bw_format(&list, " (%.*s%s)", (int)start.size, start.data,
                      *span_end(start) ? "..." : "");
    }
    return store_take(&source->strings, &list).data;
}

table_column *column_named(const column_set *table, bagwise_text name, size_t *matches) {
    table_column *found = NULL;
    size_t count = 0;
    for (int exact = 1; exact >= 0 && !count && name.size; exact--)
        for (table_column *each = table->all; each < table->all + table->width; each++)
            if (exact ? span_is(name, each->name) : names_match(name, each->name))
                found = count++ ? NULL : each;
    if (matches)
        *matches = count;
    return found;
}

bagwise_text column_take_name(const column_set *table, bagwise_text *list) {
    bagwise_text all = span_trim(*list), name = span_trim(span_take_until(list, ','));
    bool is_whole = !list->size || column_named(table, name, NULL);
    for (const table_column *each = table->all; each < table->all + table->width; each++) {
        size_t size = strlen(each->name);
        if (size <= name.size || !span_starts_caseless(all, each->name))
            continue;
        bagwise_text rest = span_after(all, size);
        bool is_wanted = !is_whole || !rest.size || strstr(each->name, ", ");
        if (is_wanted && !span_trim(span_take_until(&rest, ',')).size) {
            name = (bagwise_text){all.data, size};
            *list = rest;
        }
    }
    return name;
}

bw_range column_places(bagwise_text given) {
    bool is_range = span_count(given, '-');
    size_t first = span_number(span_trim(span_take_until(&given, '-')));
    size_t last = is_range ? span_number(span_trim(given)) : first;
    return first && first <= last && last < SIZE_MAX ? (bw_range){first - 1, last} : (bw_range){0};
}

/* The name that is spelt most like `typed`, or else one that holds it. */
static const char *likely_name(const column_set *table, const char *typed) {
    bw_suggestion nearest = {.typed = bw_text_of(typed)};
    for (size_t i = 0; i < table->width; i++)
        bw_suggestion_offer(&nearest, table->all[i].name);
    for (size_t i = 0; i < table->width && !nearest.best; i++)
        if (*table->all[i].name && name_holds(table->all[i].name, typed))
            return table->all[i].name;
    return nearest.best;
}

/* Whether the list has a number that is the name of a column in another place. */
static bool has_numbered_name(const column_set *table, bagwise_text list) {
    while (list.size) {
        bagwise_text name = column_take_name(table, &list);
        size_t number = span_number(name);
        const table_column *named = number == SIZE_MAX ? NULL : column_named(table, name, NULL);
        if (named && (size_t)(named - table->all) + 1 != number)
            return true;
    }
    return false;
}

bool column_take_given(const column_set *table, input *source, const char *option,
                       const char *whole, bagwise_text *list, bw_range *found,
                       bagwise_error *error) {
    size_t matches;
    bagwise_text given = store_keep(&source->strings, column_take_name(table, list));
    const table_column *named = column_named(table, given, &matches);
    *found = column_places(given);
    bool is_place = found->end && found->end <= table->width;
    if (named && (!is_place || span_is(given, named->name))) {
        *found = (bw_range){(size_t)(named - table->all), (size_t)(named - table->all) + 1};
        return true;
    }
    if (is_place)
        return !has_numbered_name(table, bw_text_of(whole)) ||
               fail(error, source->name, 0,
                    "in `%s`, %s is a column's place, but other numbers are columns' names; give "
                    "only names, or a range of places such as 3-6",
                    option, given.data);
    if (matches)
        return fail(error, source->name, 0,
                    "%zu columns are named \"%s\"; give `%s` a number instead", matches, given.data,
                    option);
    const char *likely = found->end ? NULL : likely_name(table, given.data);
    return fail(error, source->name, 0, "there is no column \"%s\"%s; `%s` takes one of %s%s",
                given.data,
                likely ? store_format(&source->strings, " (did you mean \"%s\"?)", likely) : "",
                option, column_list(table, source, JOB_TEXT, 0),
                table->named ? "" : "; add `header` if the first row names them");
}
