/* The header in which a message gets its answer. */
#include "read/mail/mail.h"
#include "read/module/mail.h"

#include <stdio.h>

#define OUR_HEADER "X-Bagwise"

/* Appends a cell so that it stays within its header, in ASCII. */
static void append_cell(read_cell_kind kind, bagwise_text cell, bagwise_buffer *out) {
    SCOPED_BUFFER text = {0};
    spell_cell(&text, kind, cell);
    for (size_t i = 0; i < text.count; i++)
        if ((unsigned char)text.items[i] < ' ' || text.items[i] == '\x7F')
            text.items[i] = ' ';
    bool is_ascii = bw_ascii_prefix(bw_buffer_text(&text)) == text.count;
    const char *plain = bw_buffer_string(&text);
    SCOPED_BLOCK char *encoded =
        is_ascii ? NULL : mail_lib->g_mime_utils_header_encode_text(NULL, plain, "utf-8");
    bw_put(out, encoded ? encoded : plain);
}

/* As the first field ends, since the "From " line is the mailbox's own. */
static const char *line_end_of(bagwise_text message) {
    if (span_starts(message, "From "))
        span_take_line(&message, true);
    bagwise_text text = span_trim(message);
    if (!span_find(text, "\n") && span_find(text, "\r"))
        return "\r";
    const char *feed = span_find(message, "\n");
    return feed && feed > message.data && feed[-1] == '\r' ? "\r\n" : "\n";
}

bool mail_annotate(bagwise_text message, const read_options *options, const bagwise_text *cells,
                   bagwise_buffer *out, bagwise_error *error) {
    const char *name = options->added->name, *line_end = line_end_of(message);
    char header[80];
    int size = snprintf(header, sizeof header,
                        option_is(name, "predicted") ? "%s:" : "%s-%s:", OUR_HEADER, name);
    if (field_name(bw_text_of(header)).size != (size_t)size - 1 || strchr(header, ' '))
        return fail_usage(error, "a header's name is one short word in ASCII; change `as`");
    header[size - 1] = '\0';
    bool cr_ends = strcmp(line_end, "\r") == 0, is_ours = false, is_ended = true;
    for (bagwise_text rest = message; rest.size; message = rest) {
        bagwise_text line = span_take_line(&rest, cr_ends);
        if (!line.size)
            break;
        if (!continues_field(line))
            is_ours = span_is_caseless(field_name(span_trim(line)), header);
        if (is_ours)
            continue;
        bw_put_text(out, span_between(line.data, rest.data));
        is_ended = rest.data > span_end(line);
    }
    bw_format(out, "%s%s: ", is_ended ? "" : line_end, header);
    for (size_t i = 0; i < options->added_count; i++) {
        if (i) /* the header's own name says whose answer this is */
            bw_format(out, i < 2 ? "; %s=" : "; %s_%zu=", i % 2 ? "confidence" : "predicted",
                      i / 2 + 1);
        append_cell(options->added[i].kind, cells[i], out);
    }
    bw_put(out, line_end);
    bw_put_text(out, message);
    return true;
}
