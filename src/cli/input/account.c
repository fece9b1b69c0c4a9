#include "input/account.h"

#include "output/numbers.h"
#include "output/text.h"

enum { PLACES_SHOWN = 5, INPUTS_SHOWN = 8 };

bool text_is_blank(bagwise_text text) {
    for (size_t i = 0; i < text.size; i++)
        if (!bw_is_ascii_space(text.data[i]))
            return false;
    return true;
}

bool selection_takes(selection takes, const read_record *record) {
    if (takes == TAKE_ANY)
        return true;
    if (record->unreadable)
        return false;
    return takes == TAKE_ALL ||
           (record->label_count > 0 &&
            (takes == TAKE_LABELLED || !text_is_blank(from_reader(record->text))));
}

bool selection_takes_all(selection takes, const read_record *records, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (records[i].unreadable || !selection_takes(takes, &records[i]))
            return false;
    return true;
}

void record_place(bagwise_buffer *out, const read_record *record) {
    bw_put(out, record->source ? record->source : record->file);
    if (!record->source && record->line > 0) {
        bw_put(out, ":");
        bw_put_integer(out, record->line);
    }
}

bool record_failure(const read_record *record, bagwise_error *why) {
    bagwise_buffer place = {0};
    record_place(&place, record);
    blame(why, bw_buffer_string(&place));
    bagwise_buffer_release(&place);
    return false;
}

bool read_failure(const read_error *error, bagwise_error *why) {
    bw_describe(why, error->usage ? BAGWISE_ERROR_OPTION : BAGWISE_ERROR_INPUT, "%s",
                error->message);
    return false;
}

static void skip(skipped *self, const read_record *record) {
    if (self->count++ >= PLACES_SHOWN)
        return;
    bw_put(&self->places, self->count > 1 ? ", " : "");
    record_place(&self->places, record);
}

static void name_unreadable(invocation *call, const read_record *record) {
    bagwise_buffer place = {0};
    record_place(&place, record);
    progress_erase(&call->progress);
    screen_line(&call->log, STYLE_WARNING, "No text from %s: %s", bw_buffer_string(&place),
                record->unreadable);
    screen_show(&call->log);
    bagwise_buffer_release(&place);
}

void account_count(account *self, invocation *call, const read_record *records, size_t count) {
    self->records += count;
    for (const read_record *record = records; record < records + count; record++) {
        if (record->unreadable) {
            self->unreadable++;
            name_unreadable(call, record);
        } else if (selection_takes(self->takes, record)) {
            self->taken++;
        } else {
            skip(record->label_count == 0 ? &self->unlabelled : &self->blank, record);
        }
    }
}

void account_count_taken(account *self, size_t count) {
    self->records += count;
    self->taken += count;
}

static void say_skipped(skipped *self, const char *lack, screen *log) {
    if (self->count == 0)
        return;
    phrase more = {{0}};
    if (self->count > PLACES_SHOWN)
        more = phrase_of(" and %s more", grouped(self->count - PLACES_SHOWN).text);
    screen_line(log, STYLE_WARNING, "Skipped %s with no %s: %s%s.",
                counted(self->count, "record").text, lack, bw_buffer_string(&self->places),
                more.text);
}

static const char *input_name(const char *path) {
    return !path || strcmp(path, "-") == 0 ? "standard input" : path;
}

static void say_read(const account *self, const reader *input, screen *log) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    phrase documents = counted(self->taken, "document");
    if (count == 1) {
        screen_line(log, STYLE_PLAIN, "Read %s from %s (%s).", documents.text,
                    input_name(layouts->path), layouts->description);
        return;
    }
    screen_line(log, STYLE_PLAIN, "Read %s from %s:", documents.text, counted(count, "input").text);
    for (size_t i = 0; i < bw_min(count, INPUTS_SHOWN); i++)
        screen_line(log, STYLE_PLAIN, "  %s (%s)", input_name(layouts[i].path),
                    layouts[i].description);
    if (count > INPUTS_SHOWN)
        screen_line(log, STYLE_PLAIN, "  and %s more", grouped(count - INPUTS_SHOWN).text);
}

static void say_doubts(const reader *input, screen *log) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    for (size_t i = 0; i < count; i++)
        if (layouts[i].doubt)
            screen_line(log, STYLE_WARNING, "Each line of %s was a document, but %s.",
                        input_name(layouts[i].path), layouts[i].doubt);
}

static bool refuse_empty(const account *self, invocation *call) {
    const char *cause = "it holds no records; check that it is the right file";
    if (self->unlabelled.count > 0)
        cause = "labels are missing; give --label-column or --label";
    else if (self->blank.count > 0)
        cause = "every text is empty; give --text-column";
    else if (self->unreadable > 0)
        cause = "no file gave any text; check the files' kind, or give --format";
    const char *name = input_name(call->input_count > 0 ? call->inputs[0] : NULL);
    return FAIL(&call->why, "%s%s: no documents to use: %s",
                call->values[OPTION_TEXT] ? "--text" : name,
                call->input_count > 1 ? " and the other inputs" : "", cause);
}

bool account_conclude(account *self, invocation *call, const reader *input) {
    if (self->taken == 0 && self->takes != TAKE_ANY)
        return refuse_empty(self, call);
    /* A filter in a pipe has nothing to say about its input. */
    if (!call->values[OPTION_TEXT] && (call->input_count > 0 || self->takes != TAKE_ANY))
        say_read(self, input, &call->log);
    say_doubts(input, &call->log);
    say_skipped(&self->unlabelled, "label", &call->log);
    say_skipped(&self->blank, "text", &call->log);
    if (self->unreadable > 0)
        screen_line(&call->log, STYLE_WARNING, "%s gave no text.",
                    counted(self->unreadable, "file").text);
    screen_show(&call->log);
    return true;
}

void account_free(account *self) {
    bagwise_buffer_release(&self->unlabelled.places);
    bagwise_buffer_release(&self->blank.places);
}
