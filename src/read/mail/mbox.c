/* An mbox is cut here, and not by GMime, which ends a message at any line that starts "From ". */
#include "read/mail/mail.h"
#include "read/stream/sniff.h"

#include <inttypes.h>

read_text mbox_take_message(read_text *rest) {
    static const char separator[] = "\nFrom ";
    const char *start = rest->data, *end = span_end(*rest);
    const char *at = span_trim(*rest).data;
    while ((at = memmem(at, (size_t)(end - at), separator, strlen(separator))))
        if (sniff_mbox(span_between(++at, end)))
            break;
    *rest = span_between(at ? at : end, end);
    return span_between(start, rest->data);
}

void mbox_add_records(read_batch *batch, read_text mbox, const char *file, uint64_t line,
                      const char *label) {
    while (span_trim(mbox).size) {
        read_text message = mbox_take_message(&mbox);
        mail_text(span_between(span_trim(message).data, span_end(message)),
                  g_string_truncate(batch->scratch, 0));
        if (label)
            batch_add_label(batch, batch_utf8(batch, span_of(label)));
        batch_add(batch, (read_record){
                             .text = batch_utf8(batch, batch_keep(batch, span_in(batch->scratch))),
                             .file = file,
                             .line = line,
                             .source = batch_printf(batch, "%s:%" PRIu64, file, line),
                             .extracted = true});
        line += span_count(message, '\n');
    }
}

static bool open_mbox(input *self, read_error *error) {
    read_text head;
    if (!stream_peek(self->stream, strlen("From "), STREAM_WAIT, &head, error))
        return false;
    head = span_trim(head);
    return !head.size || span_starts(head, "From ") ||
           fail(error, self->name, 1,
                "an mbox starts with a \"From \" line; for one message, give --format mail");
}

static size_t cut_messages(const input *self, read_text bytes) {
    (void)self;
    read_text rest = bytes, last = bytes;
    while (rest.size)
        last = mbox_take_message(&rest);
    return (size_t)(last.data - bytes.data);
}

static read_status fill_mbox(input *self, read_batch *batch, read_error *error) {
    return input_fill(self, batch, cut_messages, error);
}

static bool decode_mbox(const input *self, read_batch *batch, read_error *error) {
    (void)error;
    batch->is_utf8 = false; /* what is decoded from it need not be */
    mbox_add_records(batch, span_in(batch->raw), self->name, batch->line, NULL);
    return true;
}

static bool annotate_mbox(const input *self, read_batch *batch, const read_answer *answers,
                          read_error *error) {
    (void)self;
    (void)error;
    read_text rest = span_in(batch->raw);
    while (span_trim(rest).size) {
        read_text message = mbox_take_message(&rest);
        const char *start = span_trim(message).data;
        span_append(batch->output, span_between(message.data, start));
        mail_annotate(span_between(start, span_end(message)), answers++, batch->output);
    }
    span_append(batch->output, rest);
    return true;
}

const format mbox_format = {.description = "an mbox",
                            .open = open_mbox,
                            .fill = fill_mbox,
                            .decode = decode_mbox,
                            .annotate = annotate_mbox,
                            .is_text = true};
