/* Wherever a read happens to stop, the records must be the ones that the whole input has. */
#include "read/json/json_split.h"
#include "read/table/csv.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void spell(GString *out, bagwise_text value) {
    g_string_append_printf(out, "%zu:", value.size);
    span_append(out, value);
}

/* False at an unclosed quote. */
static bool spell_rows(const csv_dialect *dialect, bagwise_text rest, GString *out) {
    g_auto(csv_row) row = {0};
    g_autoptr(GString) scratch = g_string_new(NULL);
    while (rest.size) {
        if (!csv_take_row(dialect, &rest, &row))
            return false;
        for (size_t i = 0; i < row.count; i++)
            spell(out, csv_value(row.cells[i], scratch));
        g_string_append_c(out, '\n');
    }
    return true;
}

static void spell_objects(bagwise_text rest, GString *out) {
    for (bagwise_text record; (record = json_take_record(&rest, false)).size;)
        spell(out, record);
}

static void check_cutting(const csv_dialect *dialect, bagwise_text all, bagwise_text seen) {
    g_autoptr(GString) whole = g_string_new(NULL), parts = g_string_new(NULL);
    const char *cut = all.data + csv_whole_rows(dialect, seen);
    bool closed = spell_rows(dialect, all, whole);
    if (closed != (spell_rows(dialect, span_between(all.data, cut), parts) &&
                   spell_rows(dialect, span_between(cut, span_end(all)), parts)))
        abort();
    cut = all.data + json_whole_objects(seen);
    spell_objects(all, whole);
    spell_objects(span_between(all.data, cut), parts);
    spell_objects(span_between(cut, span_end(all)), parts);
    if (!g_string_equal(whole, parts))
        abort();
}

static void check_round_trip(bagwise_text value) {
    g_autoptr(GString) written = g_string_new("x,"), scratch = g_string_new(NULL);
    g_auto(csv_row) row = {0};
    csv_append(written, value, ',');
    bagwise_text rest = span_in(written);
    if (!csv_take_row(&(csv_dialect){',', true, 2}, &rest, &row) || rest.size || row.count != 2)
        abort();
    bagwise_text back = csv_value(row.cells[1], scratch);
    if (back.size != value.size || memcmp(back.data, value.data, value.size) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    csv_dialect dialect = {data[0] & 1 ? '\t' : ',', data[0] & 2, 1 + (data[0] >> 2) % 3};
    bagwise_text all = {(const char *)data + 2, size - 2};
    check_cutting(&dialect, all, (bagwise_text){all.data, MIN(data[1], all.size)});
    check_round_trip(all);
    return 0;
}
