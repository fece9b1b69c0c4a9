/* An mbox is cut here, and not by GMime, which ends a message at any line that starts "From ". */
#include "read/mail/mail.h"

#include <inttypes.h>

bagwise_text mbox_take_message(bagwise_text *rest) {
    const char *start = rest->data, *end = span_end(*rest), *at = span_trim(*rest).data;
    while (at < end && (at = span_find(span_between(at + 1, end), "From ")))
        if ((at[-1] == '\n' || at[-1] == '\r') && sniff_mbox(span_between(at, end)))
            break;
    *rest = span_between(at ? at : end, end);
    return span_between(start, rest->data);
}

/* What the user names is for the text that declares nothing, unless all was converted already. */
static const char *given_charset(const input *source) {
    return source->encoding.read_as.charset ? NULL : source->options->encoding;
}

bool mbox_add_records(read_batch *batch, bagwise_text mbox, const char *file, uint64_t line,
                      const char *label, bagwise_error *error) {
    while (span_trim(mbox).size) {
        bagwise_text message = mbox_take_message(&mbox);
        bagwise_buffer *text = batch_scratch(batch);
        if (!mail_text(message, given_charset(batch->input), text, error))
            return false;
        if (label)
            batch_add_label(batch, batch_utf8(batch, bw_text_of(label)));
        batch_add(batch,
                  (read_record){.text = batch_keep(batch, bw_buffer_text(text)),
                                .file = file,
                                .line = line,
                                .source = store_format(&batch->strings, "%s:%" PRIu64, file, line),
                                .extracted = true,
                                .is_mail = true});
        size_t feeds = span_count(message, '\n');
        line += feeds ? feeds : span_count(message, '\r');
    }
    return true;
}

static bool open_mbox(input *self, bagwise_error *error) {
    bagwise_text head;
    if (!stream_peek(self->stream, strlen("From "), STREAM_WAIT, &head, error))
        return false;
    /* Each message has its own charsets, so only a byte-order mark speaks for the whole file. */
    if (!self->encoding.marked && encoding_is_marked(head) &&
        (!encoding_open(&self->stream, NULL, &self->encoding, error) ||
         !stream_peek(self->stream, strlen("From "), STREAM_WAIT, &head, error)))
        return false;
    self->cr_ends = !memchr(head.data, '\n', head.size) && memchr(head.data, '\r', head.size);
    head = span_trim(head);
    return !head.size || span_starts(head, "From ") ||
           fail(error, self->name, 1,
                "an mbox starts with a \"From \" line; for one message, give `format` mail");
}

static size_t cut_messages(const input *self, bagwise_text bytes) {
    (void)self;
    bagwise_text rest = bytes, last = bytes;
    while (rest.size)
        last = mbox_take_message(&rest);
    return (size_t)(last.data - bytes.data);
}

static bool decode_mbox(const input *self, read_batch *batch, bagwise_error *error) {
    return mbox_add_records(batch, bw_buffer_text(&batch->raw), self->name, batch->line, NULL,
                            error);
}

static bool annotate_mbox(const input *self, read_batch *batch, const bagwise_text *cells,
                          bagwise_error *error) {
    bagwise_text rest = bw_buffer_text(&batch->raw);
    for (size_t i = 0; i < batch->records.count; i++) {
        bagwise_text message = mbox_take_message(&rest);
        const bagwise_text *own = batch_next_cells(batch, NULL, cells);
        if (!own)
            continue;
        const char *start = span_trim(message).data;
        bw_put_text(&batch->output, span_between(message.data, start));
        if (!mail_annotate(span_between(start, span_end(message)), self->options, own,
                           &batch->output, error))
            return false;
    }
    if (!span_trim(rest).size)
        bw_put_text(&batch->output, rest);
    return true;
}

const format mbox_format = {.description = "an mbox",
                            .open = open_mbox,
                            .cut = cut_messages,
                            .decode = decode_mbox,
                            .annotate = annotate_mbox};
